package neutron

import (
	"context"
	"slices"

	"hearth/internal/provider/native"
	"hearth/internal/provider/openstack/cloud"
)

// Adopt leaves out of the set the rules that are resources of their own, which Heat did not mark.
func (RuleSet) Adopt(_ context.Context, o *object, existing native.Existing) error {
	o.Data["defaults"] = slices.DeleteFunc(cloud.Pluck(o.Live.Docs(groupRules.Many), "id"), func(id string) bool { return !existing.Managed(id) })
	return nil
}
