package heat

import (
	"slices"

	"hearth/internal/heat/value"
)

// read says that something reads an attribute. An empty path reads them all.
type read struct {
	path []value.Value
	by   string
}

func (r *resource) noteRead(path []value.Value, by string) { r.reads = append(r.reads, read{path, by}) }

// readers is program.Resource.Readers.
func readers(reads []read) map[string][]string {
	if len(reads) == 0 {
		return nil
	}
	byAttribute := map[string][]string{}
	for _, r := range reads {
		name := "*"
		if len(r.path) > 0 && r.path[0].IsKnown() {
			name = r.path[0].AsString()
		}
		byAttribute[name] = append(byAttribute[name], r.by)
	}
	for name, by := range byAttribute {
		slices.Sort(by)
		byAttribute[name] = slices.Compact(by)
	}
	return byAttribute
}

// memberReads turns what is read of a group into what is read of any of its members.
func (r *resource) memberReads() (reads []read) {
	for _, outer := range r.reads {
		path := outer.path
		if _, rest, ok := memberPath(path); ok {
			path = rest
		} else if len(path) > 0 && r.selectsFromMembers(path[0].AsString()) {
			path = path[1:]
		} else if len(path) > 0 && r.deploymentType() != "" {
			path = []value.Value{deploymentAttribute(path[0])}
		} else if !r.hasOpenAttributes() {
			path = []value.Value{value.String("PublicIp")}
		}
		if len(path) > 0 {
			reads = append(reads, read{path, outer.by})
		}
	}
	return reads
}
