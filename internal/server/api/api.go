// Package api is Heat's REST API, version 1. It only translates: a request
// becomes a call of a stack.Service, and the result becomes Heat's JSON.
//
// Every route passes one check of project and role before its handler runs, and
// every stack is found through the caller, so no handler can forget either.
package api

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/sync/semaphore"

	"hearth/internal/server/auth"
	"hearth/internal/stack"
)

// Options configure the API.
type Options struct {
	Service *stack.Service
	// Version is Hearth's.
	Version string
	// AllowedURLs are the places under which a template may name a file that it does not bring.
	AllowedURLs []*url.URL
}

// handler returns what to answer with: nil for an empty body.
type handler func(*call) (any, error)

// Route is one method and path, below /v1/{project}.
type Route struct {
	Method, Path string
	// Writes says that a reader may not use it.
	Writes bool

	status int
	handle handler
}

const (
	stackPath    = "/stacks/{name}/{id}"
	resourcePath = stackPath + "/resources/{resource}"
)

func reads(method, path string, h handler) Route { return Route{method, path, false, http.StatusOK, h} }

func get(path string, h handler) Route { return reads(http.MethodGet, path, h) }

func writes(method, path string, status int, h handler) Route {
	return Route{method, path, true, status, h}
}

// Routes lists all that the API answers.
func Routes() []Route {
	const post, put, patch, remove = http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete
	snapshots := leftOut("Snapshots are not supported by Hearth.")
	routes := []Route{
		get("/stacks", listStacks),
		get("/stacks/detail", listStacksInDetail),
		writes(post, "/stacks", http.StatusCreated, createStack),
		reads(post, "/stacks/preview", previewCreate),
		get(stackPath, showStack),
		writes(put, stackPath, http.StatusAccepted, onRoot(updateStack)),
		writes(patch, stackPath, http.StatusAccepted, onRoot(updateStack)),
		writes(put, stackPath+"/preview", http.StatusOK, onRoot(previewUpdate)),
		writes(patch, stackPath+"/preview", http.StatusOK, onRoot(previewUpdate)),
		writes(remove, stackPath, http.StatusNoContent, onRoot(deleteStack)),
		writes(post, stackPath+"/actions", http.StatusOK, onRoot(act)),
		get(stackPath+"/template", onStack(showTemplate)),
		get(stackPath+"/environment", onStack(showEnvironment)),
		get(stackPath+"/files", onStack(showFiles)),
		writes(http.MethodGet, stackPath+"/export", http.StatusOK, onStack(exportStack)),
		get(stackPath+"/outputs", onStack(listOutputs)),
		get(stackPath+"/outputs/{key}", onStack(showOutput)),

		get(stackPath+"/resources", onStack(listResources)),
		get(resourcePath, onResource(showResource)),
		get(resourcePath+"/metadata", onResource(showMetadata)),
		writes(patch, resourcePath, http.StatusOK, onResource(markResource)),
		writes(post, resourcePath+"/signal", http.StatusOK, onResource(signalResource)),
		get(stackPath+"/events", onStack(listEvents)),
		get(resourcePath+"/events", onStack(listEvents)),
		get(resourcePath+"/events/{event}", onStack(showEvent)),

		reads(post, "/validate", validateTemplate),
		get("/resource_types", listTypes),
		get("/resource_types/{type}", showType),
		get("/resource_types/{type}/template", showTypeTemplate),
		get("/template_versions", listVersions),
		get("/template_versions/{version}/functions", listFunctions),
		get("/build_info", showBuild),

		get("/software_configs", listConfigs),
		writes(post, "/software_configs", http.StatusOK, createConfig),
		get("/software_configs/{config}", showConfig),
		writes(remove, "/software_configs/{config}", http.StatusNoContent, deleteConfig),
		get("/software_deployments", listDeployments),
		writes(post, "/software_deployments", http.StatusOK, createDeployment),
		get("/software_deployments/{deployment}", showDeployment),
		writes(put, "/software_deployments/{deployment}", http.StatusOK, updateDeployment),
		writes(remove, "/software_deployments/{deployment}", http.StatusNoContent, deleteDeployment),
		writes(http.MethodGet, "/software_deployments/metadata/{server}", http.StatusOK, showOffers), // it gives out signal URLs

		get(stackPath+"/snapshots", onStack(listSnapshots)),
		writes(post, stackPath+"/snapshots", 0, snapshots),
		get(stackPath+"/snapshots/{snapshot}", snapshots),
		writes(remove, stackPath+"/snapshots/{snapshot}", 0, snapshots),
		writes(post, stackPath+"/snapshots/{snapshot}/restore", 0, snapshots),
		writes(remove, stackPath+"/abandon", 0, leftOut("Abandoning a stack is not supported through the API. An operator can run: hearth stack forget")),
		get("/services", leftOut("Hearth has no engine services to list. Its servers answer at /readyz and /metrics.")),
	}
	for _, method := range []string{http.MethodGet, post, put, patch, remove} {
		routes = append(routes, reads(method, "/stacks/{name}", lookUp("")))
	}
	for _, part := range []string{"resources", "events", "template", "environment", "files", "outputs"} {
		routes = append(routes, get("/stacks/{name}/"+part, lookUp("/"+part)))
	}
	return append(routes, reads(post, "/stacks/{name}/actions", lookUp("/actions")))
}

