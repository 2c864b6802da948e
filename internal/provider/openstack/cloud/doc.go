package cloud

import (
	"encoding/json"
	"fmt"
	"strconv"
)

// Doc is a JSON object, going to a cloud or coming from it. Its readers give
// the zero value for what is missing or of another type, also on a nil Doc.
type Doc map[string]any

// AsDoc returns v if it is an object.
func AsDoc(v any) Doc {
	if d, ok := v.(Doc); ok {
		return d
	}
	m, _ := v.(map[string]any)
	return m
}

// AsList returns the items of v if it is a list.
func AsList(v any) []any {
	switch items := v.(type) {
	case []string:
		return anyList(items)
	case []Doc:
		return anyList(items)
	}
	items, _ := v.([]any)
	return items
}

func anyList[T any](items []T) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = item
	}
	return list
}

// Text spells a string, a number or a boolean, and gives "" for anything else.
func Text(v any) string {
	switch v.(type) {
	case string, json.Number, int, int64, float64, bool:
		return fmt.Sprint(v)
	}
	return ""
}

// Text returns a scalar member as text.
func (d Doc) Text(key string) string { return Text(d[key]) }

// ID returns the member that most services identify objects by.
func (d Doc) ID() string { return d.Text("id") }

// Int returns a member that is a whole number, or spells one.
func (d Doc) Int(key string) int {
	n, _ := strconv.Atoi(d.Text(key))
	return n
}

// Bool reports whether a member is true.
func (d Doc) Bool(key string) bool { return d[key] == true }

// Has reports whether a member is there and not null.
func (d Doc) Has(key string) bool { return d[key] != nil }

// Doc returns a member that is an object.
func (d Doc) Doc(key string) Doc { return AsDoc(d[key]) }

// List returns a member that is a list.
func (d Doc) List(key string) []any { return AsList(d[key]) }

// Docs returns a member that is a list of objects.
func (d Doc) Docs(key string) []Doc { return each(d.List(key), AsDoc) }

// Texts returns a member that is a list of scalars. It is never nil.
func (d Doc) Texts(key string) []string { return each(d.List(key), Text) }

// Pluck returns one member of each object, as text.
func Pluck(docs []Doc, key string) []string {
	return each(docs, func(d Doc) string { return d.Text(key) })
}

func each[T, U any](items []T, convert func(T) U) []U {
	list := make([]U, len(items))
	for i, item := range items {
		list[i] = convert(item)
	}
	return list
}
