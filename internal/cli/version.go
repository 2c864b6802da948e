package cli

import (
	"context"
	"runtime"

	"github.com/hashicorp/hcl/v2"
	"github.com/urfave/cli/v3"
)

func versionCommand() *cli.Command {
	return &cli.Command{
		Name:   "version",
		Usage:  "Show Hearth's version, and the Terraform version that it matches",
		Flags:  flags(jsonFlag()),
		Action: action(showVersion),
	}
}

func showVersion(_ context.Context, inv *invocation) hcl.Diagnostics {
	platform := runtime.GOOS + "_" + runtime.GOARCH
	if inv.Bool("json") {
		return inv.printJSON(map[string]any{"terraform_version": "1.11.5", "platform": platform})
	}
	inv.printf("Hearth on %s\n", platform)
	return nil
}
