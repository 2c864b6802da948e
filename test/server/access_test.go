//go:build unix

package server_test

import (
	"fmt"
	"maps"
	. "net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"hearth/internal/server/api"
)

const owner, reader, stranger = "ann:ours:member", "bob:ours:reader", "eve:theirs:admin"

func TestEveryRouteIsGuarded(t *testing.T) {
	t.Parallel()
	sv := newSite(t, newSmallCloud(t).variables()...).serve("-keystone")
	c := sv.as(owner, "ours")
	path := c.create("private", simple, parameters(object{"word": "confidential"}))
	before := c.await(path, "CREATE_COMPLETE")
	id := before.str("stack.id")
	config := c.expect(StatusOK, MethodPost, "/software_configs", object{"name": "confidential"}).str("software_config.id")
	fill := strings.NewReplacer("{name}", "private", "{id}", id, "{resource}", "first", "{key}", "echo", "{config}", config,
		"{event}", c.get(path+"/resources/first/events").str("events.0.id"))

	for _, route := range api.Routes() {
		target := regexp.MustCompile(`\{\w+\}`).ReplaceAllString(fill.Replace(route.Path), "x")
		body := object{"check": nil}
		for _, token := range []string{"", "wrong", sharedToken} {
			eventually(t, func() string { // wrong tokens have a rate of their own
				if r, _ := sv.as(token, "ours").try(route.Method, target, body); r.status != StatusUnauthorized {
					return route.Method + " " + target + " with no valid token: " + r.text
				}
				return ""
			})
		}
		sv.as(stranger, "ours").expect(StatusForbidden, route.Method, target, body)
		sv.as(stranger, "default").expect(StatusForbidden, route.Method, target, body)
		if route.Writes {
			sv.as(reader, "ours").expect(StatusForbidden, route.Method, target, body)
		} else if route.Method != MethodGet && !strings.Contains(route.Path, "{name}") && route.Path != "/validate" && route.Path != "/stacks/preview" {
			t.Errorf("a reader may %s %s", route.Method, route.Path)
		}
		// In the stranger's own project, our names and IDs lead nowhere.
		r, err := sv.as(stranger, "theirs").try(route.Method, target, body)
		check(t, err)
		named := strings.Contains(target, "private") || strings.Contains(target, config)
		if strings.Contains(r.text, "confidential") || named && r.status < StatusBadRequest || !named && strings.Contains(r.text, id) {
			t.Errorf("%s %s gave another project %d %s", route.Method, target, r.status, r.text)
		}
	}
	for _, target := range []string{"", "/" + id, "/" + id + "/drift"} {
		sv.as(owner, "ours").get(sv.origin + "/ui/stacks" + target)
		if r, _ := sv.as("", "").try(MethodGet, sv.origin+"/ui/stacks"+target, nil); r.status != StatusUnauthorized && r.status != StatusTooManyRequests {
			t.Errorf("the page's %q needs no token", target)
		}
		if r, _ := sv.as(stranger, "").try(MethodGet, sv.origin+"/ui/stacks"+target, nil); r.text != "[]" && r.status != StatusNotFound {
			t.Errorf("the page gave another project %s", r.text)
		}
	}
	sv.as(stranger, "theirs").expect(StatusForbidden, MethodGet, "/stacks?global_tenant=true", nil)
	equal(t, sv.as(reader, "ours").get(path).text, before.text)
	c.get("/software_configs/" + config)
}

func TestReadersSeeNoSecrets(t *testing.T) {
	t.Parallel()
	c := newSite(t, newSmallCloud(t).variables()...).serve("-keystone").as(owner, "ours")
	path := c.create("web", "heat_template_version: rocky\nresources: {r: {type: OS::Heat::RandomString}}\noutputs: {o: {value: {get_attr: [r, value]}}}", nil)
	secret := c.await(path, "CREATE_COMPLETE").str("stack.outputs.0.output_value")
	for _, part := range []string{"", "/outputs/o", "/resources/r?with_attr=value", "/resources?with_detail=true"} {
		contains(t, c.get(path+part).text, secret)
		if strings.Contains(c.as(reader, "ours").get(path+part).text, secret) {
			t.Errorf("a reader sees a secret in %q", part)
		}
	}
}

