package builtin

import (
	"slices"

	"hearth/internal/heat/value"
	"hearth/internal/provider/native"
)

// CurrentSize is the attribute that holds how many members a scaling group has.
const CurrentSize = "current_size"

// Resize gives the scaling group with an ID the size that a signal asked for.
type Resize struct {
	Group string `json:"group"`
	Size  int64  `json:"size"`
}

// sizing has the names of a scaling group's properties.
type sizing struct{ desired, least, most string }

// size keeps a group's size until a signal or a change of its properties moves
// it. Such a change sets the desired size, if there is one, and else only the bounds.
func (names sizing) size(resizes []Resize) func(*native.Change) (value.Value, error) {
	return func(c *native.Change) (value.Value, error) {
		var current value.Value
		if c.Prior != nil {
			current = c.Prior.Attributes.Get(CurrentSize)
		}
		size := c.Get(names.desired)
		switch least, most := c.Get(names.least), c.Get(names.most); {
		case size.Truthy() || !size.IsKnown(): // as in Heat, a desired size of zero is none
		case current.IsNull():
			size = least
		case !least.IsKnown() || !most.IsKnown():
			size = value.Unknown()
		default:
			size = value.Int(max(least.AsInt(), min(most.AsInt(), current.AsInt())))
		}
		differs := func(name string) bool { return value.Differ(c.Prior.Get(name), c.Get(name)) }
		switch i := slices.IndexFunc(resizes, func(r Resize) bool { return r.Group == c.ID }); {
		case i >= 0:
			size = value.Int(resizes[i].Size)
		case current.IsNull():
		case len(c.Changed) == 0:
			size = current
		case !value.Equal(size, current) && !slices.ContainsFunc(c.Changed, differs):
			size = value.Unknown() // until it is known whether anything changes
		}
		return only(CurrentSize, size), nil
	}
}
