package terraform

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"hearth/internal/addr"
	"hearth/internal/diag"
	"hearth/internal/lang/terraform/config"
	"hearth/internal/lang/terraform/expr"
	"hearth/internal/mark"
	"hearth/internal/program"
)

// place says what an expression may refer to, beyond the declarations of its module.
type place struct {
	config.Repetition
	// self allows that name.
	self bool
	// check allows that block's own data source.
	check *config.Check
	// afterwards is the console or a test, which may read output.NAME and sees the real variables.
	afterwards bool
	// destroying allows the key of an instance whose repetition may be gone.
	destroying bool
	// explicit marks the references of a depends_on.
	explicit bool
}

// uses is all that some expressions of a module refer to.
type uses struct {
	*module
	diags *hcl.Diagnostics
	// owner is the node that the expressions belong to, and extra is as in Options.
	owner string
	extra map[string]cty.Value

	refs  []program.Ref
	index map[edge]int
	names name
	// outputs lists those that are read of each module call; "" stands for all.
	outputs    map[string][]string
	attributes []attributeUse
	// ownName is where a resource reads itself by name though it could say self, or nil.
	ownName *hcl.Range
}

// edge is what makes two references the same.
type edge struct {
	up          int
	node, inner string
}

// name is a variable of an evaluation context, or an attribute of one.
type name struct {
	inside map[string]*name
	read   func(program.Env) cty.Value
}

func (m *module) newUses(owner string) *uses { return &uses{module: m, diags: m.diags, owner: owner} }

func (u *uses) expressions(in place, list ...hcl.Expression) *uses {
	for _, e := range list {
		if e != nil {
			u.traversals(e.Variables(), in)
		}
	}
	return u
}

func (u *uses) rules(in place, rules []*config.Rule) *uses {
	for _, rule := range rules {
		u.expressions(in, rule.Condition, rule.Message)
	}
	return u
}

func (u *uses) body(in place, body *config.Body) *uses {
	if body == nil {
		return u
	}
	certain, possible := body.Traversals()
	u.traversals(certain, in)
	for _, t := range possible {
		// An undeclared TYPE.NAME may be an iterator. If it is not, evaluating it fails.
		if diags := u.resolve(t, in); len(diags) > 0 && !slices.Contains([]string{"key", "value"}, expr.NameAt(t, 1)) {
			*u.diags = append(*u.diags, diags...)
		}
	}
	return u
}

func (u *uses) traversals(list []hcl.Traversal, in place) *uses {
	for _, t := range list {
		*u.diags = append(*u.diags, u.resolve(t, in)...)
	}
	return u
}

func (u *uses) dependsOn(list []hcl.Traversal, check *config.Check) *uses {
	return u.traversals(list, place{explicit: true, check: check})
}

func (u *uses) refer(ref program.Ref) {
	key := edge{ref.Up, ref.Node, ref.Inner}
	if i, ok := u.index[key]; ok {
		u.refs[i].Explicit = u.refs[i].Explicit || ref.Explicit
		return
	}
	if u.index == nil {
		u.index = map[edge]int{}
	}
	u.index[key], u.refs = len(u.refs), append(u.refs, ref)
}

// bind makes the first n names of t stand for what read returns.
func (u *uses) bind(t hcl.Traversal, n int, read func(program.Env) cty.Value) {
	at := &u.names
	for i := range n {
		if at.inside == nil {
			at.inside = map[string]*name{}
		}
		word := expr.NameAt(t, i)
		if at.inside[word] == nil {
			at.inside[word] = &name{}
		}
		at = at.inside[word]
	}
	at.read = read
}

// node refers to a node, which the first n names of t stand for.
func (u *uses) node(t hcl.Traversal, n int, node string, in place) {
	u.refer(program.Ref{Node: node, Explicit: in.explicit, Range: t.SourceRange()})
	if !in.explicit {
		u.bind(t, n, func(env program.Env) cty.Value { return env.Value(node) })
	}
}

