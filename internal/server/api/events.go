package api

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"hearth/internal/addr"
	"hearth/internal/heat/value"
	"hearth/internal/stack"
	"hearth/internal/state/sqlstore"
)

// event is an event as one stack's list has it.
type event struct {
	sqlstore.Event
	// level is the stack that it happened in, or the nearest around that which still exists.
	level *stack.Level
	name  string
	// own says that it is about the stack itself.
	own bool
}

// An event's ID is its stack's, with its position for the last group of digits. A marker therefore outlives its event.
const positionDigits = 12

func (e event) id() string {
	root := e.level.View().Record.ID
	return fmt.Sprintf("%s%0*x", root[:max(0, len(root)-positionDigits)], positionDigits, e.Position)
}

func (e event) resource() *stack.Resource {
	if e.own {
		return nil
	}
	r, _ := e.level.Resource(e.name) // it may have been removed since
	return r
}

func (e event) resourceType() string {
	if r := e.resource(); r != nil {
		return r.Type
	} else if e.own {
		return "OS::Heat::Stack"
	}
	return ""
}

// eventsOf lists, oldest first, the events of a stack and of those inside it down to depth.
func eventsOf(l *stack.Level, depth int) (events []event, err error) {
	levels, own := map[addr.Scope]*stack.Level{l.Scope: l}, l.Scope.String()
	if depth > 0 {
		err = l.Walk(depth, func(r *stack.Resource) { levels[r.Level.Scope] = r.Level })
	}
	all, readErr := l.View().Events()
	deepest := len(l.Scope.Steps()) + depth
	for _, e := range all {
		if e.Resource == own {
			if e.PhysicalID = l.Record.ID; l.Parent != nil && e.Reason == "state changed" {
				e.Reason = ""
			}
			e.Reason = statusReason(e.Status, e.Reason)
			events = append(events, event{e, l, l.Record.Name, true})
		} else if at, err := addr.ParseInstance(e.Resource); err == nil && l.Scope.Contains(at.Scope) && len(at.Scope.Steps()) <= deepest {
			events = append(events, event{e, cmp.Or(levels[at.Scope], l), at.Resource.Name, false})
		}
	}
	return events, cmp.Or(err, readErr)
}

func (c *call) event(e event, linkRoot bool) object {
	resource := c.resourceURL(e.level, e.name)
	links := []link{{resource + "/events/" + e.id(), "self"}, {resource, "resource"}, {c.levelURL(e.level), "stack"}}
	if linkRoot {
		links = append(links, link{c.levelURL(e.level.View().Root), "root_stack"})
	}
	return object{
		"id": e.id(), "links": links, "event_time": stamp(e.Time), "resource_name": e.name, "logical_resource_id": e.name,
		"physical_resource_id": e.PhysicalID, "resource_status": e.Status, "resource_status_reason": e.Reason,
	}
}

func listEvents(c *call, l *stack.Level) (any, error) {
	a, only := c.arguments(), c.PathValue("resource")
	if only != "" {
		a.Set("resource_name", only)
	}
	depth := a.number("nested_depth", 0)
	events, err := eventsOf(l, depth)
	if err != nil {
		return nil, err
	}
	events = slices.DeleteFunc(events, func(e event) bool {
		return !a.admits("resource_name", e.name) || !a.admitsStatus("resource_status", "resource_action", e.Status) ||
			a.Has("resource_type") && !a.admits("resource_type", e.resourceType())
	})
	ordered(a, events, map[string]func(x, y event) int{
		"event_time":    func(x, y event) int { return cmp.Compare(x.Position, y.Position) },
		"resource_type": func(x, y event) int { return cmp.Compare(x.resourceType(), y.resourceType()) },
	})
	if marker := a.Get("marker"); marker != "" && !slices.ContainsFunc(events, func(e event) bool { return e.id() == marker }) {
		// It has been dropped, or filtered out.
		position, _ := strconv.ParseInt(marker[max(0, len(marker)-positionDigits):], 16, 64)
		rising := a.Get("sort_dir") == "asc" || a.Get("sort_dir") == "" && a.Has("sort_keys")
		events = slices.DeleteFunc(events, func(e event) bool { return position > 0 && e.Position < position == rising })
		a.Del("marker")
	}
	if events = paged(a, events, event.id); len(events) == 0 && only != "" && a.err == nil {
		return nil, Fault(http.StatusNotFound, "No events found for resource %s", only)
	}
	return object{"events": each(events, func(e event) object { return c.event(e, depth > 0) })}, a.err
}

func showEvent(c *call, l *stack.Level) (any, error) {
	events, err := eventsOf(l, 0)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(events, func(e event) bool { return e.id() == c.PathValue("event") && e.name == c.PathValue("resource") })
	if i < 0 {
		return nil, Fault(http.StatusNotFound, "No event %s found", c.PathValue("event"))
	}
	shown, properties := c.event(events[i], false), value.EmptyMap()
	if r := events[i].resource(); r != nil {
		properties = orEmpty(concealed(r.Stored("properties")))
	}
	shown["resource_type"], shown["resource_properties"] = events[i].resourceType(), properties
	return object{"event": shown}, nil
}
