package report

import (
	"fmt"

	"hearth/internal/acceptance"
	"hearth/internal/acceptance/testfile"
	"hearth/internal/render"
	"hearth/internal/render/text"
)

// Text reports to people: statuses on Out, and problems on Err.
type Text struct {
	Out, Err text.Printer
	Sources  render.Sources
}

// Start implements Reporter.
func (Text) Start([]*testfile.File) {}

// File implements Reporter.
func (t Text) File(f *acceptance.FileResult) {
	fmt.Fprintf(t.Out.W, "%s... %s\n", render.Printable(f.Name), t.status(f.Status()))
	for _, run := range f.Runs {
		fmt.Fprintf(t.Out.W, "  run %q... %s\n%s", run.Name, t.status(run.Status), run.Text)
		t.Err.Diagnostics(run.Diagnostics, t.Sources)
	}
	t.Err.Diagnostics(f.Diagnostics, t.Sources)
	if len(f.Leftovers) > 0 {
		fmt.Fprintf(t.Err.W, "\nThese objects of %s were not destroyed:\n", render.Printable(f.Name))
	}
	for _, key := range f.Leftovers {
		fmt.Fprintf(t.Err.W, "  - %s\n", render.Printable(key.String()))
	}
	if f.Kept != "" {
		fmt.Fprintf(t.Err.W, "\n%s\n", advice(f))
	}
}

// End implements Reporter.
func (t Text) End(s Summary) {
	verdict, counts := s.line()
	fmt.Fprintf(t.Out.W, "\n%s%s\n", t.Out.Paint(verdict, color(s.Status)), counts)
}

func (t Text) status(s acceptance.Status) string { return t.Out.Paint(word(s), color(s)) }

func color(s acceptance.Status) text.Style {
	return [...]text.Style{acceptance.Skip: text.Faint, acceptance.Pass: text.Green, acceptance.Fail: text.Red, acceptance.Error: text.Red}[s]
}
