package cli

import (
	"maps"

	"hearth/internal/plan"
	"hearth/internal/state"
)

// The views mask whatever is marked, so -show-sensitive hands them copies without the marks.

func (inv *invocation) revealOutputs(outputs map[string]state.Output) map[string]state.Output {
	if !inv.Bool("show-sensitive") {
		return outputs
	}
	outputs = maps.Clone(outputs)
	for name, output := range outputs {
		output.Sensitive = false
		outputs[name] = output
	}
	return outputs
}

func (inv *invocation) revealPlan(p *plan.Plan) *plan.Plan {
	if !inv.Bool("show-sensitive") {
		return p
	}
	unmark := func(c *plan.Change) {
		c.Before, _ = c.Before.UnmarkDeep()
		c.After, _ = c.After.UnmarkDeep()
	}
	revealed := *p
	revealed.Changes, revealed.Drift = edited(p.Changes, unmark), edited(p.Drift, unmark)
	revealed.Outputs = edited(p.Outputs, func(c *plan.OutputChange) { c.BeforeSensitive, c.AfterSensitive = false, false })
	return &revealed
}

func edited[T any](items []*T, edit func(*T)) []*T {
	copies := make([]*T, len(items))
	for i, item := range items {
		copies[i] = new(*item)
		edit(copies[i])
	}
	return copies
}
