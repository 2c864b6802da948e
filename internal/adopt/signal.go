package adopt

import (
	"cmp"
	"context"
	"net/url"
	"slices"

	"hearth/internal/addr"
	"hearth/internal/heat/value"
	"hearth/internal/provider"
	"hearth/internal/provider/native"
	"hearth/internal/provider/openstack/heatapi"
)

// Signal is a URL of Heat's that a guest or an alarm was given. It stops working when the stack is retired.
type Signal struct {
	Addr addr.Instance
	// URL has no query, which would hold its signature.
	URL string
}

func (h *heir) noteSignals(ctx context.Context, req provider.PlanRequest, r *heatapi.Resource) error {
	urls, err := signalURLs(ctx, req, r)
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, text := range urls {
		if u, err := url.Parse(text.AsString()); err == nil && u.Host != "" {
			u.RawQuery = ""
			h.signals = append(h.signals, Signal{req.Addr, u.String()})
		}
	}
	return err
}

func signalURLs(ctx context.Context, req provider.PlanRequest, r *heatapi.Resource) ([]value.Value, error) {
	if req.Type != "OS::Nova::Server" || native.Part(req.Config, "properties", "user_data_format").AsString() != "SOFTWARE_CONFIG" {
		return nil, nil
	}
	metadata, err := r.Metadata(ctx)
	collectors := metadata.Get("os-collect-config")
	urls := []value.Value{collectors.Get("cfn").Get("metadata_url"), collectors.Get("request").Get("metadata_url")}
	if collectors.Get("heat").Truthy() && err == nil {
		// This collector finds Heat in the catalog.
		var polled string
		polled, err = r.URL(ctx, "metadata")
		urls = append(urls, value.String(polled))
	}
	return urls, err
}

func (h *heir) sortedSignals() []Signal {
	slices.SortFunc(h.signals, func(a, b Signal) int { return cmp.Or(a.Addr.Compare(b.Addr), cmp.Compare(a.URL, b.URL)) })
	return h.signals
}
