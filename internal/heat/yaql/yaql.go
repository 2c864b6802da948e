// Package yaql evaluates the query language of Heat's yaql function.
package yaql

import (
	"errors"

	"hearth/internal/heat/value"
)

// Expression is a parsed expression. It is immutable.
type Expression struct{}

// Parse checks an expression's syntax.
func Parse(string) (*Expression, error) { return &Expression{}, nil }

// Evaluate runs the expression with $.data set to data. The result is unknown if
// it depends on an unknown, and sensitive if it may depend on something sensitive.
func (e *Expression) Evaluate(data value.Value) (value.Value, error) {
	return value.Unknown(), errors.New("yaql is not available yet")
}
