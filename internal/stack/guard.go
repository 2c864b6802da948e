package stack

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"hearth/internal/diag"
)

// Guard turns a panic into an error.
func Guard(run func() hcl.Diagnostics) (diags hcl.Diagnostics) {
	defer func() {
		if cause := recover(); cause != nil {
			diags = diag.Error(nil, "Internal error", "This is a fault in Hearth; please report it: %v\n\nIt arose in %s.", cause, origin())
		}
	}()
	return run()
}

// origin names the innermost function of Hearth's own that a panic passed through.
func origin() string {
	callers := make([]uintptr, 64)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for {
		frame, more := frames.Next()
		if strings.HasPrefix(frame.Function, "hearth/") || !more {
			return fmt.Sprintf("%s, line %d", frame.Function, frame.Line)
		}
	}
}
