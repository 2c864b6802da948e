package order

import (
	"slices"

	"hearth/internal/addr"
	"hearth/internal/state"
)

// AddNeeds adds to the stored dependencies those that the program declares now,
// since an object may have come to rely on another without being changed. Where
// the two contradict each other, only the stored ones count.
func AddNeeds(stored *state.State, needs func(declaration string) []string) {
	var g graph
	vertices, objects := map[string]int32{}, map[string][]*state.Object{}
	for key, obj := range stored.Objects {
		if key.Addr.Resource.Mode == addr.Managed {
			name := key.Addr.Declaration()
			if objects[name] == nil {
				vertices[name] = g.add(Step{})
			}
			objects[name] = append(objects[name], obj)
		}
	}
	// A declaration without objects passes on its own needs.
	existing := map[string][]string{}
	var resolve func(name string) []string
	resolve = func(name string) []string {
		if _, ok := existing[name]; !ok {
			existing[name] = nil
			var found []string
			for _, need := range needs(name) {
				if objects[need] != nil {
					found = append(found, need)
				} else {
					found = append(found, resolve(need)...)
				}
			}
			existing[name] = slices.Compact(slices.Sorted(slices.Values(found)))
		}
		return existing[name]
	}
	for name, from := range vertices {
		connect := func(dependencies []string) {
			for _, other := range dependencies {
				if to, ok := vertices[other]; ok {
					g.connect(from, to, needed)
				}
			}
		}
		connect(resolve(name))
		for _, obj := range objects[name] {
			connect(obj.Dependencies)
		}
	}
	component := g.components()
	for name, from := range vertices {
		added := slices.DeleteFunc(slices.Clone(existing[name]), func(need string) bool { return component[vertices[need]] == component[from] })
		for _, obj := range objects[name] {
			if merged := slices.Compact(slices.Sorted(slices.Values(slices.Concat(obj.Dependencies, added)))); len(merged) > len(obj.Dependencies) {
				updated := *obj
				updated.Dependencies = merged
				stored.Objects[obj.Key] = &updated
			}
		}
	}
}
