// Package mark defines the marks that follow a value through every function.
package mark

import "github.com/zclconf/go-cty/cty"

type kind string

const (
	// Sensitive values are shown only to a user who asks for them.
	Sensitive kind = "sensitive"
	// Ephemeral values are never stored, in state or in a plan.
	Ephemeral kind = "ephemeral"
)

// Split removes every mark from v, and says where it was sensitive.
func Split(v cty.Value) (cty.Value, []cty.Path) {
	if !v.ContainsMarked() {
		return v, nil
	}
	bare, marked := v.UnmarkDeepWithPaths()
	var paths []cty.Path
	for _, m := range marked {
		if _, ok := m.Marks[Sensitive]; ok {
			paths = append(paths, m.Path)
		}
	}
	return bare, paths
}

// Join makes v sensitive at those of the paths that it has.
func Join(v cty.Value, paths []cty.Path) cty.Value {
	if len(paths) == 0 {
		return v
	}
	marks := cty.NewValueMarks(Sensitive)
	marked := make([]cty.PathValueMarks, len(paths))
	for i, path := range paths {
		marked[i] = cty.PathValueMarks{Path: path, Marks: marks}
	}
	return v.MarkWithPaths(marked)
}