func (u *uses) resolve(t hcl.Traversal, in place) hcl.Diagnostics {
	root, word, at := t.RootName(), expr.NameAt(t, 1), t.SourceRange().Ptr()
	switch extra, ok := u.extra[root]; {
	case ok && root != "var":
		u.bind(t, 1, func(program.Env) cty.Value { return extra })
		return nil
	case ok && extra.Type().HasAttribute(word) && (!in.afterwards || u.Module.Variables[word] == nil):
		u.bind(t, 2, func(program.Env) cty.Value { return extra.GetAttr(word) })
		return nil
	}
	switch {
	case root == "self" && in.self:
		return nil
	case root == "self":
		return diag.Error(at, `Invalid "self" reference`, `The "self" object is not available in this context. This object can be used only in resource provisioner, connection, and postcondition blocks.`)
	case word == "":
		return diag.Error(at, "Invalid reference", "A reference to %q must be followed by at least one attribute access, specifying a name.", root)
	}
	switch m := u.Module; root {
	case "count", "each":
		return checkRepetitionName(root, word, at, in)
	case "path", "terraform", "tofu":
		return u.resolveConstant(t)
	case "var":
		return resolveValue(u, t, in, m.Variables, "input variable")
	case "local":
		return resolveValue(u, t, in, m.Locals, "local value")
	case "module":
		return u.resolveCall(t, in)
	case "output":
		if in.afterwards {
			return resolveValue(u, t, in, m.Outputs, "output value")
		}
	case "template", "lazy", "arg":
		return diag.Error(at, "Reserved symbol name", "The symbol name %q is reserved. If you are using a provider that already uses this as a resource type name, add the prefix \"resource.\" to force interpretation as a resource type name.", root)
	}
	return u.resolveResource(t, in)
}

func checkRepetitionName(root, word string, at *hcl.Range, in place) hcl.Diagnostics {
	switch {
	case root == "count" && word != "index":
		return diag.Error(at, `Invalid "count" attribute`, `The "count" object does not have an attribute named %q. The only supported attribute is count.index.`, word)
	case root == "each" && word != "key" && word != "value":
		return diag.Error(at, `Invalid "each" attribute`, `The "each" object does not have an attribute named %q. The supported attributes are each.key and each.value.`, word)
	case in.destroying:
		return nil
	case root == "count" && in.Count == nil:
		return diag.Error(at, `Reference to "count" in non-counted context`, `The "count" object can only be used in "module", "resource", and "data" blocks, and only when the "count" argument is set.`)
	case root == "each" && in.ForEach == nil:
		return diag.Error(at, `Reference to "each" in context without for_each`, `The "each" object can be used only in "module" or "resource" blocks, and only when the "for_each" argument is set.`)
	default:
		return nil
	}
}

func (u *uses) resolveConstant(t hcl.Traversal) hcl.Diagnostics {
	root, word := t.RootName(), expr.NameAt(t, 1)
	if v, ok := u.Constant(root, word); ok {
		u.bind(t, 2, func(program.Env) cty.Value { return v })
		return nil
	}
	if root != "path" && word == "applying" {
		// There is no Env in a destroy provisioner, which only an apply runs.
		u.bind(t, 2, func(env program.Env) cty.Value {
			return cty.BoolVal(env == nil || env.Phase() == program.Apply).Mark(mark.Ephemeral)
		})
		return nil
	}
	known := "workspace and applying"
	if root == "path" {
		known = "cwd, module and root"
	}
	return diag.Error(t.SourceRange().Ptr(), `Invalid "`+root+`" attribute`, "The %q object does not have an attribute named %q. It has %s.", root, word, known)
}

func resolveValue[T any](u *uses, t hcl.Traversal, in place, declared map[string]*T, noun string) hcl.Diagnostics {
	word := expr.NameAt(t, 1)
	switch node := t.RootName() + "." + word; {
	case declared[word] == nil:
		return diag.Error(t.SourceRange().Ptr(), "Reference to undeclared "+noun, "No %s with the name %q has been declared.%s", noun, word, diag.Suggest(word, maps.Keys(declared)))
	case node != u.owner:
		u.node(t, 2, node, in)
	case t.RootName() == "local":
		return diag.Error(t.SourceRange().Ptr(), "Self-referencing local value", "Local value %s cannot use its own result as part of its expression.", node)
	}
	return nil
}

// afterKey returns the position in t that follows an instance key at i, if there is one.
func afterKey(t hcl.Traversal, i int) int {
	if i < len(t) && expr.NameAt(t, i) == "" {
		return i + 1
	}
	return i
}

