package adopt

import (
	"context"
	"errors"

	"github.com/hashicorp/hcl/v2"

	"hearth/internal/diag"
	"hearth/internal/provider/openstack/cloud"
	"hearth/internal/provider/openstack/heatapi"
	"hearth/internal/stack"
	"hearth/internal/state/sqlstore"
)

const notRetired = "Cannot retire the stack in Heat"

// CheckAdopted refuses a stack whose resources would be left with no owner if Heat let go of them.
func CheckAdopted(record sqlstore.Stack) hcl.Diagnostics {
	switch {
	case record.Details.Origin == nil:
		return diag.Error(nil, notRetired, "The stack %q was not adopted from Heat.", record.Name)
	case record.Good == 0:
		return diag.Error(nil, notRetired, "The adoption of %q was cut off. Run \"hearth stack forget %[1]s\", and adopt it again.", record.Name)
	}
	return nil
}

// Retire removes an adopted stack from Heat, and leaves its resources. Nothing is deleted
// there until all of it retains them. After a failure it can be run again.
func Retire(ctx context.Context, client *cloud.Client, session *sqlstore.Session) hcl.Diagnostics {
	record := session.Stack()
	if diags := CheckAdopted(record); diags.HasErrors() {
		return diags
	}
	origin := record.Details.Origin
	root, err := stack.InHeat(ctx, client, record)
	if err == nil {
		err = retireRoot(ctx, root, origin)
	}
	if err == nil {
		// A nested stack that is retained outlives its parent, unlisted, and deleting it plainly would be as harmful.
		var nested []heatapi.Stack
		for id, name := range origin.Nested {
			nested = append(nested, heatapi.Stack{Cloud: client, Name: name, ID: id})
		}
		err = heatapi.Drop(ctx, nested...)
	}
	if err != nil {
		return diag.Error(nil, notRetired, "%s.\n\nDo not delete the stack in Heat. Once this is put right, retire it again.", err)
	}
	record.Details.Origin = origin.AfterRetiring()
	return diag.FromError("Failed to record the stack", session.Save(record, nil))
}

// retireRoot goes first, as an update of a stack would rebuild a nested one that it found missing.
func retireRoot(ctx context.Context, root heatapi.Stack, origin *sqlstore.Origin) error {
	if summary, err := root.Show(ctx); err != nil {
		return cloud.IgnoreGone(err)
	} else if summary.Created != origin.Created {
		return errors.New("the catalog's orchestration service is not the Heat that the stack came from; name that one in OS_ORCHESTRATION_ENDPOINT_OVERRIDE")
	}
	tree, err := readUnchanged(ctx, root, origin)
	if err == nil {
		err = tree.Retain(ctx)
	}
	if err == nil {
		_, err = readUnchanged(ctx, root, origin)
	}
	if err != nil {
		return err
	}
	return heatapi.Drop(ctx, root)
}

func readUnchanged(ctx context.Context, root heatapi.Stack, origin *sqlstore.Origin) (*heatapi.Tree, error) {
	tree, err := root.Read(ctx)
	if err == nil && tree.Digest() != origin.Digest {
		err = errors.New("resources have been added, removed or replaced in Heat since the adoption; " +
			"run \"hearth stack forget " + root.Name + "\", and adopt the stack again")
	}
	return tree, err
}