func TestWorkRunsAsTheCaller(t *testing.T) {
	t.Parallel()
	cloud := newSmallCloud(t)
	c := newSite(t, cloud.variables()...).serve("-keystone").as(owner, "ours")
	c.await(c.create("plain", simple, nil), "CREATE_COMPLETE")
	cloud.look(func() { equal(t, []int{cloud.validations, len(cloud.trusts)}, []int{1, 0}) })

	path := c.create("web", networkTemplate, nil)
	c.await(path, "CREATE_COMPLETE")
	cloud.look(func() {
		equal(t, cloud.makers["web"], []string{owner + ":trust"})
		clear(cloud.networks)
	})
	c.expect(StatusOK, MethodPost, path+"/actions", object{"check": nil})
	contains(t, c.await(path, "CHECK_FAILED").str("stack.stack_status_reason"), "net no longer exists")

	const colleague = "cy:ours:member"
	c.as(colleague, "ours").expect(StatusAccepted, MethodPatch, path, nil)
	c.await(path, "UPDATE_COMPLETE")
	cloud.look(func() { equal(t, cloud.makers["web"][1:], []string{colleague + ":trust"}) })
	awaitTrusts := func(want ...string) {
		eventually(t, func() (complaint string) {
			cloud.look(func() {
				if got := slices.Collect(maps.Values(cloud.trusts)); !slices.Equal(got, want) {
					complaint = "the trustors are " + strings.Join(got, " ")
				}
			})
			return complaint
		})
	}
	awaitTrusts(colleague)
	c.remove(path)
	awaitTrusts()
}

func TestTemplatesAreUntrusted(t *testing.T) {
	t.Parallel()
	var unwanted atomic.Int32
	files := httptest.NewServer(HandlerFunc(func(w ResponseWriter, r *Request) {
		switch r.URL.Path {
		case "/public/simple.yaml":
			_, _ = w.Write([]byte(simple))
		case "/public/moved":
			Redirect(w, r, "/private/file", StatusFound)
		default:
			unwanted.Add(1)
		}
	}))
	defer files.Close()
	cloud := newSmallCloud(t)
	s := newSite(t, cloud.variables()...)
	c, local := s.serve("-allow-url="+files.URL+"/public"), s.write("local.yaml", simple)
	for _, name := range []string{
		local, "local.yaml", "file://" + local,
		files.URL + "/private/file", files.URL + "/publicity", files.URL + "/public/../private/file", files.URL + "/public/%2e%2e/private/file", files.URL + "/public/moved",
	} {
		for _, body := range []object{
			{"template": object{"heat_template_version": "rocky", "outputs": object{"o": object{"value": object{"get_file": name}}}}},
			{"template": simple, "environment": object{"resource_registry": object{"My::Type": name}}},
			{"template_url": name},
		} {
			body["stack_name"] = "web"
			contains(t, c.expect(StatusBadRequest, MethodPost, "/stacks", body).text, "this server may")
		}
	}
	equal(t, unwanted.Load(), 0)
	c.expect(StatusCreated, MethodPost, "/stacks", object{"stack_name": "web", "template_url": files.URL + "/public/simple.yaml"})

	// The server has credentials in its environment, and lends them only if told to.
	contains(t, c.expect(StatusBadRequest, MethodPost, "/stacks", object{"stack_name": "net", "template": networkTemplate}).text, "lends no cloud credentials")
	lender := newSite(t, cloud.variables()...).serve("-allow-credentials")
	lender.await(lender.create("net", networkTemplate, nil), "CREATE_COMPLETE")
}

func TestLimits(t *testing.T) {
	t.Parallel()
	c := newSite(t).serve("-max-stacks=1", "-max-request-mb=1")
	c.create("one", simple, nil)
	contains(t, c.expect(StatusBadRequest, MethodPost, "/stacks", object{"stack_name": "two", "template": simple}).text, "maximum stacks per tenant, 1")
	c.as(sharedToken, "other").create("two", simple, nil)
	contains(t, c.expect(StatusBadRequest, MethodPost, "/validate", object{"template": strings.Repeat("#", 1<<20)}).text, "a body may have 1048576 bytes")

	// Each of these makes a megabyte out of three kilobytes.
	kilo := strings.Repeat("x", 1000)
	swollen := object{"type": "OS::Heat::Value", "properties": object{"value": object{"str_replace": object{"template": kilo, "params": object{"x": kilo}}}}}
	resources := object{}
	for i := range 200 {
		resources[fmt.Sprint("r", i)] = swollen
	}
	contains(t, c.expect(StatusBadRequest, MethodPost, "/validate", object{"template": object{"heat_template_version": "rocky", "resources": resources}}).text, "128 MB in all")

	// One project's waiting stacks leave room for another's.
	small := newSite(t).serve("-workers=4")
	var paths []string
	for i := range 5 {
		paths = append(paths, small.create(fmt.Sprint("s", i), simple, parameters(object{"wait": -1})))
	}
	other := small.as(sharedToken, "other")
	other.await(other.create("web", simple, nil), "CREATE_COMPLETE")
	for _, path := range paths {
		small.expect(StatusNoContent, MethodDelete, path, nil)
	}
	eventually(t, func() string { return small.get("/stacks?name=s0&name=s1&name=s2&name=s3&name=s4").str("stacks.0") })

	slow := newSite(t).serve("-max-rate=1")
	eventually(t, func() string {
		if r, _ := slow.try(MethodGet, "/stacks", nil); r.status != StatusTooManyRequests || r.header.Get("Retry-After") == "" {
			return "the rate has no limit"
		}
		return ""
	})
}
