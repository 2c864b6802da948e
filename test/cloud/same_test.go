//go:build cloud && soak

package cloud_test

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hearth/internal/provider/openstack/driver"
)

// One template gives the same objects and attributes with Heat and with Hearth.
func TestSameAsHeat(t *testing.T) {
	t.Parallel()
	const template = "testdata/common.yaml"
	theirs, ours := newWorkspace(t), newWorkspace(t)
	t.Cleanup(func() { check(t, theirs.heatDelete()) })
	created := make(chan error)
	var stack doc
	go func() {
		var err error
		stack, err = theirs.heatCreate(template)
		created <- err
	}()
	out, err := ours.run(nil, "apply", "-auto-approve", "-t", template)
	if check(t, <-created); err != nil {
		t.Fatal(out)
	}

	reply, err := call(theirs.client, orchestration, http.MethodGet, "stacks/test/"+stack.ID(), nil)
	check(t, err)
	want, got := doc{}, doc{}
	for _, output := range reply.Doc("stack").Docs("outputs") {
		want[output.Text("output_key")] = output["output_value"]
	}
	check(t, json.Unmarshal([]byte(ours.must(nil, "output", "-json")), &got))
	for key := range got {
		got[key] = got.Doc(key)["value"]
	}
	if diff := cmp.Diff(theirs.portrait(want), ours.portrait(got)); diff != "" {
		t.Errorf("-Heat +Hearth:\n%s", diff)
	}
	ours.must(nil, "destroy", "-auto-approve")
	check(t, ours.checkEmpty())
}

// accidents are what differs between any two deployments: IDs, times, and what the cloud picks.
var accidents = regexp.MustCompile(strings.Join([]string{
	`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`, `\b[0-9a-f]{32,56}\b`, `\d{4}-\d\d-\d\dT[\d:.]+Z?`,
	`-[a-z2-7]{12}\b`, `fa:16:3e(:[0-9a-f]{2}){3}`, `198\.1[89]\.\d+\.\d+`, `"revision_number":\d+`, `"standard_attr_id":\d+`, `"r-[a-z0-9]{8}"`, `"id":\d+`,
}, "|"))

// portrait describes the project's objects and the stack's outputs, without accidents.
// The ID of a named object becomes its name, so that references are compared too.
func (w *workspace) portrait(outputs doc) any {
	all, err := w.contents()
	check(w.t, err)
	var names []string
	for key, docs := range all {
		for _, d := range docs {
			if d.ID() != "" && d.Text("name") != "" {
				names = append(names, d.ID(), "<"+key+" "+d.Text("name")+">")
			}
			if key == "servers" && d.Text("description") == driver.InDescription.Of(d) {
				delete(d, "description")
			}
		}
	}
	objects := doc{"outputs": outputs}
	for key, docs := range all {
		objects[key] = driver.Unmarked(docs)
	}
	text, err := json.Marshal(objects)
	check(w.t, err)
	plain := accidents.ReplaceAllStringFunc(strings.NewReplacer(names...).Replace(string(text)), func(accident string) string {
		if key, _, isMember := strings.Cut(accident, `":`); isMember {
			return key + `":0`
		} else if accident[0] == '"' {
			return `"*"`
		}
		return "*"
	})
	var v any
	check(w.t, json.Unmarshal([]byte(plain), &v))
	return unordered(v)
}