func (u *uses) resolveCall(t hcl.Traversal, in place) (diags hcl.Diagnostics) {
	word, at := expr.NameAt(t, 1), t.SourceRange()
	child := u.children[word]
	if child == nil {
		return diag.Error(&at, "Reference to undeclared module", "No module call named %q is declared in %s.%s", word, u.describe(), diag.Suggest(word, maps.Keys(u.children)))
	}
	ref, read := program.Ref{Node: "module." + word, Explicit: in.explicit, Range: at}, ""
	// After a repeated call, a name is an instance's key and not an output's.
	i := 2
	if child.Call.Count != nil || child.Call.ForEach != nil {
		i = 3
	}
	if o := child.Module.Outputs[expr.NameAt(t, i)]; o != nil {
		ref.Inner, read = "output."+o.Name, o.Name
		if o.Deprecated != "" {
			diags = child.deprecated(at, "Value derived from a deprecated source", "This value is derived from module.%s.%s, which is deprecated with the following message:\n\n%s", word, o.Name, o.Deprecated)
		}
	}
	u.refer(ref)
	if in.explicit {
		return diags
	}
	if u.outputs == nil {
		u.outputs = map[string][]string{}
	}
	if i, found := slices.BinarySearch(u.outputs[word], read); !found {
		u.outputs[word] = slices.Insert(u.outputs[word], i, read)
	}
	u.bind(t, 2, func(env program.Env) cty.Value { return child.value(env, u.outputs[word]) })
	return diags
}

func (m *module) describe() string {
	if m.parent == nil {
		return "the root module"
	}
	return m.Scope.String()
}

func (u *uses) resolveResource(t hcl.Traversal, in place) hcl.Diagnostics {
	at, n := t.SourceRange().Ptr(), 2
	mode, prefixed := expr.ModeOf(t.RootName())
	if prefixed {
		n = 3
	}
	a := addr.Resource{Mode: mode, Type: expr.NameAt(t, n-2), Name: expr.NameAt(t, n-1)}
	r, node, attribute := u.Module.Resources[a], a.String(), expr.NameAt(t, afterKey(t, n))
	switch keyed := afterKey(t, n) > n; {
	case a.Name == "":
		return diag.Error(at, "Invalid reference", "The %q object must be followed by two attribute names: the type and the name of a resource.", t.RootName())
	case r == nil:
		return diag.Error(at, "Reference to undeclared resource", "A %s resource %q %q has not been declared in %s.%s", a.Mode, a.Type, a.Name, u.describe(), u.suggestResource(a))
	case r.Check != nil && r.Check != in.check:
		return diag.Error(at, "Reference to scoped resource", "The referenced data resource %q %q is not available from this context.", a.Type, a.Name)
	case keyed && r.Count == nil && r.ForEach == nil:
		return diag.Error(at, "Unexpected resource instance key", `Because %s does not have "count" or "for_each" set, references to it must not include an index key. Remove the bracketed index to refer to the single instance of this resource.`, a)
	case in.explicit && attribute != "":
		return diag.Error(at, "Invalid depends_on reference", "References in depends_on must be to a whole object (resource, etc), not to an attribute of an object.")
	case !keyed && r.Count != nil && attribute != "":
		return diag.Error(at, "Missing resource instance key", "Because %s has \"count\" set, its attributes must be accessed on specific instances.\n\nFor example, to correlate with indices of a referring resource, use:\n    %s[count.index]", a, a)
	case node == u.owner && in.self:
		u.ownName = at
		return nil
	case node == u.owner:
		return diag.Error(at, "Self-referential block", "Configuration for %s may not refer to itself.", a)
	case attribute != "" && (keyed || r.ForEach == nil):
		u.attributes = append(u.attributes, attributeUse{r, attribute, t[afterKey(t, n)].SourceRange()})
	}
	u.node(t, n, node, in)
	return nil
}

func (m *module) suggestResource(wrong addr.Resource) string {
	given := wrong.String()
	return diag.Suggest(given, func(yield func(string) bool) {
		for a := range m.Module.Resources {
			if (a.Type == wrong.Type || a.Name == wrong.Name) && !yield(a.String()) {
				return
			}
		}
	})
}

// librariesCalled returns those of the providers whose functions e calls.
func librariesCalled(e hcl.Expression, providers []string) []string {
	calls := expr.Calls(e)
	return slices.DeleteFunc(providers, func(name string) bool {
		return !slices.ContainsFunc(calls, func(call string) bool { return strings.HasPrefix(call, "provider::"+name+"::") })
	})
}
