package cli

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/urfave/cli/v3"

	"hearth/internal/acceptance"
	"hearth/internal/render/graph"
	"hearth/internal/stack"
)

func graphCommand() *cli.Command {
	return &cli.Command{
		Name:  "graph",
		Usage: "Draw the resources and their dependencies, as DOT or Mermaid",
		Description: "It draws the Terraform directory, or the template that -t names, and needs no cloud. " +
			"With -stack it draws what a Heat stack holds, and with -plan each instance, coloured by its action.",
		Flags: flags(stackFlag(), templateFlags(), variableFlags(), ignoredFlags("verbose"), own(
			&cli.StringFlag{Name: "format", Usage: "Write `FORMAT`: dot or mermaid", Value: "dot", Local: true},
			textFlag("plan", "Draw the saved plan `FILE`"),
			switchFlag("draw-cycles", "Draw the graph even if it has errors, and mark its cycles"),
			// The resources and their dependencies are the same in each of Terraform's types of graph.
			&cli.StringFlag{Name: "type", Hidden: true, Local: true},
		)),
		Action: action(runGraph),
	}
}

func runGraph(ctx context.Context, inv *invocation) hcl.Diagnostics {
	if _, diags := inv.arguments(0, 0); diags.HasErrors() {
		return diags
	}
	spell := map[string]func(*graph.Graph) string{"dot": (*graph.Graph).DOT, "mermaid": (*graph.Graph).Mermaid}[inv.String("format")]
	if spell == nil {
		return inv.misused("Invalid flags", "-format is dot or mermaid, not %q.", inv.String("format"))
	}
	g, diags := inv.graph(ctx)
	if g != nil && (!diags.HasErrors() || inv.Bool("draw-cycles")) {
		inv.printf("%s", spell(g))
	}
	return diags
}

// graph returns nil if there is nothing to draw.
func (inv *invocation) graph(ctx context.Context) (*graph.Graph, hcl.Diagnostics) {
	req, diags := inv.heatRequest()
	switch {
	case diags.HasErrors():
		return nil, diags
	case inv.IsSet("plan"):
		saved, err := stack.ReadSaved(inv.path("plan"))
		if err != nil {
			return nil, planFailure(err)
		}
		return graph.OfPlan(saved.Plan), nil
	case req.Template != "":
		p, diags := acceptance.Rehearse(ctx, req, inv.mixing(), inv.files)
		if diags.HasErrors() {
			return nil, diags
		}
		return graph.OfPlan(p), diags
	case inv.IsSet("stack"):
		s, diags := inv.open(ctx, opening{access: stack.StateOnly})
		if diags.HasErrors() {
			return nil, diags
		}
		return graph.OfState(s.State()), diags
	default:
		var tracer graph.Tracer
		diags = inv.directory().Validate(ctx, inv.files, tracer.Wrap)
		return tracer.Graph(), diags
	}
}
