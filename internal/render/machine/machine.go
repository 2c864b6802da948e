// Package machine writes the JSON that other programs read, in Terraform's shapes, and SARIF.
//
// What Hearth knows beyond Terraform goes in extra fields, which readers of
// Terraform's formats ignore.
package machine

import (
	"encoding/json"
	"io"

	"github.com/hashicorp/hcl/v2"

	"hearth/internal/render"
	"hearth/internal/render/problem"
)

// Diagnostic is Terraform's JSON form of one diagnostic.
type Diagnostic = problem.Problem

// Diagnostics converts diags. The result is never nil.
func Diagnostics(diags hcl.Diagnostics, sources render.Sources) []Diagnostic {
	return problem.Describe(diags, sources)
}

// Validation writes the document of Terraform's "validate -json".
func Validation(w io.Writer, diags hcl.Diagnostics, sources render.Sources) error {
	document := struct {
		FormatVersion string       `json:"format_version"`
		Valid         bool         `json:"valid"`
		Errors        int          `json:"error_count"`
		Warnings      int          `json:"warning_count"`
		Diagnostics   []Diagnostic `json:"diagnostics"`
	}{FormatVersion: "1.0", Valid: !diags.HasErrors(), Diagnostics: Diagnostics(diags, sources)}
	for _, d := range document.Diagnostics {
		if d.Severity == problem.Error {
			document.Errors++
		} else {
			document.Warnings++
		}
	}
	return writeIndented(w, document)
}

func writeIndented(w io.Writer, document any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}
