package terraform

import (
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"hearth/internal/addr"
	"hearth/internal/diag"
	"hearth/internal/lang/terraform/expr"
	"hearth/internal/plan"
	"hearth/internal/program"
)

// trigger is one element of replace_triggered_by.
type trigger struct {
	node string
	// key is nil for all instances, and path is empty for any change of one.
	key  hcl.Expression
	path []expr.Step
	at   hcl.Range
}

func (r *resource) compileTriggers() {
	for _, e := range r.Triggers {
		target, path := expr.Prefix(expr.Steps(e))
		if target.IsModule() || target.Steps != nil || target.Resource.Mode != addr.Managed {
			r.module.errorf(e.Range(), "Invalid replace_triggered_by expression", "Only managed resources of the same module, their instances and their attributes may be used in replace_triggered_by.")
			continue
		}
		for _, t := range e.Variables()[1:] {
			if name := t.RootName() + "." + expr.NameAt(t, 1); name != "count.index" && name != "each.key" {
				r.module.errorf(t.SourceRange(), "Invalid reference in replace_triggered_by expression", "Only resources, count.index, and each.key may be used in replace_triggered_by.")
			}
		}
		r.uses.expressions(place{Repetition: r.Repetition}, e)
		r.triggers = append(r.triggers, trigger{target.Resource.String(), target.Keys[0], path, e.Range()})
	}
}

// triggered returns the test of replace_triggered_by for the instances in one scope.
func (b *bound) triggered() func(program.Instance) (bool, hcl.Diagnostics) {
	tests := make([]func(*hcl.EvalContext) (bool, hcl.Diagnostics), len(b.triggers))
	for i, t := range b.triggers {
		tests[i] = t.test(b.env)
	}
	return func(inst program.Instance) (bool, hcl.Diagnostics) {
		for _, test := range tests {
			if fired, diags := test(forInstance(b.ctx, inst)); fired || diags.HasErrors() {
				return fired, diags
			}
		}
		return false, nil
	}
}

func (t trigger) test(env program.Env) func(*hcl.EvalContext) (bool, hcl.Diagnostics) {
	changes := sync.OnceValue(func() map[addr.Key]*plan.Change { return env.Changes(t.node) })
	anyChanges := sync.OnceValue(func() bool { return slices.ContainsFunc(slices.Collect(maps.Values(changes())), alters) })
	return func(ctx *hcl.EvalContext) (bool, hcl.Diagnostics) {
		if t.key == nil && len(t.path) == 0 {
			return anyChanges(), nil
		}
		key, diags := expr.EvalKey(t.key, ctx)
		change := changes()[key]
		switch {
		case diags.HasErrors():
			return false, diags
		case change == nil:
			return false, diag.Error(&t.at, "Invalid replace_triggered_by expression", "There is no instance %s%s in this plan.", t.node, key)
		case !alters(change) || len(t.path) == 0:
			return alters(change), nil
		}
		before, after := t.follow(change.Before, ctx), t.follow(change.After, ctx)
		return !before.RawEquals(after), nil
	}
}

func alters(c *plan.Change) bool { return c.Action == plan.Update || c.Action.Replaces() }

// follow returns the part of an object that the trigger watches, or null if it has none.
func (t trigger) follow(v cty.Value, ctx *hcl.EvalContext) cty.Value {
	for _, step := range t.path {
		key, diags := cty.StringVal(step.Name), hcl.Diagnostics(nil)
		if step.Key != nil {
			key, _ = step.Key.Value(ctx)
		}
		if v, diags = hcl.Index(v, key, nil); diags.HasErrors() {
			return cty.NullVal(cty.DynamicPseudoType)
		}
	}
	v, _ = v.UnmarkDeep()
	return v
}
