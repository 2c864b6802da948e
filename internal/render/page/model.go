package page

import (
	"encoding/json"

	"hearth/internal/plan"
	"hearth/internal/render"
	"hearth/internal/render/diff"
	"hearth/internal/render/graph"
)

// mostMembers is how many nodes are drawn at once. More could be neither laid out quickly nor read.
const mostMembers = 100

// Model is what the page shows.
type Model struct {
	Title   string `json:"title"`
	Summary string `json:"summary"`
	// Facts are short lines under the title.
	Facts []string      `json:"facts"`
	Nodes []*graph.Node `json:"nodes"`
	Edges []graph.Edge  `json:"edges"`
	// Cards describe nodes, by their index.
	Cards map[int]Card `json:"cards"`
	// Notes come before the resources: outputs, drift, and whatever else is about the whole stack.
	Notes []Card `json:"notes"`
}

// Card is a heading that opens to show lines.
type Card struct {
	Headline string   `json:"headline"`
	Remarks  []string `json:"remarks,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Lines    []Line   `json:"lines,omitempty"`
}

// Line is a line of a diff. It marshals as [depth, op, text, note], since there may be a million.
type Line diff.Line

// MarshalJSON implements json.Marshaler.
func (l Line) MarshalJSON() ([]byte, error) {
	return json.Marshal([]any{l.Depth, l.Op, l.Text, l.Note})
}

// CardOf turns a layout into a card.
func CardOf(r diff.Resource) Card {
	card := Card{Headline: r.Headline, Remarks: r.Remarks, Warnings: r.Warnings, Lines: make([]Line, len(r.Lines))}
	for i, l := range r.Lines {
		card.Lines[i] = Line(l)
	}
	return card
}

// New returns a model of g, which it folds, with no cards yet.
func New(title string, g *graph.Graph) *Model {
	g.Fold(mostMembers)
	return &Model{Title: title, Nodes: g.Nodes, Edges: g.Edges, Cards: map[int]Card{}}
}

// OfPlan returns the model of a plan.
func OfPlan(title string, p *plan.Plan, schemas render.Schemas) (*Model, error) {
	g, view := graph.OfPlan(p), diff.View{Schemas: schemas}
	m := New(title, g)
	if m.Summary = render.Planned(p.Count()); p.Empty() {
		m.Summary = "No changes."
	}
	for _, c := range p.Changes {
		if !render.Notable(c) || c.Container {
			continue
		}
		r, err := view.Planned(c)
		if err != nil {
			return nil, err
		}
		m.Cards[g.Find(c.Key)] = CardOf(r)
	}
	return m, m.addNotes(p, view)
}

func (m *Model) addNotes(p *plan.Plan, view diff.View) error {
	recovered, deferred := Card{Headline: "An earlier run was interrupted"}, Card{Headline: "Parts that a later round will plan"}
	for _, r := range p.Recovered {
		recovered.Warnings = append(recovered.Warnings, render.Recovered(r))
	}
	for _, d := range p.Deferred {
		deferred.Warnings = append(deferred.Warnings, render.Deferred(d))
	}
	drift := diff.Resource{Headline: render.Plural(len(p.Drift), "object") + " changed outside of Hearth"}
	for _, c := range p.Drift {
		r, err := view.Drifted(c)
		if err != nil {
			return err
		}
		drift.Lines = append(append(drift.Lines, diff.Line{Text: c.String() + " " + r.Headline}), r.Lines...)
	}
	outputs := diff.Resource{Headline: "Changes to outputs", Lines: view.Outputs(p.Outputs)}
	for _, card := range []Card{recovered, deferred, CardOf(drift), CardOf(outputs)} {
		if len(card.Warnings)+len(card.Lines) > 0 {
			m.Notes = append(m.Notes, card)
		}
	}
	return nil
}
