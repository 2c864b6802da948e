package web

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"hearth/internal/addr"
	"hearth/internal/heat/value"
	"hearth/internal/render/graph"
	"hearth/internal/render/page"
	"hearth/internal/stack"
	"hearth/internal/state"
)

const (
	shownEvents = 200
	// longestValue bounds what is shown of one property or output, in bytes.
	longestValue = 2000
)

// description is one stack. Events and Outputs are the rows of tables.
type description struct {
	Model   *page.Model `json:"model"`
	Events  [][4]string `json:"events"`
	Outputs [][3]string `json:"outputs"`
}

// toneOf is how a status is drawn. The script adds those that a plan does not have.
func toneOf(r *stack.Resource) string {
	switch {
	case strings.HasSuffix(r.Status, stack.Failed):
		return "failed"
	case strings.HasSuffix(r.Status, stack.InProgress):
		return "working"
	case r.Hook != "" || r.Object == nil:
		return "waiting"
	}
	return "done"
}

func describe(v *stack.View) (*description, error) {
	var resources []*stack.Resource
	if err := v.Root.Walk(math.MaxInt, func(r *stack.Resource) { resources = append(resources, r) }); err != nil {
		return nil, err
	}
	items := make([]graph.Item, len(resources))
	for i, r := range resources {
		items[i] = graph.Item{Key: state.Key{Addr: r.Addr}, Type: r.Type, Action: toneOf(r), Container: r.Object != nil && r.Object.Container}
		if r.Member != nil {
			for _, name := range r.Member.Needs() {
				items[i].Dependencies = append(items[i].Dependencies, addr.Instance{Scope: r.Addr.Scope, Resource: addr.Resource{Name: name}}.Declaration())
			}
		}
	}
	g := graph.New(items)
	d := &description{Model: page.New(v.Record.Name, g), Events: [][4]string{}, Outputs: [][3]string{}}
	d.Model.Summary, d.Model.Facts = v.Record.Status, []string{v.Record.ID, "updated " + v.Record.Updated.Format(time.DateTime) + " UTC"}
	if v.Record.Reason != "" {
		d.Model.Notes = []page.Card{{Headline: v.Record.Status, Warnings: []string{v.Record.Reason}}}
	}
	for i, r := range resources {
		if !items[i].Container {
			d.Model.Cards[g.Find(items[i].Key)] = cardOf(r)
		}
	}
	for _, o := range v.Root.Outputs() {
		d.Outputs = append(d.Outputs, [3]string{o.Name, cmp.Or(o.Error, shown(o.Value)), o.Description})
	}
	events, err := v.Events()
	for _, e := range slices.Backward(events[max(0, len(events)-shownEvents):]) {
		d.Events = append(d.Events, [4]string{e.Time.Format(time.DateTime), cmp.Or(e.Resource, v.Record.Name), e.Status, e.Reason})
	}
	return d, err
}

func cardOf(r *stack.Resource) page.Card {
	card := page.Card{Headline: r.Status}
	if toneOf(r) == "failed" {
		card.Warnings = []string{r.Reason}
	} else if r.Hook != "" {
		card.Warnings = []string{"It has paused at the hook " + r.Hook + "."}
	}
	if id := r.Stored("id"); !id.IsNull() {
		card.Lines = append(card.Lines, page.Line{Text: "id = " + shown(id)})
	}
	properties := r.Stored("properties")
	if properties.IsSensitive() { // even its keys
		return card
	}
	for name, v := range properties.Entries() {
		card.Lines = append(card.Lines, page.Line{Text: name + " = " + shown(v)})
	}
	return card
}

func shown(v value.Value) string {
	if v.HasSensitive() {
		return "(sensitive value)"
	}
	text := v.Repr()
	if len(text) > longestValue {
		text = strings.ToValidUTF8(text[:longestValue], "") + "…"
	}
	return text
}
