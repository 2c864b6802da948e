package api

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2"
)

// place names a part of a JSON file by the keys that lead to it, and is empty for any other file.
// Clients turn YAML into JSON before they send it, so its lines are not those that the user wrote.
func (c *call) place(at hcl.Range) string {
	text := c.files[at.Filename]
	if jsontext.Value(text).Kind() != '{' {
		return ""
	}
	d := jsontext.NewDecoder(bytes.NewReader(text), jsontext.AllowDuplicateNames(true))
	for d.InputOffset() <= int64(at.Start.Byte) {
		if _, err := d.ReadToken(); err != nil {
			return ""
		}
	}
	return strings.TrimSuffix(at.Filename+": "+strings.Join(slices.Collect(d.StackPointer().Tokens()), "."), ": ")
}
