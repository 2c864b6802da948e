package api

import (
	"hearth/internal/heat/value"
	"hearth/internal/stack"
)

func showMetadata(_ *call, r *stack.Resource) (any, error) {
	return object{"metadata": orEmpty(revealed(r.Stored("metadata")))}, nil
}

func signalResource(c *call, r *stack.Resource) (any, error) {
	var details value.Value
	if err := c.decode(&details); err != nil {
		return nil, err
	}
	if hook, ok := details.Lookup("unset_hook"); ok {
		return nil, c.Service.ClearHook(c.Context(), r, hook.AsString())
	}
	return nil, &stack.Refusal{Kind: "ResourceActionNotSupported", Message: "signal is not supported for resource."}
}
