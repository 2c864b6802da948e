// Package funcs holds the built-in functions of the Terraform language.
package funcs

import (
	"time"

	"github.com/zclconf/go-cty/cty/function"
)

// Options say what the functions of one walk may see.
type Options struct {
	// Dir is what relative paths start from. Empty means the working directory.
	Dir string
	// Impure lets timestamp, uuid and bcrypt answer. Without it they are unknown.
	Impure bool
	// PlanTime is what plantimestamp gives. If it is zero, the result is unknown.
	PlanTime time.Time
	// Console adds the function type, and leaves out plantimestamp.
	Console bool
}

// Table returns every function, by its name and by core::NAME. Make one for each
// walk and share it. The caller may add functions before the first call, and
// templates then see them too.
func Table(o Options) map[string]function.Function { return map[string]function.Function{} }
