// Package expr reads addresses out of HCL expressions, and evaluates expressions
// so that repeated work is done once and errors give no secret away.
package expr

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// NameAt returns the name that is step i of a traversal, or "" if that is no name.
func NameAt(t hcl.Traversal, i int) string {
	if i < len(t) {
		switch step := t[i].(type) {
		case hcl.TraverseRoot:
			return step.Name
		case hcl.TraverseAttr:
			return step.Name
		}
	}
	return ""
}

// Step is a name in a chain such as a.b[c].d, or a key if Key is not nil.
type Step struct {
	Name string
	Key  hcl.Expression
}

// Steps takes apart a chain of names and keys. It returns nil for any other expression.
func Steps(e hcl.Expression) []Step {
	switch e := e.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return appendSteps(nil, e.Traversal)
	case *hclsyntax.LiteralValueExpr: // the provider called null
		return appendSteps(nil, e.AsTraversal())
	case *hclsyntax.ObjectConsKeyExpr:
		return Steps(e.Wrapped)
	case *hclsyntax.RelativeTraversalExpr:
		if steps := Steps(e.Source); steps != nil {
			return appendSteps(steps, e.Traversal)
		}
	case *hclsyntax.IndexExpr:
		if steps := Steps(e.Collection); steps != nil {
			return append(steps, Step{Key: e.Key})
		}
	}
	return nil
}

func appendSteps(steps []Step, t hcl.Traversal) []Step {
	for i, step := range t {
		if index, ok := step.(hcl.TraverseIndex); ok {
			steps = append(steps, Step{Key: hcl.StaticExpr(index.Key, index.SrcRange)})
		} else {
			steps = append(steps, Step{Name: NameAt(t, i)})
		}
	}
	return steps
}
