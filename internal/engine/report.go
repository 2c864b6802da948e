package engine

import (
	"cmp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"hearth/internal/diag"
	"hearth/internal/engine/task"
	"hearth/internal/mark"
)

const (
	internalError       = "Internal error"
	providerUnavailable = "Provider unavailable"
)

// reporter collects a walk's diagnostics, each once.
type reporter struct {
	// perInstance keeps errors that differ only in the instance that had them.
	perInstance bool

	reportMu sync.Mutex
	all      hcl.Diagnostics
	seen     map[sameness]bool
	errors   bool
}

type sameness struct {
	at                       hcl.Range
	summary, detail, address string
}

// report records diags, and returns whether they hold an error.
func (r *reporter) report(diags hcl.Diagnostics) bool {
	if len(diags) == 0 {
		return false
	}
	r.reportMu.Lock()
	defer r.reportMu.Unlock()
	if r.seen == nil {
		r.seen = map[sameness]bool{}
	}
	for _, d := range diags {
		key := sameness{at: place(d), summary: d.Summary, detail: d.Detail}
		if r.perInstance && d.Severity == hcl.DiagError {
			key.address = diag.ContextOf(d).Address
		}
		if !r.seen[key] {
			r.seen[key] = true
			r.all = append(r.all, d)
		}
	}
	r.errors = r.errors || diags.HasErrors()
	return diags.HasErrors()
}

func (r *reporter) failed() bool {
	r.reportMu.Lock()
	defer r.reportMu.Unlock()
	return r.errors
}

// diagnostics returns them in the order of the source, whatever order they arose in.
func (r *reporter) diagnostics() hcl.Diagnostics {
	r.reportMu.Lock()
	defer r.reportMu.Unlock()
	slices.SortStableFunc(r.all, func(a, b *hcl.Diagnostic) int {
		pa, pb := place(a), place(b)
		return cmp.Or(cmp.Compare(pa.Filename, pb.Filename), cmp.Compare(pa.Start.Byte, pb.Start.Byte),
			cmp.Compare(a.Summary, b.Summary), cmp.Compare(diag.ContextOf(a).Address, diag.ContextOf(b).Address))
	})
	return r.all
}

func place(d *hcl.Diagnostic) hcl.Range {
	if d.Subject == nil {
		return hcl.Range{}
	}
	return *d.Subject
}

// recovered turns a panic into an error, so that what was done is still saved.
// The cause may quote a value, so only the place is told.
func (r *reporter) recovered(any) {
	var frames []string
	for line := range strings.Lines(string(debug.Stack())) {
		if _, frame, ok := strings.Cut(line, "hearth/internal/"); ok && line[0] == '\t' {
			frame, _, _ = strings.Cut(strings.TrimSpace(frame), " ")
			frames = append(frames, frame)
		}
	}
	frames = frames[min(2, len(frames)):min(7, len(frames))] // less this function and its caller
	r.report(diag.Error(nil, internalError, "This is a fault in Hearth, at %s. Please report it.", strings.Join(frames, " < ")))
}

func cycleError(cycle []*task.Task) hcl.Diagnostics {
	var nodes []*node
	for _, t := range cycle {
		if n, ok := t.Owner.(*node); ok {
			nodes = append(nodes, n)
		}
	}
	nodes = slices.Compact(nodes)
	first := slices.Index(nodes, slices.MinFunc(nodes, func(a, b *node) int {
		return cmp.Or(cmp.Compare(a.Range.Filename, b.Range.Filename), cmp.Compare(a.Range.Start.Byte, b.Range.Start.Byte))
	}))
	nodes = slices.Concat(nodes[first:], nodes[:first])
	names := make([]string, len(nodes))
	for i, n := range nodes {
		if names[i] = n.address(); names[i] == "" {
			names[i] = strings.TrimPrefix(n.scope.addr.String()+"."+n.Name, ".")
		}
	}
	at := &nodes[0].Range
	for _, ref := range nodes[0].Refs {
		if nodes[0].scope.resolve(ref) == nodes[1%len(nodes)] && !ref.Range.Empty() {
			at = &ref.Range
			break
		}
	}
	return diag.Error(at, "Cycle: "+strings.Join(names, ", "),
		"Each of these depends on the next, so none can go first: %s -> %s.", strings.Join(names, " -> "), names[0])
}

// origin is what a provider's diagnostics are about.
type origin struct {
	address func() string
	at      *hcl.Range
	locate  func(cty.Path) *hcl.Range
	// values have the secrets that the provider was given, and might quote.
	values []cty.Value
}

// place gives each diagnostic an address and a range, and takes any secret out of it.
func (o origin) place(diags hcl.Diagnostics) hcl.Diagnostics {
	if len(diags) == 0 {
		return nil
	}
	hide := hider(o.values)
	placed := make(hcl.Diagnostics, len(diags))
	for i, d := range diags {
		d = diag.With(d, func(c *diag.Context) { c.Address = cmp.Or(c.Address, o.address()) })
		if path := diag.ContextOf(d).Path; d.Subject == nil && len(path) > 0 && o.locate != nil {
			d.Subject = o.locate(path)
		}
		if d.Subject == nil && o.at != nil && o.at.Filename != "" {
			d.Subject = o.at
		}
		d.Summary, d.Detail = hide.Replace(d.Summary), hide.Replace(d.Detail)
		placed[i] = d
	}
	return placed
}

// shortestSecret keeps a sensitive "1" or "on" from garbling a whole message.
const shortestSecret = 4

func hider(values []cty.Value) *strings.Replacer {
	var secrets []string
	var collect func(v cty.Value, secret bool)
	collect = func(v cty.Value, secret bool) {
		secret = secret || v.HasMark(mark.Sensitive) || v.HasMark(mark.Ephemeral)
		switch v, _ = v.Unmark(); {
		case !v.IsKnown() || v.IsNull():
		case v.Type() == cty.String && secret && len(v.AsString()) >= shortestSecret:
			quoted := strconv.Quote(v.AsString())
			secrets = append(secrets, v.AsString(), quoted[1:len(quoted)-1])
		case v.CanIterateElements():
			for _, element := range v.Elements() {
				collect(element, secret)
			}
		}
	}
	for _, v := range values {
		if v != cty.NilVal {
			collect(v, false)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		pairs = append(pairs, secret, "(sensitive value)")
	}
	return strings.NewReplacer(pairs...)
}
