// Package machine writes the JSON that other programs read, in Terraform's shapes, and SARIF.
package machine

import (
	"io"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"hearth/internal/plan"
	"hearth/internal/render"
	"hearth/internal/state"
)

// Diagnostic is Terraform's JSON form of one diagnostic.
type Diagnostic struct{}

// Diagnostics converts diags. The result is never nil.
func Diagnostics(diags hcl.Diagnostics, sources render.Sources) []Diagnostic { return []Diagnostic{} }

// Validation writes the document of Terraform's "validate -json".
func Validation(w io.Writer, diags hcl.Diagnostics, sources render.Sources) error { return nil }

// SARIF writes diags as one SARIF 2.1.0 log. version is Hearth's.
func SARIF(w io.Writer, diags hcl.Diagnostics, version string) error { return nil }

// Document is what the JSON of a plan or a state needs besides.
type Document struct {
	// Version is the Terraform version that Hearth matches.
	Version string
	Schemas render.Schemas
	// Variables are the root scope's inputs. Ephemeral ones are left out of the JSON.
	Variables map[string]cty.Value
	// Configuration, if set, is marshalled as the plan's "configuration".
	Configuration any
	// Errored says that planning failed, and the plan is partial.
	Errored bool
}

// Plan writes the document of "show -json PLAN".
func (d Document) Plan(w io.Writer, p *plan.Plan) error { return nil }

// State writes the document of "show -json".
func (d Document) State(w io.Writer, s *state.State) error { return nil }

// Outputs writes the document of "output -json".
func Outputs(w io.Writer, outputs map[string]state.Output) error { return nil }

// Value writes one value, sensitive or not, as "output -json NAME" does.
func Value(w io.Writer, v cty.Value) error { return nil }

// Stream writes the messages of a command run with -json, one to a line. Its methods may be called concurrently.
type Stream struct{}

// NewStream starts a stream with its version message. version is the Terraform version that Hearth matches.
func NewStream(w io.Writer, version string) *Stream { return &Stream{} }

// Log writes a plain message.
func (s *Stream) Log(message string) {}

// Diagnostics writes a message for each diagnostic.
func (s *Stream) Diagnostics(diags hcl.Diagnostics, sources render.Sources) {}

// Plan writes the drift, the planned changes, their summary and the changes to outputs.
func (s *Stream) Plan(p *plan.Plan) {}

// Applied writes the summary of an apply or a destroy.
func (s *Stream) Applied(mode plan.Mode, n plan.Counts) {}

// Outputs writes the outputs, without the values of sensitive ones.
func (s *Stream) Outputs(outputs map[string]state.Output) {}

// Progress starts turning events into messages.
func (s *Stream) Progress() render.Progress { return nil }
