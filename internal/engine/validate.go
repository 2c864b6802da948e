package engine

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"hearth/internal/program"
	"hearth/internal/state"
)

// Validate reports every error that is certain from the source and the schemas.
func (e *Engine) Validate(ctx context.Context, prog *program.Program) hcl.Diagnostics {
	return e.validate(ctx, prog, validator{})
}

func (e *Engine) validate(ctx context.Context, prog *program.Program, v validator) hcl.Diagnostics {
	w := e.newWalk(ctx, prog, program.Validate, state.New())
	w.visitor = v
	w.warmProviders()
	w.finishProgram(w.run(w.needSelected) && !v.repeatedOnly)
	return w.end()
}

type validator struct {
	// repeatedOnly leaves out the resources that a plan is sure to check anyway.
	repeatedOnly bool
}

func (v validator) visit(it *instance) {
	if !v.repeatedOnly || it.Expand != nil || it.Open != nil || it.node.scope.repeated {
		if it.evaluate() && it.validate(it.offline) {
			it.verify(it.unknown())
		}
	}
	it.finishUnknown()
}
