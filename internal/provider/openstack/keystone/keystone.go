// Package keystone declares the OS::Keystone types.
package keystone

import (
	"hearth/internal/provider/openstack/cloud"
	"hearth/internal/provider/openstack/driver"
)

var (
	projects = &driver.API{Kind: "keystone.project", Noun: "project", Service: cloud.Keystone, Path: "projects", One: "project", Many: "projects"}
	users    = &driver.API{Kind: "keystone.user", Noun: "user", Service: cloud.Keystone, Path: "users", One: "user", Many: "users"}
)

// Lookups returns the collections that properties can name, but that no type makes.
func Lookups() []*driver.API { return []*driver.API{projects, users} }
