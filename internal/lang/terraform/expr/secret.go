package expr

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

const hidden = "(sensitive value)"

// Eval evaluates e. HCL and the functions quote values in their errors, without
// regard to marks, so errors from an expression that reads a secret are redacted.
func Eval(e hcl.Expression, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	v, diags := e.Value(ctx)
	if len(diags) == 0 || ctx == nil {
		return v, diags
	}
	secrets, tainted := secretsRead(e, ctx)
	if !tainted {
		return v, diags
	}
	redacted := make(hcl.Diagnostics, len(diags))
	for i, d := range diags {
		copied := *d
		// Inside a for expression, the elements of a marked collection have no marks.
		copied.EvalContext, copied.Detail = ctx, redact(d, secrets)
		redacted[i] = &copied
	}
	return v, redacted
}

// secretsRead returns the texts of the marked values that e refers to, longest first.
func secretsRead(e hcl.Expression, ctx *hcl.EvalContext) (secrets []string, tainted bool) {
	for _, t := range e.Variables() {
		v, diags := t.TraverseAbs(ctx)
		if diags.HasErrors() {
			continue
		}
		for _, part := range cty.DeepValues(v) {
			if part.IsMarked() {
				secrets, tainted = appendTexts(secrets, part), true
			}
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	return secrets, tainted
}

func appendTexts(texts []string, v cty.Value) []string {
	bare, _ := v.UnmarkDeep()
	for _, part := range cty.DeepValues(bare) {
		switch {
		case !part.IsKnown() || part.IsNull():
		case part.Type() == cty.String:
			texts = append(texts, part.AsString())
		case part.Type() == cty.Number:
			texts = append(texts, part.AsBigFloat().Text('f', -1))
		}
	}
	// A shorter text would match inside the message's own words.
	return slices.DeleteFunc(texts, func(text string) bool { return len(text) < 3 })
}

// quoted matches text in quotes, and a parameter's or a function's name along with the word before it.
var quoted = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(value for |function )?"(\\.|[^"\\])*"|'[^' ]+'`)
})

func redact(d *hcl.Diagnostic, secrets []string) string {
	detail := d.Detail
	switch d.Summary {
	case "Duplicate object key", "Invalid function argument", "Error in function call":
		// These may quote a value made from a secret, which no search for the secret would find.
		detail = quoted().ReplaceAllStringFunc(detail, func(match string) string {
			if match[0] != '"' && match[0] != '\'' {
				return match
			}
			return hidden
		})
	}
	var pairs []string
	for _, secret := range secrets {
		pairs = append(pairs, secret, hidden)
	}
	return strings.NewReplacer(pairs...).Replace(detail)
}
