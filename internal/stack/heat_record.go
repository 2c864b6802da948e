package stack

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"hearth/internal/diag"
	"hearth/internal/plan"
	"hearth/internal/state"
)

// A status is Heat's: an action, then how far it came.
const (
	actionCreate   = "CREATE"
	actionUpdate   = "UPDATE"
	actionDelete   = "DELETE"
	actionRollback = "ROLLBACK"

	inProgress = "_IN_PROGRESS"
	complete   = "_COMPLETE"
	failed     = "_FAILED"
)

// partialReason marks a stack whose last run did well, but did not apply all of its template.
const partialReason = "Only part of the template was applied"

func (h *heatStack) exists() bool { return h.session == nil || h.session.Exists() }

// begin records what the stack is about to be made from, before anything is made from it.
func (h *heatStack) begin(p *plan.Plan) hcl.Diagnostics {
	switch {
	case p.Request.Mode == plan.RefreshOnly:
		return nil
	case h.action != "": // a later round, or a rollback
	case p.Request.Mode == plan.Destroy && !isTargeted(p.Request):
		h.action = actionDelete
	case h.exists():
		h.action = actionUpdate
	default:
		h.action = actionCreate
	}
	return h.save(h.action+inProgress, "", p.Request.Mode == plan.Normal)
}

// finish records the outcome of a run whose last round was p.
func (h *heatStack) finish(p *plan.Plan, diags hcl.Diagnostics) hcl.Diagnostics {
	action := h.action
	h.action = ""
	switch {
	case diags.HasErrors():
		return h.save(action+failed, reason(diags), false)
	case isTargeted(p.Request), len(p.Deferred) > 0, action == actionDelete && len(h.session.State().Objects) > 0:
		return h.save(action+complete, partialReason, false)
	case action == actionDelete:
		return diag.FromError("Failed to remove the stack from its store", h.session.Delete())
	case p.Request.Mode == plan.Normal:
		h.session.MarkGood()
	}
	return h.save(action+complete, "", false)
}

// importJournal records the stack only once there is an object to put in it.
type importJournal struct {
	state.Journal
	stack *heatStack
}

func (j importJournal) Commit(records ...state.Record) error {
	action := actionUpdate
	if !j.stack.exists() {
		action = actionCreate
	}
	if diags := j.stack.save(action+complete, partialReason, true); diags.HasErrors() {
		return errors.New(diags[0].Detail)
	}
	return j.Journal.Commit(records...)
}

func (h *heatStack) save(status, why string, withBundle bool) hcl.Diagnostics {
	var source []byte
	var err error
	if withBundle {
		source, err = json.Marshal(h.bundle)
	}
	if err == nil {
		h.record.Status, h.record.Reason = status, why
		err = h.session.Save(h.record, source)
	}
	return diag.FromError("Failed to record the stack", err)
}

// reason puts the first error in one line.
func reason(diags hcl.Diagnostics) string {
	for _, d := range diags {
		if d.Severity == hcl.DiagError {
			line := strings.TrimPrefix(diag.ContextOf(d).Address+": "+d.Summary+": "+d.Detail, ": ")
			return strings.Join(strings.Fields(line), " ")
		}
	}
	return ""
}
