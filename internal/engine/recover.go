package engine

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/hcl/v2"

	"hearth/internal/diag"
	"hearth/internal/plan"
	"hearth/internal/program"
	"hearth/internal/provider"
	"hearth/internal/state"
)

// recover settles the creates that a crash left open, and returns stored as it
// would have been. An open update or delete is settled later, by reading its object.
func (e *Engine) recover(ctx context.Context, prog *program.Program, stored *state.State) (*state.State, []plan.Recovery, hcl.Diagnostics) {
	if len(stored.Intents) == 0 {
		return stored, nil, nil
	}
	w := e.newWalk(ctx, prog, program.Plan, stored)
	w.visitor = inspector{connected: true}
	var mu sync.Mutex
	var recovered []plan.Recovery
	settled := stored.Clone()
	settle := func(intent *state.Intent, outcome plan.Outcome, records ...state.Record) {
		mu.Lock()
		defer mu.Unlock()
		settled.Apply(append(records, state.Record{End: &intent.Key})...)
		recovered = append(recovered, plan.Recovery{Key: intent.Key, Operation: intent.Operation, Outcome: outcome})
	}
	w.run(func() {
		for _, intent := range stored.Intents {
			if intent.Operation == state.Create {
				w.tasks.Go(func() { w.findCreated(intent, settle) })
			} else if obj := stored.Objects[intent.Key]; obj == nil {
				settle(intent, plan.Reread)
			} else if intent.Operation == state.Delete {
				w.tasks.Go(func() { w.awaitDelete(obj) })
			} else if len(intent.Dependencies) > 0 {
				// The update may have happened, so the object may rest on either set.
				widened := *obj
				widened.Dependencies = sortedSet(slices.Concat(obj.Dependencies, intent.Dependencies))
				mu.Lock()
				settled.Objects[obj.Key] = &widened
				mu.Unlock()
			}
		}
	})
	return settled, recovered, w.end()
}

func (w *walk) findCreated(intent *state.Intent, settle func(*state.Intent, plan.Outcome, ...state.Record)) {
	if intent.Mark == "" {
		w.report(diag.Warning(nil, "Object in doubt",
			"An earlier run stopped while it was creating %s, and its provider cannot tell whether the object was made. "+
				"If it was, import it or delete it; otherwise there is nothing to do.", intent.Key))
		settle(intent, plan.InDoubt)
		return
	}
	w.withOwner(intent.Addr, intent.Provider, func(h *handle, _ hold) {
		if h == nil {
			w.report(diag.Error(nil, providerUnavailable, "%s is needed to look for %s, but cannot be configured yet.", intent.Provider, intent.Key))
			return
		}
		own, ok := w.ownerOf(intent.Key, intent.Type, h)
		if !ok {
			return
		}
		finder, ok := own.Provider.(provider.Finder)
		if !ok {
			w.report(unsupported(h.addr, "finding "+intent.String()))
			return
		}
		found, diags := finder.Find(w.calls, own.subject, intent.Mark, intent.Note)
		if w.report(about(intent.Key).place(diags)) {
			return
		}
		if isNull(found.Object.Value) {
			settle(intent, plan.NotMade)
			return
		}
		obj, diags := encode(state.Object{
			Key: intent.Key, Type: intent.Type, Provider: h.addr, Dependencies: intent.Dependencies,
			CreateBeforeDestroy: true, Tainted: !found.Complete,
		}, found.Object, own.schema)
		if !w.report(diags) {
			settle(intent, plan.Adopted, succeed(w.stored.Objects[intent.Key], newDeposedKey(), obj)...)
		}
	})
}

// awaitDelete gives an interrupted delete time to take effect, so that the plan
// does not build on an object that is about to vanish. The refresh reports any failure to read it.
func (w *walk) awaitDelete(obj *state.Object) {
	const pause = 500 * time.Millisecond
	offline, _ := w.Provider(obj.Provider.Source)
	lingerer, ok := offline.(provider.Lingerer)
	if !ok {
		return
	}
	w.withOwner(obj.Addr, obj.Provider, func(h *handle, _ hold) {
		if h == nil {
			return
		}
		own, ok := w.ownerOf(obj.Key, obj.Type, h)
		if !ok {
			return
		}
		prior, diags := load(w.calls, own, obj)
		for deadline := time.Now().Add(lingerer.Linger()); !diags.HasErrors() && !w.stopped() && time.Now().Before(deadline); {
			var now provider.Object
			if now, diags = own.Read(w.calls, provider.ReadRequest{Subject: own.subject, Prior: prior}); isNull(now.Value) {
				return
			}
			_ = provider.Sleep(w.calls, pause) // that context never ends
		}
	})
}

// succeed returns the records that make obj current, and depose old if there is one.
func succeed(old *state.Object, deposedKey string, obj *state.Object) []state.Record {
	if old == nil {
		return []state.Record{{Put: obj}}
	}
	return []state.Record{{Put: deposed(old, deposedKey)}, {Put: obj}}
}

// Revive returns the records that make current again each object of good that a
// failed apply deposed. Applying the last good program then completes a rollback.
func Revive(failed, good *state.State) (records []state.Record) {
	revived := map[state.Key]bool{}
	for _, obj := range failed.Sorted() {
		current := state.Key{Addr: obj.Addr}
		if was := good.Objects[current]; obj.Deposed == "" || obj.Tainted || was == nil || revived[current] || !sameRemote(was, obj) {
			continue
		}
		revived[current] = true
		records = append(records, state.Record{Remove: &obj.Key})
		records = append(records, succeed(failed.Objects[current], obj.Deposed, deposed(obj, ""))...)
	}
	return records
}

// sameRemote reports whether two records are of one remote object, which a refresh may have changed in between.
func sameRemote(a, b *state.Object) bool {
	var ids [2]struct{ ID string }
	if json.Unmarshal(a.Attributes, &ids[0]) == nil && json.Unmarshal(b.Attributes, &ids[1]) == nil && ids[0].ID != "" {
		return a.Type == b.Type && ids[0] == ids[1]
	}
	return a.Type == b.Type && sameJSON(a.Attributes, b.Attributes)
}
