package catalog

import (
	"hearth/internal/heat/schema"
	"hearth/internal/heat/value"
)

func brokenRules(string, value.Value) []schema.Problem { return nil }
