package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/urfave/cli/v3"

	"hearth/internal/diag"
	"hearth/internal/render"
	"hearth/internal/render/machine"
	"hearth/internal/stack"
)

// invocation is one command being run: its parsed flags, and where it prints.
type invocation struct {
	*cli.Command
	stdin          *bufio.Reader
	stdout, stderr io.Writer
	// log is where TF_LOG sends its lines, and nil if it is off.
	log io.Writer
	// startDir is the working directory before -chdir.
	startDir string

	// files holds the sources that diagnostics quote.
	files *stack.Files
	// stream is set while the output is a stream of JSON messages.
	stream     *machine.Stream
	progress   render.Progress
	progressMu sync.Mutex

	// atExit closes what the command opened, last first.
	atExit []func() hcl.Diagnostics
	// status is the exit status so far.
	status int
}

func newInvocation(c *cli.Command) *invocation {
	startDir, _ := c.Root().Metadata[startDirKey].(string)
	return &invocation{
		Command: c, stdin: bufio.NewReader(os.Stdin), stdout: os.Stdout, stderr: os.Stderr,
		startDir: startDir, files: new(stack.Files),
	}
}

// report prints diagnostics at once. An error among them makes the exit status 1.
func (inv *invocation) report(diags hcl.Diagnostics) {
	if len(diags) == 0 {
		return
	}
	if diags.HasErrors() {
		inv.status = exitError
	}
	inv.endProgress()
	if inv.stream != nil {
		inv.stream.Diagnostics(diags, inv.files.Lookup)
		return
	}
	inv.printer(inv.stderr).Diagnostics(diags, inv.files.Lookup)
}

func (inv *invocation) close() {
	inv.endProgress()
	for _, closer := range slices.Backward(inv.atExit) {
		inv.report(stack.Guard(closer))
	}
}

func (inv *invocation) printf(format string, args ...any) { fmt.Fprintf(inv.stdout, format, args...) }

// printJSON writes v as one indented document.
func (inv *invocation) printJSON(v any) hcl.Diagnostics {
	encoder := json.NewEncoder(inv.stdout)
	encoder.SetIndent("", "  ")
	return writeFailure(encoder.Encode(v))
}

func writeFailure(err error) hcl.Diagnostics { return diag.FromError("Cannot write the result", err) }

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

// refuse reports the first of the named flags that was given. why completes "-name ...".
func (inv *invocation) refuse(why string, names ...string) hcl.Diagnostics {
	for _, name := range names {
		if inv.IsSet(name) {
			return inv.misused("Invalid flags", "-%s %s.", name, why)
		}
	}
	return nil
}

// misused reports a wrong command line, with the usage.
func (inv *invocation) misused(summary, format string, args ...any) hcl.Diagnostics {
	return diag.Error(nil, summary, "%s\n\nUsage: %s", fmt.Sprintf(format, args...), usageLine(inv.Command))
}
