package shape

import (
	"github.com/zclconf/go-cty/cty"

	"hearth/internal/provider"
)

// DropWriteOnly returns v with every write-only attribute null.
func DropWriteOnly(b *provider.Block, v cty.Value) cty.Value {
	if !present(v) || v.LengthInt() == 0 {
		return v
	}
	values := v.AsValueMap()
	descend := func(name string, n *provider.Nested) {
		values[name] = rebuild(n, values[name], func(_, object cty.Value) cty.Value { return DropWriteOnly(n.Block, object) })
	}
	for name, a := range b.Attributes {
		if a.WriteOnly {
			values[name] = cty.NullVal(a.Type)
		} else if a.Nested != nil {
			descend(name, a.Nested)
		}
	}
	for name, n := range b.Blocks {
		descend(name, n)
	}
	return cty.ObjectVal(values)
}

// FillBlocks returns v with absent blocks spelt as a configuration spells them:
// as empty collections, where SDKv2 and older states may have nulls.
func FillBlocks(b *provider.Block, v cty.Value) cty.Value {
	if !lacksBlocks(b, v) {
		return v
	}
	values := v.AsValueMap()
	for name, n := range b.Blocks {
		if empty, ok := emptyBlocks(n, values[name]); ok {
			values[name] = empty
			continue
		}
		values[name] = rebuild(n, values[name], func(_, object cty.Value) cty.Value { return FillBlocks(n.Block, object) })
	}
	return cty.ObjectVal(values)
}

func lacksBlocks(b *provider.Block, v cty.Value) bool {
	if !present(v) {
		return false
	}
	for name, n := range b.Blocks {
		inner := v.GetAttr(name)
		if _, ok := emptyBlocks(n, inner); ok {
			return true
		}
		if len(n.Block.Blocks) > 0 && anyObject(n, inner, func(object cty.Value) bool { return lacksBlocks(n.Block, object) }) {
			return true
		}
	}
	return false
}

// emptyBlocks returns what v should be, if it is a null list or set of blocks.
func emptyBlocks(n *provider.Nested, v cty.Value) (cty.Value, bool) {
	switch {
	case v.IsNull() && v.Type().IsListType():
		return cty.ListValEmpty(n.Block.Type()), true
	case v.IsNull() && v.Type().IsSetType():
		return cty.SetValEmpty(n.Block.Type()), true
	default:
		return cty.NilVal, false
	}
}
