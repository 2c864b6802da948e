// Package wire holds the messages of Terraform's provider protocol.
//
// They are generated from version 6 of the protocol, and serve version 5 too:
// the generator checks that the two agree field by field, apart from the last
// fields of a schema's attribute. The messages have a protobuf package of their
// own, so that they can share a binary with a provider's.
package wire

//go:generate go run ./generate
