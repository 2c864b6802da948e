//go:build cloud

package cloud_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	"hearth/internal/provider/openstack/cloud"
	"hearth/internal/scripttest"
)

// TestAdopt takes stacks over from the real Heat. Beside deploy, did, destroy and api, its scripts have:
//
//	[!] heat create|update|delete [ARGS...]  run "openstack stack" on the stack, and wait
//	heat await                               wait for a create that was started
//	signal RESOURCE JSON                     signal a resource in Heat, once it can be
//	heat-outputs, our-outputs                print each engine's outputs, in one form
//	contents                                 print all the project's objects
//	retire                                   retire the stack, which must leave no stack in Heat
//
// Those that boot servers run only if HEARTH_CLOUD_ADOPT is above 1.
func TestAdopt(t *testing.T) {
	t.Parallel()
	runAdoptions(t, "testdata/adopt/*.txtar")
	if count(t, "HEARTH_CLOUD_ADOPT", 1) > 1 {
		runAdoptions(t, "testdata/adopt/servers/*.txtar")
	}
}

func runAdoptions(t *testing.T, glob string) {
	inProject := func(ts *testscript.TestScript) *workspace { return &workspace{project: projectOf(ts)} }
	show := func(get func(*testscript.TestScript) (any, error)) func(*testscript.TestScript, bool, []string) {
		return func(ts *testscript.TestScript, _ bool, _ []string) {
			v, err := get(ts)
			ts.Check(err)
			encoder := json.NewEncoder(ts.Stdout())
			encoder.SetIndent("", " ")
			ts.Check(encoder.Encode(v))
		}
	}
	scripttest.Run(t, glob, scripttest.Options{
		Cloud: true,
		Setup: func(env *testscript.Env) error {
			err := setUp(t)(env)
			if err == nil {
				env.Defer(func() { _ = (&workspace{project: env.Values[projectKey{}].(*project)}).heatDelete() })
			}
			return err
		},
		Commands: map[string]func(*testscript.TestScript, bool, []string){
			"deploy": deploy, "did": did, "destroy": destroy, "api": api,
			"heat": func(ts *testscript.TestScript, neg bool, args []string) {
				switch args[0] {
				case "delete":
					ts.Check(inProject(ts).heatDelete())
					return
				case "await":
					args[0] = "create"
				default:
					ts.Check(ts.Exec("openstack", slices.Concat([]string{"stack", args[0], "test"}, args[1:])...))
				}
				if _, err := inProject(ts).heatAwait(strings.ToUpper(args[0]) + "_COMPLETE"); (err != nil) != neg {
					ts.Fatalf("the error is %v", err)
				}
			},
			"signal": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(inProject(ts).heatSignal(args[0], args[1]))
			},
			"heat-outputs": show(func(ts *testscript.TestScript) (any, error) { return inProject(ts).heatOutputs() }),
			"our-outputs": show(func(ts *testscript.TestScript) (any, error) {
				hearth(ts, "output", "-json", "-stack", "test")
				return outputValues(ts.ReadFile("stdout"))
			}),
			"contents": show(func(ts *testscript.TestScript) (any, error) { return inProject(ts).objects() }),
			"retire": func(ts *testscript.TestScript, _ bool, _ []string) {
				hearth(ts, "retire", "test", "-auto-approve")
				ts.Check(inProject(ts).checkHeatEmpty())
			},
		},
	})
}

func (w *workspace) heatOutputs() (doc, error) {
	reply, err := call(w.client, orchestration, http.MethodGet, "stacks/test", nil)
	outputs := doc{}
	for _, output := range reply.Doc("stack").Docs("outputs") {
		outputs[output.Text("output_key")] = output["output_value"]
	}
	return outputs, err
}

func (w *workspace) heatSignal(resource, body string) error {
	return cloud.Poll(context.Background(), heatPatience, func() (bool, error) {
		stack, err := call(w.client, orchestration, http.MethodGet, "stacks/test?resolve_outputs=false", nil)
		if err != nil {
			return true, err
		}
		path := cloud.Path("stacks/test", stack.Doc("stack").ID(), "resources", resource)
		reply, err := call(w.client, orchestration, http.MethodGet, path, nil)
		r := reply.Doc("resource")
		if err != nil || r.Text("physical_resource_id") == "" {
			return false, cloud.IgnoreGone(err)
		}
		// A deployment has its ID before its record, and a handle before it is complete.
		if r.Text("resource_status") != "CREATE_COMPLETE" {
			if _, err := call(w.client, orchestration, http.MethodGet, "software_deployments/"+r.Text("physical_resource_id"), nil); err != nil {
				return false, cloud.IgnoreGone(err)
			}
		}
		_, err = call(w.client, orchestration, http.MethodPost, path+"/signal", json.RawMessage(body))
		return true, err
	})
}

