package cli

import (
	"errors"

	"github.com/urfave/cli/v3"

	"hearth/internal/render/problem"
	"hearth/internal/render/text"
)

// messageFlags shape the warnings and errors that are written as text.
func messageFlags() []cli.Flag {
	return own(
		switchFlag("no-color", "Print without colour"),
		switchFlag("compact-warnings", "Shorten warnings to their summaries"),
		switchFlag("consolidate-warnings", "Show one of the warnings that share a summary; =false shows every repeat"),
		switchFlag("consolidate-errors", "Show one of the errors that share a summary"),
		&cli.StringFlag{
			Name: "deprecation", Local: true, Usage: "Warn of deprecated variables and outputs at `LEVEL`: module:all, module:local or module:none",
			Validator: func(level string) error { _, err := unheeded(level); return err },
		},
	)
}

// unheeded returns the modules that a level of -deprecation leaves out.
func unheeded(level string) ([]problem.Origin, error) {
	switch level {
	case "", "module:all":
		return nil, nil
	case "module:local":
		return []problem.Origin{problem.Remote}, nil
	case "module:none":
		return []problem.Origin{problem.Local, problem.Remote}, nil
	}
	return nil, errors.New("it must be module:all, module:local or module:none")
}

func (inv *invocation) messages() text.Messages {
	consolidation := func(flag string) text.Consolidation {
		switch {
		case inv.Bool(flag):
			return text.BySummary
		case inv.IsSet(flag):
			return text.Never
		}
		return text.Usual
	}
	origins, _ := unheeded(inv.String("deprecation")) // the flag has checked it
	return text.Messages{
		CompactWarnings: inv.Bool("compact-warnings"), Unheeded: origins,
		Warnings: consolidation("consolidate-warnings"), Errors: consolidation("consolidate-errors"),
	}
}
