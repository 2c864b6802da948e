package diag

import (
	"fmt"
	"path"
	"runtime"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// Guard turns a panic in work into an error, so that what was done can still be saved.
// It tells where the panic arose, but not its text, which may quote a secret.
func Guard(work func() hcl.Diagnostics) (diags hcl.Diagnostics) {
	defer func() {
		if recover() != nil {
			diags = Error(nil, "Internal error", "This is a fault in Hearth, at %s. Please report it.", strings.Join(panicTrace(), " < "))
		}
	}()
	return work()
}

// panicTrace lists the innermost lines of Hearth's own that the panic passed through.
func panicTrace() (lines []string) {
	const skipped, shown = 3, 5 // runtime.Callers, this function, and the deferred one
	callers := make([]uintptr, 128)
	frames := runtime.CallersFrames(callers[:runtime.Callers(skipped, callers)])
	for more := true; more && len(lines) < shown; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.HasPrefix(frame.Function, "hearth/") {
			lines = append(lines, fmt.Sprintf("%s/%s:%d", path.Base(path.Dir(frame.File)), path.Base(frame.File), frame.Line))
		}
	}
	return lines
}
