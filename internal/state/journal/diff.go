package journal

import (
	"bytes"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"hearth/internal/state"
	"hearth/internal/state/codec"
)

// Diff returns the records that give from the contents of to, and none that changes nothing.
func Diff(from, to *state.State) []state.Record {
	records := append(state.Diff(from, to), state.Record{Results: &state.Results{Outputs: to.Outputs, Checks: to.Checks}})
	return slices.DeleteFunc(records, func(r state.Record) bool { return !changesState(from, r) })
}

func changesState(s *state.State, r state.Record) bool {
	switch {
	case r.Put != nil:
		return !sameObject(s.Objects[r.Put.Key], r.Put)
	case r.Remove != nil:
		return s.Objects[*r.Remove] != nil
	case r.Begin != nil:
		old := s.Intents[r.Begin.Key]
		return old == nil || !sameEncoding(state.Record{Begin: old}, r)
	case r.End != nil:
		return s.Intents[*r.End] != nil
	case r.Results != nil:
		return !sameEncoding(results(s.Outputs, s.Checks), results(r.Results.Outputs, r.Results.Checks))
	}
	return false
}

// sameObject ignores the order of sensitive paths, which the peers write at random.
func sameObject(old, o *state.Object) bool {
	switch {
	case old == o:
		return true
	case old == nil || !bytes.Equal(old.Attributes, o.Attributes):
		return false
	case !cty.NewPathSet(old.Sensitive...).Equal(cty.NewPathSet(o.Sensitive...)):
		return false
	}
	a, b := *old, *o
	a.Attributes, b.Attributes, a.Sensitive, b.Sensitive = nil, nil, nil, nil
	return sameEncoding(state.Record{Put: &a}, state.Record{Put: &b})
}

// results puts checks in one order, for the same reason.
func results(outputs map[string]state.Output, checks []state.Check) state.Record {
	checks = slices.SortedFunc(slices.Values(checks), func(a, b state.Check) int { return strings.Compare(a.Address, b.Address) })
	for i, check := range checks {
		checks[i].Objects = slices.SortedFunc(slices.Values(check.Objects), func(a, b state.CheckObject) int {
			return strings.Compare(a.Address, b.Address)
		})
	}
	return state.Record{Results: &state.Results{Outputs: outputs, Checks: checks}}
}

// sameEncoding compares every field that is stored, with no list of them to keep up.
func sameEncoding(a, b state.Record) bool {
	x, errA := codec.Encode(make([]byte, 0, 512), &[]state.Record{a}, codec.Records)
	y, errB := codec.Encode(make([]byte, 0, 512), &[]state.Record{b}, codec.Records)
	return errA == nil && errB == nil && bytes.Equal(x, y)
}
