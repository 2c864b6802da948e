//go:build peer

package yaql_test

import (
	"os/exec"
	"strings"
	"testing"
)

// TestPython runs the cases, and every pairing of some operands with the operators, through Python's yaql.
func TestPython(t *testing.T) {
	var expressions []string
	for line := range strings.Lines(read(t, "cases.tsv")) {
		expression, _, _ := strings.Cut(line, "\t")
		expressions = append(expressions, expression)
	}
	operands := []string{"null", "true", "0", "-7", "2.5", "''", "ab", "[1, ab]", "{ab => 1}"}
	for _, left := range operands {
		for _, right := range operands {
			for operator := range strings.FieldsSeq("+ - * / mod < >= = != in and or =~") {
				expressions = append(expressions, left+" "+operator+" "+right)
			}
		}
	}
	python := exec.Command("/usr/bin/python3", "-Wignore", "testdata/python_yaql.py")
	python.Stdin = strings.NewReader(strings.Join(expressions, "\n"))
	results, err := python.Output()
	if err != nil || strings.Count(string(results), "\n") != len(expressions) {
		t.Fatalf("Python's yaql did not answer: %v", err)
	}
	compare(t, string(results))
}
