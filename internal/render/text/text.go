// Package text writes diagnostics, plans, state and progress for people.
package text

import (
	"io"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"hearth/internal/plan"
	"hearth/internal/render"
	"hearth/internal/state"
)

// Printer writes to one stream.
type Printer struct {
	W     io.Writer
	Color bool
	// Width is that of the terminal, and 0 if W is not one.
	Width int
	// CompactWarnings shortens warnings to their summaries, unless there are errors too.
	CompactWarnings bool
}

// NewPrinter returns a printer that uses colour if w is a terminal, unless noColor or NO_COLOR is set.
func NewPrinter(w io.Writer, noColor bool) Printer { return Printer{W: w} }

// Diagnostics writes warnings and then errors, each in source order.
func (p Printer) Diagnostics(diags hcl.Diagnostics, sources render.Sources) {}

// Plan writes a plan down to its "Plan:" or "No changes." line and the changes to outputs.
func (p Printer) Plan(pl *plan.Plan, schemas render.Schemas) error { return nil }

// Drift writes what a refresh found changed outside Hearth.
func (p Printer) Drift(pl *plan.Plan, schemas render.Schemas) error { return nil }

// Applied writes the "Apply complete!" or "Destroy complete!" line.
func (p Printer) Applied(mode plan.Mode, n plan.Counts) {}

// State writes every object and output.
func (p Printer) State(s *state.State, schemas render.Schemas) error { return nil }

// Object writes one stored object.
func (p Printer) Object(o *state.Object, schemas render.Schemas) error { return nil }

// Outputs writes a "name = value" line for each output, masking sensitive ones.
func (p Printer) Outputs(outputs map[string]state.Output) {}

// Value spells v as the console and a named output do. Only marked parts are masked.
func Value(v cty.Value) string { return "" }

// Progress starts a display of events: live on a terminal, and plain lines elsewhere.
func (p Printer) Progress() render.Progress { return nil }
