package text

import (
	"slices"
	"strings"

	"hearth/internal/plan"
	"hearth/internal/render"
	"hearth/internal/render/diff"
	"hearth/internal/state"
)

// symbol is how a plan marks an action, and what the legend says of it.
type symbol struct {
	sign, meaning string
	color         Style
}

func symbolOf(action plan.Action) symbol {
	return [...]symbol{
		plan.NoOp:             {"   ", "", Faint},
		plan.Create:           {"  +", "create", Green},
		plan.Read:             {" <=", "read (data resources)", Cyan},
		plan.Update:           {"  ~", "update in-place", Yellow},
		plan.DeleteThenCreate: {"-/+", "destroy and then create replacement", Red},
		plan.CreateThenDelete: {"+/-", "create replacement and then destroy", Red},
		plan.Delete:           {"  -", "destroy", Red},
		plan.Forget:           {"  .", "forget", Red},
	}[action]
}

// Plan writes a plan down to its "Plan:" or "No changes." line and the changes to outputs.
func (p Printer) Plan(pl *plan.Plan, schemas render.Schemas) error {
	out := p.page()
	defer out.done()
	out.recovered(pl.Recovered)
	if err := out.drift(relevantDrift(pl), schemas); err != nil {
		return err
	}
	if pl.Empty() {
		out.noChanges(pl.Request.Mode)
		return out.out.Flush()
	}
	changes := slices.DeleteFunc(slices.Clone(pl.Changes), func(c *plan.Change) bool { return !render.Notable(c) })
	if len(changes) > 0 {
		out.legend(changes)
		out.line("\nHearth will perform the following actions:")
	}
	if err := out.changes(changes, out.view(schemas).Planned); err != nil {
		return err
	}
	out.deferred(pl.Deferred)
	if len(changes) > 0 || len(pl.Deferred) > 0 {
		label, counts, _ := strings.Cut(render.Planned(pl.Count()), " ")
		out.line("\n", out.Paint(label, Bold), " ", counts)
	}
	if lines := out.view(schemas).Outputs(pl.Outputs); len(lines) > 0 {
		out.line("\nChanges to Outputs:")
		out.layout(lines)
	}
	if len(changes) == 0 && len(pl.Deferred) == 0 {
		out.line("\nYou can apply this plan to record these values in the state, without changing any real infrastructure.")
	}
	return out.out.Flush()
}

// Applied writes the "Apply complete!" or "Destroy complete!" line.
func (p Printer) Applied(mode plan.Mode, n plan.Counts) {
	out := p.page()
	out.line("\n", p.Paint(render.Applied(mode, n), Bold, Green))
	out.done()
}

// relevantDrift leaves out what an ordinary plan does not act on, such as a counter that moves by itself.
func relevantDrift(pl *plan.Plan) []*plan.Change {
	if pl.Request.Mode == plan.RefreshOnly || len(pl.Drift) == 0 {
		return pl.Drift
	}
	acted := map[state.Key]bool{}
	for _, c := range pl.Changes {
		acted[c.Key] = c.Action != plan.NoOp && pl.Request.Mode != plan.Destroy
	}
	return slices.DeleteFunc(slices.Clone(pl.Drift), func(c *plan.Change) bool { return !acted[c.Key] && c.Action != plan.Delete })
}

func (p page) drift(changes []*plan.Change, schemas render.Schemas) error {
	if len(changes) > 0 {
		p.line("\n", p.Paint("Note:", Bold, Cyan), " ", p.Paint("Objects have changed outside of Hearth", Bold))
	}
	return p.changes(changes, p.view(schemas).Drifted)
}

func (p page) recovered(all []plan.Recovery) {
	if len(all) > 0 {
		p.line("\n", p.Paint("Note:", Bold, Cyan), " ", p.Paint("An earlier run was interrupted", Bold), "\n")
	}
	for _, r := range all {
		p.line("  # ", render.Printable(render.Recovered(r)))
	}
}

func (p page) deferred(all []plan.Deferral) {
	if len(all) > 0 {
		p.line("\nThese parts cannot be planned yet. A later round of apply will plan them:\n")
	}
	for _, d := range all {
		p.line(p.Paint("  ?", Cyan), " ", render.Printable(render.Deferred(d)))
	}
}

func (p page) noChanges(mode plan.Mode) {
	verdict := [...]string{
		plan.Normal:      "Your infrastructure matches the configuration.",
		plan.Destroy:     "No objects need to be destroyed.",
		plan.RefreshOnly: "Your infrastructure still matches the configuration.",
	}[mode]
	p.line("\n", p.Paint("No changes.", Bold, Green), " ", p.Paint(verdict, Bold))
}

func (p page) legend(changes []*plan.Change) {
	var used [plan.Forget + 1]bool
	for _, c := range changes {
		used[c.Action] = true
	}
	if slices.Contains(used[plan.Create:], true) {
		p.line("\nResource actions are indicated with the following symbols:")
	}
	for action := plan.Create; action <= plan.Forget; action++ {
		if s := symbolOf(action); used[action] {
			p.line(p.Paint(s.sign, s.color), " ", s.meaning)
		}
	}
}

func (p page) changes(changes []*plan.Change, layOut func(*plan.Change) (diff.Resource, error)) error {
	for _, c := range changes {
		r, err := layOut(c)
		if err != nil {
			return err
		}
		address := render.Printable(c.String())
		if c.Container {
			p.line("\n", p.Paint("  # "+address+" ("+render.Printable(render.TypeName(c.Type)+") "+r.Headline), Faint))
			continue
		}
		p.line("\n", p.Paint("  # "+address, Bold), " ", render.Printable(r.Headline))
		for _, remark := range r.Remarks {
			p.line("  # (", render.Printable(remark), ")")
		}
		for _, warning := range r.Warnings {
			p.line("  # ", p.Paint("Warning: "+render.Printable(warning), Yellow))
		}
		s := symbolOf(c.Action)
		p.line(p.Paint(s.sign, s.color), " ", diff.Heading(c.Addr, c.Type), " {")
		p.layout(r.Lines)
		p.line("    }")
	}
	return nil
}
