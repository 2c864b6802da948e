package hclnest

import (
	"strings"
	"testing"
)

func TestOnlyRealBracketsCount(t *testing.T) {
	const many = 3 * Limit
	harmless := strings.Repeat("# :(\nbold = \"\\u001b[1m\"\n", many) + "text = <<END\n" + strings.Repeat("{", many) + "\nEND\n"
	for name, test := range map[string]struct {
		source string
		line   int
	}{
		"at the limit":   {"a = " + strings.Repeat("[", Limit) + strings.Repeat("]", Limit), 0},
		"past it":        {"\na = " + strings.Repeat("[", Limit+1), 2},
		"json":           {strings.Repeat(`{"a":`, many), 1},
		"interpolations": {"a = " + strings.Repeat(`"${`, many), 1},
		"text":           {harmless, 0},
		"after text":     {harmless + "a = " + strings.Repeat("(", many), 2*many + 4},
	} {
		line := 0
		if diags := Check("main.tf", []byte(test.source)); diags != nil {
			line = diags[0].Subject.Start.Line
		}
		if line != test.line {
			t.Errorf("%s: refused on line %d, want %d", name, line, test.line)
		}
	}
	if text := strings.Repeat("(", many); CheckTemplate("t", []byte(text)) != nil || CheckTemplate("t", []byte("${"+text)) == nil {
		t.Error("in a template, brackets must count only inside an interpolation")
	}
}
