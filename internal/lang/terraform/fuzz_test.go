package terraform

import (
	"os"
	"path/filepath"
	"testing"

	"hearth/internal/lang/terraform/config"
)

// FuzzCompile checks that no source makes loading or compiling panic, and that every reference leads to a node.
func FuzzCompile(f *testing.F) {
	seeds, _ := filepath.Glob("../../../tools/cases/hcl/*/[12]/*.t*f*")
	for _, name := range seeds {
		source, err := os.ReadFile(name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(source, filepath.Ext(name) == ".json")
	}
	f.Fuzz(func(t *testing.T, source []byte, isJSON bool) {
		name := map[bool]string{false: "main.tf", true: "main.tf.json"}[isJSON]
		files := config.Snapshot{"./": nil, name: source, "m/": nil, "m/main.tf": []byte(`variable "v" { default = 1 }`)}
		tree, diags := config.Replay(files).Tree(".", config.Options{})
		if diags.HasErrors() {
			return
		}
		compiled, _ := Compile(tree, Options{})
		root := compiled.Program.Root
		for _, n := range root.Nodes {
			for _, ref := range n.Refs {
				if _, ok := root.Index(ref.Node); !ok {
					t.Errorf("%s refers to %s, which is no node", n.Name, ref.Node)
				}
			}
		}
	})
}
