package heat_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"
)

const header = "heat_template_version: rocky\n"

func lines(n int, line func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

func holding(expression string) string {
	return header + "resources:\n  r: {type: OS::Heat::Value, properties: {value: " + expression + "}}\n"
}

// TestRefusals checks that input past a limit, or in an ambiguous form, gets a message that names the cause.
func TestRefusals(t *testing.T) {
	t.Parallel()
	thousand := "[" + strings.Repeat("a,", 1000) + "]"
	grow := func(inner string) string {
		return "{str_replace: {template: " + strings.Repeat("x", 1000) + ", params: {x: " + inner + "}}}"
	}
	group := func(count, member string) string {
		return "{type: OS::Heat::ResourceGroup, properties: {count: " + count + ", resource_def: " + member + "}}"
	}
	const growing, grown = "parameters: {p: {type: string, default: a}}\n", "properties: {p: {list_join: ['', [a, {get_param: p}]]}}"
	tests := map[string]struct{ template, want string }{
		"size":    {header + "description: " + strings.Repeat("x", 17<<20), "limit of 16 MB"},
		"nesting": {holding(strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000)), "nested 200 deep"},
		"json":    {`{"heat_template_version": "rocky", "description": ` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + "}", "nested 200 deep"},
		"aliases": {header + "description:\n- &a0 x\n" + lines(40, func(i int) string { return fmt.Sprintf("- &a%d [*a%d, *a%[2]d]", i+1, i) }), "Aliases may add"},
		"loop":    {header + "description: &a [*a]", "inside the value that it names"},
		"self":    {header + "resources: {r: {type: self.yaml}}", "includes itself"},
		"deep":    {header + growing + "resources: {r: {type: deep.yaml, " + grown + "}}", "nested 32 deep"},
		"fan":     {header + growing + "resources:\n" + lines(300, func(i int) string { return fmt.Sprintf("  r%d: {type: fan.yaml, %s}", i, grown) }), "110000 resources"},
		"count":   {header + "resources:\n  g: " + group("99999999999999999999", "{type: OS::Heat::None}"), "1000000 resources"},
		"groups":  {header + "resources:\n  g: " + group("2000", group("2000", "{type: OS::Heat::None}")), "1000000 resources"},
		"repeat":  {holding("{repeat: {template: x, for_each: {a: " + thousand + ", b: " + thousand + "}}}"), "100000 items"},
		"replace": {holding(grow(grow(grow(grow("x"))))), "32 MB"},
		"tab":     {header + "resources:\n\tr: {}", "indented with a tab"},
		"nbsp":    {header + "description:\u00a0a\nresources: {}", "no-break space"},
		"far":     {"heat_template_version:\u00a0rocky\n\n# note\ndescription: >\n  a", "no-break space"},
		"indent":  {header + "resources:\n\u00a0\u00a0r: {}", "no-break space"},
		"latin":   {header + "description: caf\xe9", "not UTF-8"},
		"two":     {header + "---\n" + header, "second document"},
		"tag":     {holding("!Ref a"), "does not read this tag"},
		"jinja":   {holding("{{ name }}"), "put it in quotes"},
		"flow":    {"{heat_template_version: rocky}", "read as JSON"},
		"empty":   {"", "with a version"},
		"version": {"heat_template_version: 2019-01-01", "must be one of 2013-05-23"},
	}
	dir := t.TempDir()
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			write(t, filepath.Join(dir, name+".yaml"), test.template)
			if v := validate(t, dir, name+".yaml")[0]; v.Valid || !strings.Contains(fmt.Sprint(v.Diagnostics), test.want) {
				t.Errorf("want an error with %q, got %.600v", test.want, fmt.Sprint(v))
			}
		})
	}
}

// TestFilesAsSaved checks that the way an editor saves a file does not change its meaning.
func TestFilesAsSaved(t *testing.T) {
	t.Parallel()
	const template = header + "parameters:\n  p: {type: string}\nconditions:\nresources:\noutputs:\n  o:\n    value:\n    - {get_param: p}\n    - |\n      été\n    - end\n"
	const environment = "parameter_defaults:\nresource_registry:\nparameters:\n  p: café\n"
	forms := map[string]func(string) string{
		"clean": strings.Clone,
		"bom":   func(s string) string { return "\ufeff" + s },
		"crlf":  func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"utf16": func(s string) string {
			var data []byte
			for _, unit := range utf16.Encode([]rune("\ufeff" + s)) {
				data = append(data, byte(unit), byte(unit>>8))
			}
			return string(data)
		},
	}
	for name, save := range forms {
		dir := t.TempDir()
		write(t, filepath.Join(dir, "t.yaml"), save(template))
		write(t, filepath.Join(dir, "e.yaml"), save(environment))
		got := create(t, dir, "t.yaml", "-e", "e.yaml")
		if text := strings.Join(got.Outputs["o"].AsStrings(), "|"); text != "café|été\n|end" {
			t.Errorf("%s: got %q %s", name, text, got.Error)
		}
		if found := validate(t, dir, "."); len(found) != 1 {
			t.Errorf("%s: the folder has one template, and these were found: %v", name, found)
		}
	}
}

// TestRemoteFiles checks that a template from a server finds its neighbours there, and cannot read local files.
func TestRemoteFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "child.yaml"), header+"outputs: {o: {value: {get_file: text}}}")
	write(t, filepath.Join(dir, "text"), "served")
	write(t, filepath.Join(dir, "local.yaml"), holding("{get_file: 'file://"+filepath.ToSlash(filepath.Join(dir, "text"))+"'}"))
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer server.Close()

	work := t.TempDir()
	write(t, filepath.Join(work, "t.yaml"), header+"resources: {c: {type: '"+server.URL+"/child.yaml'}}\noutputs: {o: {value: {get_attr: [c, o]}}}")
	if got := create(t, work, "t.yaml"); got.Outputs["o"].AsString() != "served" {
		t.Errorf("got %+v", got)
	}
	for name, want := range map[string]string{"/local.yaml": "cannot name a local one", "/missing.yaml": "404"} {
		if v := validate(t, work, server.URL+name)[0]; v.Valid || !strings.Contains(fmt.Sprint(v.Diagnostics), want) {
			t.Errorf("%s: got %+v", name, v)
		}
	}
}
