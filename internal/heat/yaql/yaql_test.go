package yaql_test

import (
	"os"
	"strings"
	"testing"

	"hearth/internal/heat/value"
	"hearth/internal/heat/yaql"
)

func read(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func sampleData(t testing.TB) value.Value {
	t.Helper()
	data, err := value.ParseJSON(read(t, "data.json"))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func evaluate(expression string, data value.Value) (value.Value, error) {
	x, err := yaql.Parse(expression)
	if err != nil {
		return value.Null(), err
	}
	return x.Evaluate(data)
}

// compare checks lines in the format of cases.tsv.
func compare(t *testing.T, cases string) {
	t.Helper()
	data := sampleData(t)
	for line := range strings.Lines(cases) {
		expression, want, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		v, err := evaluate(expression, data)
		got := v.JSON()
		if _, syntax := yaql.Parse(expression); syntax != nil {
			got = "syntax error"
		} else if err != nil {
			got = "error"
		}
		if got != want {
			t.Errorf("%s\n got %s (%v)\nwant %s", expression, got, err, want)
		}
	}
}

func TestCases(t *testing.T) { compare(t, read(t, "cases.tsv")) }

func TestUnknownAndSensitive(t *testing.T) {
	data := value.From(map[string]any{"later": value.Unknown(), "secret": value.String("hunter2").Sensitive(), "plain": 1})
	for expression, want := range map[string]string{
		"$.data.plain + 1":                      "2",
		"$.data.keys().len()":                   "3",
		"$.data.later.len() > 0":                "(known after apply)",
		"false and $.data.later":                "false",
		"$.data.secret.toUpper()":               "(sensitive value)",
		"switch($.data.secret = a => 1)":        "(sensitive value)",
		"$.data.delete(plain)":                  `{"later": (known after apply), "secret": (sensitive value)}`,
		"[1].groupBy($, $, $.len() + $missing)": "error",
	} {
		v, err := evaluate(expression, data)
		got := v.String()
		if !v.IsKnown() {
			got = v.Repr()
		} else if err != nil {
			got = "error"
		}
		if got != want {
			t.Errorf("%s = %s (%v), want %s", expression, got, err, want)
		}
	}
	for _, expression := range []string{"{}[$.data.secret]", "regex($.data.secret + '(')", "1.assert(false, $.data.secret)"} {
		if _, err := evaluate(expression, data); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: error is %v", expression, err)
		}
	}
}

func TestLimits(t *testing.T) {
	for expression, want := range map[string]string{
		"sequence().len()": "200 items",
		"range(200).select(range(200).select(range(200)))":                     "steps",
		"'ab' * 999999999999":                                                  "steps",
		"[1] * 999999999":                                                      "steps",
		"range(99).aggregate($1 + $1, a)":                                      "steps",
		"range(99).aggregate([$1, $1], 1)":                                     "steps",
		"range(99).aggregate(range(99).aggregate([$1], $1), 1)":                "deep",
		"range(99).aggregate(range(99).aggregate($1.zip([1]), $1), [1]).len()": "deep",
		"def(f, f($)) -> f(1)":                                                 "deep",
		"pow(10, 99999999)":                                                    "too large",
		"(a * 50 + b) =~ '^(a|aa|a?)+\\\\1$'":                                  "too long",
		strings.Repeat("(", 5000):                                              "deep",
		"1" + strings.Repeat("+1", 5000):                                       "deep",
	} {
		if _, err := evaluate(expression, value.Null()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: error is %v, want one about %q", expression, err, want)
		}
	}
}

func FuzzEvaluate(f *testing.F) {
	for line := range strings.Lines(read(f, "cases.tsv")) {
		expression, _, _ := strings.Cut(line, "\t")
		f.Add(expression)
	}
	data := sampleData(f)
	f.Fuzz(func(t *testing.T, expression string) {
		if v, err := evaluate(expression, data); err == nil && (!v.IsWhollyKnown() || v.HasSensitive()) {
			t.Errorf("plain data gave %s", v)
		}
	})
}
