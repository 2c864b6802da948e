package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v3"
)

// printHelp replaces the library's help, so that flags are spelt as Terraform spells them.
func printHelp(w io.Writer, _ string, data any) {
	c := data.(*cli.Command)
	fmt.Fprintf(w, "Usage: %s\n\n%s.\n", usageLine(c), strings.TrimSuffix(c.Usage, "."))
	if c.Description != "" {
		fmt.Fprintf(w, "\n%s\n", strings.TrimSpace(c.Description))
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if subs := c.VisibleCommands(); len(subs) > 0 {
		fmt.Fprint(table, "\nCommands:\n")
		for _, sub := range subs {
			fmt.Fprintf(table, "  %s\t%s\n", sub.Name, sub.Usage)
		}
	}
	fmt.Fprint(table, "\nOptions:\n")
	for _, f := range c.VisibleFlags() {
		spelling, usage := describeFlag(f)
		fmt.Fprintf(table, "  %s\t%s\n", spelling, usage)
	}
	_ = table.Flush()
}

func usageLine(c *cli.Command) string {
	if len(c.VisibleCommands()) > 0 && c.ArgsUsage == "" {
		return c.FullName() + " [options] COMMAND"
	}
	return strings.TrimSpace(c.FullName() + " [options] " + c.ArgsUsage)
}

func describeFlag(f cli.Flag) (spelling, usage string) {
	spelling = "-" + strings.Join(f.Names(), ", -")
	if f.Names()[0] == "help" {
		return spelling, "Show this help"
	}
	if doc, ok := f.(cli.DocGenerationFlag); ok {
		usage = doc.GetUsage()
	}
	if parts := strings.SplitN(usage, "`", 3); len(parts) == 3 {
		return spelling + " " + parts[1], strings.Join(parts, "")
	}
	if on, ok := f.(*cli.BoolFlag); ok && on.Value {
		spelling += "=false"
	}
	return spelling, usage
}
