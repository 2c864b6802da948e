// Package diag builds diagnostics, and carries what hcl.Diagnostic has no field for.
package diag

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// Context says what a diagnostic is about. It is kept in the Extra field.
type Context struct {
	// Address is the resource instance or provider configuration concerned.
	Address string
	// Path is the attribute that a provider complains of; the engine turns it into a range.
	Path cty.Path
	// Callers lead from the root template down to the one with the problem.
	Callers []hcl.Range
	// Check is the checkable object whose condition failed, such as "var.size".
	Check string

	wrapped any
}

// UnwrapDiagnosticExtra lets hcl.DiagnosticExtra find what Context replaced.
func (c *Context) UnwrapDiagnosticExtra() any { return c.wrapped }

// ContextOf returns d's context, which is empty if it has none.
func ContextOf(d *hcl.Diagnostic) Context {
	if c, ok := d.Extra.(*Context); ok {
		return *c
	}
	return Context{wrapped: d.Extra}
}

// With returns a copy of d whose context has been edited.
func With(d *hcl.Diagnostic, edit func(*Context)) *hcl.Diagnostic {
	copied, c := *d, ContextOf(d)
	edit(&c)
	copied.Extra = &c
	return &copied
}

// Error returns one error. at is nil for a problem with no place in a file.
func Error(at *hcl.Range, summary, format string, args ...any) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(format, args...), Subject: at}}
}

// Warning returns one warning.
func Warning(at *hcl.Range, summary, format string, args ...any) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagWarning, Summary: summary, Detail: fmt.Sprintf(format, args...), Subject: at}}
}

// FromError reports err under summary, and nothing if err is nil.
func FromError(summary string, err error) hcl.Diagnostics {
	if err == nil {
		return nil
	}
	return Error(nil, summary, "%s", err)
}
