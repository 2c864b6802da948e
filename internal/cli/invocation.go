package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/hashicorp/hcl/v2"
	"github.com/urfave/cli/v3"

	"hearth/internal/diag"
)

// invocation is one command being run: its parsed flags, and where it prints.
type invocation struct {
	*cli.Command
	stdin          io.Reader
	stdout, stderr io.Writer
	// files holds the sources that diagnostics quote.
	files map[string]*hcl.File
	// status is the exit status so far.
	status int
}

func newInvocation(c *cli.Command) *invocation {
	return &invocation{Command: c, stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
}

// report prints diagnostics at once. An error among them makes the exit status 1.
func (inv *invocation) report(diags hcl.Diagnostics) {
	if diags.HasErrors() {
		inv.status = exitError
	}
	_ = hcl.NewDiagnosticTextWriter(inv.stderr, inv.files, 0, false).WriteDiagnostics(diags)
}

func (inv *invocation) printf(format string, args ...any) { fmt.Fprintf(inv.stdout, format, args...) }

// printJSON writes v as one indented document.
func (inv *invocation) printJSON(v any) hcl.Diagnostics {
	encoder := json.NewEncoder(inv.stdout)
	encoder.SetIndent("", "  ")
	return diag.FromError("Cannot write the result", encoder.Encode(v))
}

// arguments returns the positional arguments, of which there must be from least
// to most. A negative most means any number.
func (inv *invocation) arguments(least, most int) ([]string, hcl.Diagnostics) {
	args := inv.Args().Slice()
	switch {
	case len(args) < least:
		return nil, inv.misused("Too few command line arguments", "An argument is missing.")
	case most >= 0 && len(args) > most:
		return nil, inv.misused("Too many command line arguments", "%q was not expected.", args[most])
	}
	return args, nil
}

// misused reports a wrong command line, with the usage.
func (inv *invocation) misused(summary, format string, args ...any) hcl.Diagnostics {
	return diag.Error(nil, summary, "%s\n\nUsage: %s", fmt.Sprintf(format, args...), usageLine(inv.Command))
}
