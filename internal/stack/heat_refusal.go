package stack

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// Refusal is a request that cannot be granted.
type Refusal struct {
	// Kind is Heat's name for the error.
	Kind    string
	Message string
}

func (r *Refusal) Error() string { return r.Message }

// The kinds of refusal.
const (
	Invalid      = "StackValidationFailed"
	InvalidHook  = "InvalidBreakPointHook"
	NotFound     = "EntityNotFound"
	NotSupported = "NotSupported"
	Exists       = "StackExists"
	Busy         = "ActionInProgress"
	OverLimit    = "RequestLimitExceeded"
)

func refuse(kind, format string, args ...any) error {
	return &Refusal{kind, fmt.Sprintf(format, args...)}
}

// Refuse returns the errors among diags as a refusal, or nil if there are none.
func Refuse(diags hcl.Diagnostics) error {
	const shown = 10
	var lines []string
	var kind, lead string
	for _, d := range diags {
		if d.Severity != hcl.DiagError {
			continue
		}
		line := reason(hcl.Diagnostics{d})
		if d.Subject != nil {
			line = fmt.Sprintf("%s:%d: %s", d.Subject.Filename, d.Subject.Start.Line, line)
		}
		if lines = append(lines, line); kind == "" {
			kind, lead = heatError(d)
		}
	}
	if len(lines) > shown {
		lines = append(lines[:shown], fmt.Sprintf("There are %d more errors.", len(lines)-shown))
	}
	if lines == nil {
		return nil
	}
	return &Refusal{kind, lead + strings.Join(lines, "\n")}
}

// heatError returns Heat's name for a problem, and the words by which its clients know it, if they do.
func heatError(d *hcl.Diagnostic) (kind, lead string) {
	switch d.Summary {
	case "Invalid template version", "Not a Heat template":
		return "InvalidTemplateVersion", "The template version is invalid: "
	case "Unknown parameter":
		return "UnknownUserParameter", ""
	case "Missing parameter":
		return "UserParameterMissing", ""
	case "Immutable parameter":
		return "ImmutableParameterModified", ""
	case "Unknown resource":
		return "InvalidTemplateReference", ""
	case "Too many resources", "Nesting too deep", "Stack too large":
		return OverLimit, "Request limit exceeded: "
	}
	return Invalid, ""
}
