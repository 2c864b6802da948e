package adopt

import (
	"context"
	"fmt"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"hearth/internal/addr"
	"hearth/internal/diag"
	"hearth/internal/heat/value"
	"hearth/internal/provider"
	"hearth/internal/provider/native"
	"hearth/internal/provider/openstack/heatapi"
)

// generated lists the attributes of a type that neither its properties nor the cloud can give.
func generated(typ string) []string {
	switch typ {
	case "OS::Heat::RandomString":
		return []string{"value"}
	case "OS::Heat::CloudConfig", "OS::Heat::MultipartMime": // servers have Heat's very text as their user data
		return []string{"config"}
	case "OS::Heat::ResourceGroup":
		return []string{"removed_rsrc_list"}
	case "OS::Heat::TestResource":
		return []string{"output"}
	case "OS::Nova::KeyPair":
		return []string{"private_key"}
	}
	return nil
}

// heir gives each resource of a rehearsal the object that Heat made for it.
type heir struct {
	inventory
	// objects has, by address, what the plan took, for the apply to plan again.
	objects sync.Map

	mu      sync.Mutex
	signals []Signal
}

// adopter is a provider of Heat's types.
type adopter interface {
	provider.Provider
	provider.DataReader
	Adopt(context.Context, provider.PlanRequest, native.Existing) (provider.Object, hcl.Diagnostics)
}

func (h *heir) standIn(factory provider.Factory) provider.Factory {
	return func(source addr.Source) (provider.Provider, error) {
		p, err := factory(source)
		if a, ok := p.(adopter); ok {
			return standIn{a, h}, err
		} else if err == nil {
			err = fmt.Errorf("the provider %s has nothing that Heat could have made", source)
		}
		return nil, err
	}
}

// standIn plans each create as the whole object that exists, so that nothing is ever unknown or
// deferred. It hides its provider's Apply and optional interfaces, and so can change nothing.
type standIn struct {
	adopter
	heir *heir
}

func (s standIn) Plan(ctx context.Context, req provider.PlanRequest) (provider.PlanResponse, hcl.Diagnostics) {
	if taken, ok := s.heir.objects.Load(req.Addr); ok {
		return provider.PlanResponse{Planned: taken.(provider.Object)}, nil
	}
	r := s.heir.resources[req.Addr]
	if r == nil {
		return provider.PlanResponse{}, diag.Error(nil, refused, "The template calls for %s, which Heat's stack does not have.", req.Addr)
	}
	existing, err := s.heir.existing(ctx, req, r)
	if err != nil {
		return provider.PlanResponse{}, diag.FromError(unreadable, err)
	}
	object, diags := s.Adopt(ctx, req, existing)
	if !diags.HasErrors() {
		s.heir.objects.Store(req.Addr, object)
	}
	return provider.PlanResponse{Planned: object}, diags
}

func (standIn) Apply(_ context.Context, req provider.ApplyRequest) (provider.ApplyResponse, hcl.Diagnostics) {
	return provider.ApplyResponse{Object: req.Planned}, nil
}

func (h *heir) existing(ctx context.Context, req provider.PlanRequest, r *heatapi.Resource) (e native.Existing, err error) {
	e = native.Existing{ID: r.ID, Managed: func(id string) bool { return h.ids[id] }}
	if e.Attributes, err = r.Attributes(ctx, generated(req.Type)...); err != nil {
		return e, err
	}
	for name, v := range e.Attributes.Entries() {
		// Heat gives null for whatever it failed to compute, and "" for a private key that it did not save.
		if v.Kind() == value.KindNull {
			return e, fmt.Errorf("it gives no value for the attribute %q of %s", name, req.Addr)
		}
	}
	return e, h.noteSignals(ctx, req, r)
}
