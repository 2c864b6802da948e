package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"hearth/internal/heat/value"
	"hearth/internal/stack"
	"hearth/internal/state/sqlstore"
)

// call is one request, from a caller who may make it.
type call struct {
	*Options
	*http.Request
	who stack.Caller
	// header and status are the reply's. A status of 0 leaves the route's.
	header http.Header
	status int

	turns   *semaphore.Weighted
	hasTurn bool
}

// templatesAtOnce bounds the requests whose templates are being evaluated, and so their memory.
const templatesAtOnce = 32

func (c *call) takeTurn() error {
	err := c.turns.Acquire(c.Context(), 1)
	c.hasTurn = err == nil
	return err
}

func (c *call) endTurn() {
	if c.hasTurn {
		c.turns.Release(1)
	}
}

type object = map[string]any

type link struct {
	Href string `json:"href"`
	Rel  string `json:"rel"`
}

// Origin is the scheme and host by which the client reached the server, perhaps through a proxy.
func Origin(r *http.Request) string {
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

func (c *call) stackURL(name, id string) string {
	return Origin(c.Request) + "/v1/" + url.PathEscape(c.PathValue("project")) + "/stacks/" + url.PathEscape(name) + "/" + id
}

func (c *call) levelURL(l *stack.Level) string { return c.stackURL(l.Record.Name, l.Record.ID) }

func (c *call) resourceURL(l *stack.Level, name string) string {
	return c.levelURL(l) + "/resources/" + url.PathEscape(name)
}

// onStack finds the stack that the path names.
func onStack(h func(*call, *stack.Level) (any, error)) handler {
	return func(c *call) (any, error) {
		l, err := c.Service.Find(c.Context(), c.who, c.PathValue("id"))
		if err != nil {
			return nil, err
		}
		if l.Record.ID != c.PathValue("id") || l.Record.Name != c.PathValue("name") {
			return nil, notFound("Stack", c.PathValue("name"))
		}
		return h(c, l)
	}
}

// onRoot is onStack for what only a whole stack can do.
func onRoot(h func(*call, *stack.View) (any, error)) handler {
	return onStack(func(c *call, l *stack.Level) (any, error) {
		if l.Parent != nil {
			return nil, unsupported("A nested stack changes only with its root, " + l.View().Record.Name + ".")
		}
		return h(c, l.View())
	})
}

func onResource(h func(*call, *stack.Resource) (any, error)) handler {
	return onStack(func(c *call, l *stack.Level) (any, error) {
		r, err := l.Resource(c.PathValue("resource"))
		if err != nil {
			return nil, err
		}
		return h(c, r)
	})
}

// lookUp redirects from a stack's name, ID or ARN to its own path.
func lookUp(rest string) handler {
	return func(c *call) (any, error) {
		name := c.PathValue("name")
		if strings.HasPrefix(name, "arn:") {
			name = name[strings.LastIndexByte(name, '/')+1:]
		}
		var s sqlstore.Stack
		if l, err := c.Service.Find(c.Context(), c.who, name); err == nil {
			s = l.Record
		} else if s, err = c.deleted(name, err); err != nil {
			return nil, err
		}
		c.status = http.StatusFound
		c.header.Set("Location", strings.TrimSuffix(c.stackURL(s.Name, s.ID)+rest+"?"+c.URL.Query().Encode(), "?"))
		return nil, nil
	}
}

// decode reads the body, which must be a JSON object or empty, into a struct or a map.
func (c *call) decode(into any) error {
	data, err := io.ReadAll(c.Body)
	if data = bytes.TrimPrefix(data, []byte("\uFEFF")); err != nil || len(bytes.TrimSpace(data)) == 0 {
		return err
	}
	err = json.Unmarshal(data, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return badRequest("%s cannot be a JSON %s.", wrong.Field, wrong.Value)
	} else if err != nil {
		return badRequest("The body is not a JSON object.") // the parser's message may quote a secret
	}
	return nil
}

// arguments reads the query, or scalars from a body, and keeps the first problem.
type arguments struct {
	url.Values
	err error
}

func (c *call) arguments() *arguments { return &arguments{Values: c.URL.Query()} }

func (a *arguments) complain(format string, args ...any) {
	if a.err == nil {
		a.err = badRequest(format, args...)
	}
}

func (a *arguments) boolean(name, text string, otherwise bool) bool {
	switch strings.ToLower(text) {
	case "":
		return otherwise
	case "true", "false":
	default:
		a.complain("Unrecognized value %.80q for %q, acceptable values are: true, false.", text, name)
	}
	return strings.EqualFold(text, "true")
}

func (a *arguments) integer(name, text string, otherwise int) int {
	if text == "" {
		return otherwise
	}
	n, err := strconv.ParseUint(text, 10, 24)
	if err != nil {
		a.complain("Value %.80q is invalid for %q, which only accepts a non-negative integer below 16777216.", text, name)
	}
	return int(n)
}

func (a *arguments) flag(name string) bool { return a.boolean(name, a.Get(name), false) }

func (a *arguments) number(name string, otherwise int) int {
	return a.integer(name, a.Get(name), otherwise)
}

// admits reports whether a filter is absent, or names one of the texts.
func (a *arguments) admits(filter string, texts ...string) bool {
	wanted := a.Values[filter]
	return len(wanted) == 0 || len(wanted) == 1 && wanted[0] == "" || slices.ContainsFunc(texts, func(t string) bool { return slices.Contains(wanted, t) })
}

// admitsStatus lets a filter name a whole status, or its second half.
func (a *arguments) admitsStatus(statusFilter, actionFilter, status string) bool {
	action, state, _ := strings.Cut(status, "_")
	return a.admits(statusFilter, status, state) && a.admits(actionFilter, action)
}

// ordered sorts items by the keys that sort_keys names, or else by the default key, last first. Items must come oldest first.
func ordered[T any](a *arguments, items []T, keys map[string]func(x, y T) int) {
	chosen := slices.DeleteFunc(slices.Clone(a.Values["sort_keys"]), func(key string) bool { return keys[key] == nil })
	slices.SortStableFunc(items, func(x, y T) int {
		for _, key := range chosen {
			if order := keys[key](x, y); order != 0 {
				return order
			}
		}
		return 0
	})
	switch direction := a.Get("sort_dir"); {
	case direction == "desc", direction == "" && len(chosen) == 0:
		slices.Reverse(items)
	case direction != "asc" && direction != "":
		a.complain("sort_dir must be asc or desc.")
	}
}

// paged returns the items that marker and limit select.
func paged[T any](a *arguments, items []T, id func(T) string) []T {
	if marker := a.Get("marker"); marker != "" {
		i := slices.IndexFunc(items, func(item T) bool { return id(item) == marker })
		if i < 0 {
			a.complain("The marker %.80q is not in the list. It may have been deleted.", marker)
		}
		items = items[i+1:]
	}
	return items[:min(len(items), a.number("limit", len(items)))]
}

// each is never nil, so that an empty list is not null.
func each[T, U any](items []T, show func(T) U) []U {
	shown := make([]U, len(items))
	for i, item := range items {
		shown[i] = show(item)
	}
	return shown
}

func stamp(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format(time.RFC3339)
}

func orNull[T comparable](v T) any {
	if v == *new(T) {
		return nil
	}
	return v
}

// masked is what Heat shows for a hidden parameter.
const masked = "******"

// revealed is v for its owner, with null for what is not known or is no JSON.
func revealed(v value.Value) value.Value {
	if !v.IsKnown() || v.Kind() == value.KindFloat && !json.Valid([]byte(v.JSON())) {
		return value.Null()
	}
	return v.Map(revealed)
}

// concealed is revealed, but for its secrets.
func concealed(v value.Value) value.Value {
	if v.IsSensitive() {
		return value.String(masked)
	}
	return revealed(v.Map(concealed))
}

// forCaller keeps secrets from a reader, whom a password or a signal's URL would let do more than read.
func (c *call) forCaller(v value.Value) value.Value {
	if c.who.ReadOnly {
		return concealed(v)
	}
	return revealed(v)
}

func orEmpty(v value.Value) value.Value {
	if v.IsNull() {
		return value.EmptyMap()
	}
	return v
}

// scalar is a body's field as a query would spell it.
func scalar(v value.Value) string {
	if v.IsNull() {
		return ""
	}
	return v.Str()
}