// New returns the handler of all under /v1/. A request must carry its caller: see auth.With.
func New(options Options) http.Handler {
	mux, turns := http.NewServeMux(), semaphore.NewWeighted(templatesAtOnce)
	for _, route := range Routes() {
		mux.HandleFunc(route.Method+" /v1/{project}"+route.Path, func(w http.ResponseWriter, r *http.Request) {
			c := &call{Options: &options, Request: r, header: w.Header(), who: auth.CallerOf(r.Context()), turns: turns}
			defer c.endTurn()
			if body, err := c.serve(route); err != nil {
				Fail(w, r, err)
			} else {
				Answer(w, r, cmp.Or(c.status, route.status), body)
			}
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		var allowed []string
		for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
			if _, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
				allowed = append(allowed, method)
			}
		}
		if allowed == nil {
			Fail(w, r, Fault(http.StatusNotFound, "The API has no such path."))
			return
		}
		if w.Header().Set("Allow", strings.Join(allowed, ",")); r.Method == http.MethodOptions {
			w.WriteHeader(http.StatusNoContent)
			return
		}
		Fail(w, r, Fault(http.StatusMethodNotAllowed, "This path takes only %s.", strings.Join(allowed, ", ")))
	})
	return mux
}

func (c *call) serve(route Route) (any, error) {
	who, ok := auth.Enter(c.who, c.PathValue("project"))
	switch c.who = who; {
	case !ok:
		return nil, Fault(http.StatusForbidden, "The token is not for this project.")
	case route.Writes && who.ReadOnly:
		return nil, Fault(http.StatusForbidden, "The token's roles allow only reading.")
	}
	return route.handle(c)
}

// Answer writes a reply, with a JSON body unless that is nil.
func Answer(w http.ResponseWriter, r *http.Request, status int, body any) {
	if body == nil && status != http.StatusOK {
		w.WriteHeader(status)
		return
	}
	data, err := json.Marshal(body)
	if err != nil {
		Fail(w, r, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(data) // the client has gone
}

// Versions answers the root of the service, by which clients discover the API.
func Versions(w http.ResponseWriter, r *http.Request) {
	Answer(w, r, http.StatusMultipleChoices, object{"versions": []object{{"id": "v1.0", "status": "CURRENT", "links": []link{{Origin(r) + "/v1/", "self"}}}}})
}

func showBuild(c *call) (any, error) {
	revision := object{"revision": "hearth " + c.Version}
	return object{"api": revision, "engine": revision}, nil
}

func leftOut(message string) handler {
	return func(*call) (any, error) { return nil, unsupported(message) }
}

// listSnapshots lets a dashboard draw its page.
func listSnapshots(*call, *stack.Level) (any, error) { return object{"snapshots": []object{}}, nil }
