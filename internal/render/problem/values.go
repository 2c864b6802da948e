package problem

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"hearth/internal/mark"
	"hearth/internal/render"
)

// shortestSecret keeps a secret such as "a" from blanking out parts of words.
const shortestSecret = 4

// Value says what one reference in a failed expression held.
type Value struct {
	Traversal string `json:"traversal"`
	Statement string `json:"statement"`
}

// secrets are the texts inside the marked values that an expression could see.
// HCL unmarks a collection's elements while it loops over them, so marks alone
// do not keep them out of a message.
type secrets map[string]bool

type secretFinder map[*hcl.EvalContext]secrets

func (f secretFinder) in(ctx *hcl.EvalContext) secrets {
	if found, ok := f[ctx]; ok || ctx == nil {
		return found
	}
	own := secrets{}
	for _, v := range ctx.Variables {
		own.collect(v, false)
	}
	found := f.in(ctx.Parent())
	if len(own) > 0 {
		maps.Copy(own, found)
		found = own
	}
	f[ctx] = found
	return found
}

func (s secrets) collect(v cty.Value, marked bool) {
	marked = marked || v.IsMarked()
	switch v, _ = v.Unmark(); {
	case v == cty.NilVal || v.IsNull() || !v.IsKnown():
	case v.CanIterateElements():
		for key, element := range v.Elements() {
			if v.Type().IsMapType() {
				s.collect(key, marked)
			}
			s.collect(element, marked)
		}
	case marked && v.Type() == cty.String:
		s[v.AsString()] = true
	case marked && v.Type() == cty.Number:
		s[render.Number(v)] = true
	}
}

func (s secrets) scrub(text string) string {
	longestFirst := slices.SortedFunc(maps.Keys(s), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range longestFirst {
		if secret != "" {
			text = strings.ReplaceAll(text, strconv.Quote(secret), "(sensitive value)")
		}
		if len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, "(sensitive value)")
		}
	}
	return text
}

func valuesOf(d *hcl.Diagnostic, hidden secrets) []Value {
	values := []Value{}
	if d.Expression == nil || d.EvalContext == nil {
		return values
	}
	for _, traversal := range d.Expression.Variables() {
		// A reference that fails is described as far as it gets.
		for ; len(traversal) > 0; traversal = traversal[:len(traversal)-1] {
			v, diags := traversal.TraverseAbs(d.EvalContext)
			if diags.HasErrors() {
				continue
			}
			if statement := describe(v, hidden); statement != "" {
				values = append(values, Value{string(hclwrite.TokensForTraversal(traversal).Bytes()), statement})
			}
			break
		}
	}
	slices.SortFunc(values, func(a, b Value) int { return cmp.Compare(a.Traversal, b.Traversal) })
	return slices.Compact(values)
}

func describe(v cty.Value, hidden secrets) string {
	switch ty := v.Type(); {
	case v.HasMark(mark.Ephemeral):
		return "has an ephemeral value"
	case v.IsMarked():
		return "has a sensitive value"
	case !v.IsKnown() && ty == cty.DynamicPseudoType:
		return ""
	case !v.IsKnown():
		return "is a " + ty.FriendlyName() + ", known only after apply"
	case v.IsNull():
		return "is null"
	case ty == cty.Number && hidden[render.Number(v)]:
		return "has a sensitive value"
	case ty.IsPrimitiveType():
		return "is " + hidden.scrub(render.Primitive(v))
	case ty.IsObjectType():
		return "is object with " + render.Plural(v.LengthInt(), "attribute")
	case v.CanIterateElements() && v.LengthInt() == 0:
		return "is empty " + ty.FriendlyName()
	case v.CanIterateElements():
		return "is " + ty.FriendlyName() + " with " + render.Plural(v.LengthInt(), "element")
	default:
		return "is " + ty.FriendlyName()
	}
}
