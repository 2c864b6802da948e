// Package coerce converts values as cty's convert does, but in linear time.
//
// To make a collection of a tuple or an object, cty compares the type of every
// element with that of every other. Here that is left for elements that differ.
package coerce

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// few is a number of elements for which cty's own way costs nothing to speak of.
const few = 32

// To converts v to a type constraint.
func To(v cty.Value, want cty.Type) (cty.Value, error) {
	if want == cty.DynamicPseudoType || want.IsPrimitiveType() || !v.IsKnown() || v.IsNull() {
		return convert.Convert(v, want)
	}
	bare, marks := v.Unmark()
	have := v.Type()
	switch {
	case have.IsObjectType() && want.IsObjectType():
		v = withLargeAttributes(bare, want).WithMarks(marks)
	case have.IsTupleType() && (want.IsListType() || want.IsSetType()), have.IsObjectType() && want.IsMapType():
		if collection, ok := uniform(bare, want); ok {
			return collection.WithMarks(marks), nil
		}
	}
	return convert.Convert(v, want)
}

// Collection makes a list or a map of a large tuple or object whose elements have
// one type. It returns any other value as it is.
func Collection(v cty.Value) cty.Value {
	if !v.IsKnown() || v.IsNull() {
		return v
	}
	want := cty.List(cty.DynamicPseudoType)
	if v.Type().IsObjectType() {
		want = cty.Map(cty.DynamicPseudoType)
	}
	bare, marks := v.Unmark()
	collection, _ := uniform(bare, want)
	return collection.WithMarks(marks)
}

// withLargeAttributes converts ahead of time the attributes that have many elements.
func withLargeAttributes(object cty.Value, want cty.Type) cty.Value {
	var attrs map[string]cty.Value
	for name, have := range object.Type().AttributeTypes() {
		if !want.HasAttribute(name) || !isLarge(have) {
			continue
		}
		if converted, err := To(object.GetAttr(name), want.AttributeType(name)); err == nil {
			if attrs == nil {
				attrs = object.AsValueMap()
			}
			attrs[name] = converted
		}
	}
	if attrs == nil {
		return object
	}
	return cty.ObjectVal(attrs)
}

func isLarge(t cty.Type) bool {
	return t.IsTupleType() && t.Length() > few || t.IsObjectType() && len(t.AttributeTypes()) > few
}

// uniform makes the collection if there are many elements, and they all convert to one definite type.
func uniform(v cty.Value, want cty.Type) (cty.Value, bool) {
	if !isLarge(v.Type()) {
		return v, false
	}
	elements, byKey := make([]cty.Value, 0, v.LengthInt()), map[string]cty.Value{}
	for key, element := range v.Elements() {
		element, err := To(element, want.ElementType())
		if err != nil || element.Type().HasDynamicTypes() || len(elements) > 0 && !element.Type().Equals(elements[0].Type()) {
			return v, false
		}
		if elements = append(elements, element); want.IsMapType() {
			byKey[key.AsString()] = element
		}
	}
	switch {
	case want.IsMapType():
		return cty.MapVal(byKey), true
	case want.IsSetType():
		return cty.SetVal(elements), true
	default:
		return cty.ListVal(elements), true
	}
}