func outputValues(printed string) (doc, error) {
	outputs := doc{}
	err := json.Unmarshal([]byte(printed), &outputs)
	for key := range outputs {
		outputs[key] = outputs.Doc(key)["value"]
	}
	return outputs, err
}

// objects has all that the cloud says of the project's objects, with their revisions and times of change.
func (w *workspace) objects() (any, error) {
	all, err := w.contents()
	objects := doc{}
	for key, docs := range all {
		objects[key] = docs
	}
	return unordered(objects), err
}

func (w *workspace) checkHeatEmpty() error {
	reply, err := call(w.client, orchestration, http.MethodGet, "stacks?show_nested=true", nil)
	for _, stack := range reply.Docs("stacks") {
		if stack["stack_status"] != "DELETE_COMPLETE" { // which is listed for a moment
			err = errors.Join(err, fmt.Errorf("the stack %s is left in Heat, %s", stack["stack_name"], stack["stack_status"]))
		}
	}
	return err
}

// TestAdoptCorpus takes real templates the whole way from Heat. HEARTH_CLOUD_ADOPT says how many of the five.
func TestAdoptCorpus(t *testing.T) {
	t.Parallel()
	// The last parameter of each is for the update.
	cases := [][]string{
		{"syseleven_heat-examples/shared-volume/persistent_volume.yaml", "volume_size=1", "volume_name=renamed"},
		{"miguelgrinberg_heat-tutorial/lib/private_network.yaml", "dns=192.0.2.53"},
		{"NeCTAR-RC_heat-templates/cinder_volume.yaml", "availability_zone=nova", "volume_size=2"},
		{"openstack_rally-openstack/rally-jobs/extra/resource_group_with_outputs.yaml.template", "attr_wait_secs=0", "attr_wait_secs=0.1"},
		{"openstack_rally-openstack/samples/tasks/scenarios/heat/templates/server-with-ports.yaml.template", "image=dummy", "flavor=m1.small"},
	}
	for _, c := range cases[:min(count(t, "HEARTH_CLOUD_ADOPT", 1), len(cases))] {
		t.Run(filepath.Base(c[0]), func(t *testing.T) {
			t.Parallel()
			newWorkspace(t).leaveHeat(filepath.Join(os.Getenv("HEARTH_CORPUS"), c[0]), c[1:len(c)-1], c[len(c)-1])
		})
	}
}

func (w *workspace) leaveHeat(template string, parameters []string, update string) {
	t := w.t
	t.Cleanup(func() { check(t, cloud.IgnoreGone(w.heatDelete())) })
	_, err := w.heatCreate(template, parameters...)
	check(t, err)
	before, err := w.objects()
	check(t, err)

	adopt := w.command(nil)
	adopt.Args = []string{adopt.Path, "adopt", "test"}
	if out, err := adopt.CombinedOutput(); err != nil || strings.Contains(string(out), "Outputs differ") {
		t.Fatalf("hearth adopt: %v\n%s", err, out)
	}
	if out, err := w.run(nil, "destroy", "-auto-approve"); err == nil || !strings.Contains(out, "Heat still holds") {
		t.Fatalf("destroy was not refused:\n%s", out)
	}
	w.must(nil, "retire", "-auto-approve")
	check(t, w.checkHeatEmpty())
	after, err := w.objects()
	if check(t, err); !cmp.Equal(before, after) {
		t.Fatalf("the cloud changed:\n%s", cmp.Diff(before, after))
	}

	inputs := []string{"-t", template}
	for _, p := range parameters {
		inputs = append(inputs, "-P", p)
	}
	w.must(nil, append([]string{"plan", "-detailed-exitcode"}, inputs...)...)
	out := w.must(nil, append([]string{"apply", "-auto-approve", "-verify"}, append(inputs, "-P", update)...)...)
	if !regexp.MustCompile(` 0 added, [1-9]\d* changed, 0 destroyed`).MatchString(out) {
		t.Fatalf("nothing was updated in place:\n%s", out)
	}
	w.must(nil, "destroy", "-auto-approve")
	check(t, w.checkEmpty())
}
