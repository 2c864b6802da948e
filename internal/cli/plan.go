package cli

import (
	"context"
	"os"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	"github.com/urfave/cli/v3"

	"hearth/internal/diag"
	"hearth/internal/plan"
	"hearth/internal/stack"
	"hearth/internal/state/durable"
)

func planCommand() *cli.Command {
	return &cli.Command{
		Name:        "plan",
		Usage:       "Show what apply would change",
		Description: examples("plan"),
		Flags: runFlags(own(
			textFlag("out", "Save the plan to `FILE`, for apply"),
			switchFlag("detailed-exitcode", "Exit with 2 if there is anything to do"),
			switchFlag("allow-deferral", "Save a plan even if it leaves work for a later round"),
			textFlag("generate-config-out", "Draft resource blocks for import blocks that lack one, in the new `FILE`"),
		), htmlFlag(), modeFlags()),
		Action: action(runPlan),
	}
}

func runPlan(ctx context.Context, inv *invocation) hcl.Diagnostics {
	inv.startStream()
	if _, diags := inv.arguments(0, 0); diags.HasErrors() {
		return diags
	}
	if inv.IsSet("generate-config-out") {
		if diags := inv.generateConfig(ctx, inv.path("generate-config-out")); diags.HasErrors() {
			return diags
		}
	}
	s, req, ok := inv.prepare(ctx, plan.Normal)
	if !ok {
		return nil
	}
	p, diags := s.Plan(ctx, req)
	if diags.HasErrors() {
		return diags
	}
	if diags = append(diags, inv.showPlan(p, s.Schema)...); diags.HasErrors() {
		return diags
	}
	if diags = append(diags, inv.writePage(s, p)...); diags.HasErrors() {
		return diags
	}
	if out := inv.path("out"); out != "" {
		if diags = append(diags, inv.savePlan(s, p, out)...); diags.HasErrors() {
			return diags
		}
	}
	if inv.Bool("detailed-exitcode") && !p.Empty() {
		inv.status = exitChanges
	}
	return diags
}

// generateConfig writes the file before the plan, which then reads it like any other.
func (inv *invocation) generateConfig(ctx context.Context, path string) hcl.Diagnostics {
	if diags := inv.refuseWith("generate-config-out", "stack", "destroy", "refresh-only"); diags.HasErrors() {
		return diags
	}
	if _, err := os.Lstat(path); err == nil {
		return diag.Error(nil, "Target generated file already exists", "Hearth generates configuration only into a new file, and %s exists.", path)
	}
	if filepath.Ext(path) != ".tf" && filepath.Ext(path) != ".tofu" || filepath.Dir(path) != "." {
		return diag.Error(nil, "Invalid generated file", "The plan must be able to read %s, so name a .tf file in this directory.", path)
	}
	source, diags := inv.directory().Generate(ctx, inv.files)
	if source == nil || diags.HasErrors() {
		return diags
	}
	if err := durable.WriteFile(path, source); err != nil {
		return diag.FromError("Cannot write the file", err)
	}
	inv.note("Hearth has generated configuration in %s. Review it before you apply.", path)
	return nil
}

// prepare reads the request and opens the stack, and reports its own problems.
func (inv *invocation) prepare(ctx context.Context, mode plan.Mode) (*stack.Stack, plan.Request, bool) {
	req, diags := inv.planRequest(mode)
	if inv.report(diags); diags.HasErrors() {
		return nil, req, false
	}
	s, diags := inv.open(ctx, opening{create: req.Mode == plan.Normal})
	if inv.report(diags); diags.HasErrors() {
		return nil, req, false
	}
	inv.showFacts(s.Facts)
	return s, req, true
}

func (inv *invocation) savePlan(s *stack.Stack, p *plan.Plan, path string) hcl.Diagnostics {
	if len(p.Deferred) > 0 && !inv.Bool("allow-deferral") {
		return diag.Error(nil, "The plan is incomplete",
			"A saved plan applies one round, and these must wait for a later one:\n%s\n\n"+
				"Give -allow-deferral to save it all the same, and plan again once it is applied.", stack.DescribeDeferred(p))
	}
	diags := s.Save(path, p)
	if !diags.HasErrors() && inv.stream == nil && !inAutomation() {
		inv.note("Saved the plan to: %s\n\nTo perform exactly these actions, run:\n    hearth apply %[1]q", path)
	}
	return diags
}
