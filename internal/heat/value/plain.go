package value

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// From converts a plain Go value, which may hold Values. A Go map's keys are
// sorted. It panics on what encoding/json cannot write, such as a function.
func From(plain any) Value {
	switch x := plain.(type) {
	case nil:
		return Value{}
	case Value:
		return x
	case bool:
		return Bool(x)
	case int:
		return Int(x)
	case int64:
		return Int(x)
	case float64:
		return Float(x)
	case string:
		return String(x)
	case []string:
		return Strings(x)
	case []Value:
		return List(x...)
	case []any:
		items := make([]Value, len(x))
		for i, item := range x {
			items[i] = From(item)
		}
		return List(items...)
	case map[string]any:
		return fromMap(x)
	case map[string]Value:
		return fromMap(x)
	}
	var v Value
	data, err := json.Marshal(plain)
	if err == nil {
		err = v.UnmarshalJSON(data)
	}
	if err != nil {
		panic(fmt.Sprintf("value.From(%T): %v", plain, err))
	}
	return v
}

func fromMap[T any](m map[string]T) Value {
	b := NewBuilder(len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		b.Set(key, From(m[key]))
	}
	return b.Map()
}

// Go returns v as nil, bool, int64, *big.Int, float64, string, []any or
// map[string]any. Order and sensitivity are lost, and an unknown becomes nil.
func (v Value) Go() any {
	switch v.kind {
	case KindBool:
		return v.AsBool()
	case KindInt:
		if v.text != "" {
			return v.AsBigInt()
		}
		return v.AsInt()
	case KindFloat:
		return v.AsFloat()
	case KindString:
		return v.text
	case KindList:
		items := make([]any, v.Len())
		for i, item := range v.Items() {
			items[i] = item.Go()
		}
		return items
	case KindMap:
		m := make(map[string]any, v.Len())
		for key, item := range v.Entries() {
			m[key] = item.Go()
		}
		return m
	default:
		return nil
	}
}
