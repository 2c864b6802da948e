//go:build unix

package server_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
)

func TestTemplatesCannotReachTerraform(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	check(t, os.Mkdir(filepath.Join(s.dir, "module"), 0o755))
	s.write("module/main.tf", `resource "terraform_data" "made" {}`)
	const (
		version  = "heat_template_version: 2021-04-16\n"
		provider = version + "providers: {terraform: }\nresources: {a: {type: terraform_data}}"
		alias    = version + "providers: {openstack.other: {config: {cloud: other}}}"
		module   = version + "resources: {a: {type: ./module}}"
		nested   = version + "resources: {a: {type: inner.yaml}}"
	)
	sv := s.serve()
	for _, template := range []string{provider, alias, module, nested} {
		body := object{"stack_name": "mixed", "template": template, "files": object{"inner.yaml": provider}}
		for _, target := range []string{"/validate", "/stacks/preview", "/stacks"} {
			contains(t, sv.expect(http.StatusBadRequest, http.MethodPost, target, body).text, "command line")
		}
	}

	// Nor does the server run what the command line has put in a store that they share.
	s.run("apply", "-stack", "made", "-project", "default", "-t", s.write("stack.yaml", module), "-auto-approve")
	path := "/stacks/made/" + sv.get("/stacks").str("stacks.0.id")
	sv.expect(http.StatusNoContent, http.MethodDelete, path, nil)
	contains(t, sv.await(path, "DELETE_FAILED").text, "command line")
	contains(t, s.run("destroy", "-stack", "made", "-auto-approve"), "1 destroyed")
}
