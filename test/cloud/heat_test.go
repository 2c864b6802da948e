//go:build cloud && soak

package cloud_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"hearth/internal/provider/openstack/cloud"
	"hearth/internal/provider/openstack/driver"
)

const (
	orchestration cloud.Service = "orchestration"
	heatPatience                = 10 * time.Minute
)

var fileReference = regexp.MustCompile(`get_file"?:\s*["']?([^\s"'}]+)|type"?:\s*["']?(\S+\.(?:yaml|template))\b`)

// gather reads a file and those that it refers to, under the names that Heat will look for.
func gather(files map[string]string, name, path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	files[name] = string(text)
	for _, match := range fileReference.FindAllStringSubmatch(files[name], -1) {
		if name := match[1] + match[2]; files[name] == "" {
			// The match may be in a comment. If not, Heat will say what is missing.
			_ = gather(files, name, filepath.Join(filepath.Dir(path), name))
		}
	}
	return nil
}

// heatCreate deploys the stack "test" with the real Heat, and returns it.
func (w *workspace) heatCreate(template string, parameters ...string) (doc, error) {
	files, given := map[string]string{}, doc{}
	if err := gather(files, filepath.Base(template), template); err != nil {
		return nil, err
	}
	for _, p := range parameters {
		name, text, _ := strings.Cut(p, "=")
		given[name] = text
	}
	request := doc{"stack_name": "test", "template": files[filepath.Base(template)], "files": files, "parameters": given}
	if _, err := call(w.client, orchestration, http.MethodPost, "stacks", request); err != nil {
		return nil, err
	}
	return w.heatAwait("CREATE_COMPLETE")
}

func (w *workspace) heatAwait(want string) (stack doc, err error) {
	err = cloud.Poll(context.Background(), heatPatience, func() (bool, error) {
		reply, err := call(w.client, orchestration, http.MethodGet, "stacks", nil)
		if stack = nil; len(reply.Docs("stacks")) > 0 {
			stack = reply.Docs("stacks")[0]
		}
		return !strings.HasSuffix(stack.Text("stack_status"), "_IN_PROGRESS"), err
	})
	if err == nil && stack.Text("stack_status") != want {
		err = fmt.Errorf("%s", stack.Text("stack_status_reason"))
	}
	return stack, err
}

func (w *workspace) heatDelete() error {
	reply, err := call(w.client, orchestration, http.MethodGet, "stacks", nil)
	for _, stack := range reply.Docs("stacks") {
		if _, err = call(w.client, orchestration, http.MethodDelete, "stacks/test/"+stack.ID(), nil); err == nil {
			// The status changes a moment after the answer.
			err = cloud.Poll(context.Background(), heatPatience, func() (bool, error) {
				left, err := w.heatAwait("")
				if left.Text("stack_status") == "DELETE_FAILED" {
					return true, err
				}
				return err == nil, nil
			})
		}
	}
	return err
}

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

// unordered sorts the lists of objects in v, which the cloud gives in the order of their IDs.
func unordered(v any) any {
	for key, member := range cloud.AsDoc(v) {
		// Heat leaves out an attribute that the cloud does not show, where Hearth gives null.
		if cloud.AsDoc(v)[key] = unordered(member); member == nil {
			delete(cloud.AsDoc(v), key)
		}
	}
	if items := cloud.AsList(v); len(items) > 0 && cloud.AsDoc(items[0]) != nil {
		for i, item := range items {
			items[i] = unordered(item)
		}
		slices.SortFunc(items, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	}
	return v
}
