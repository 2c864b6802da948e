package stack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"hearth/internal/provider/builtin"
	"hearth/internal/provider/signalled"
	"hearth/internal/signal"
	"hearth/internal/state/sqlstore"
)

const cooldownKind = "cooldown"

// cooldown is a group's rest after it was last scaled.
type cooldown struct {
	// Ticket is that of the job that scaled it.
	Ticket  int64     `json:"ticket"`
	Began   time.Time `json:"began"`
	Seconds float64   `json:"seconds"`
}

// cooling reports whether a group still rests. That counts from the end of its scaling, as long as the stack remembers it.
func (sv *Service) cooling(ctx context.Context, record sqlstore.Stack, group string) (bool, error) {
	var c cooldown
	d, err := sv.Store.Document(ctx, cooldownKind, group)
	if errors.Is(err, sqlstore.ErrNotFound) {
		return false, nil
	} else if err == nil {
		err = json.Unmarshal(d.Body, &c)
	}
	if c.Ticket == record.Ticket {
		c.Began = record.Updated
	}
	return time.Since(c.Began).Seconds() < c.Seconds, err
}

// scale triggers a policy. The new size travels in a job, which updates the stack with its own template and its latest credentials.
func (sv *Service) scale(ctx context.Context, g signal.Grant) (string, error) {
	record, beside, policy, err := neighbours(ctx, g)
	if err != nil {
		return "", err
	}
	// In any other status, an update would do more than scale.
	if action := ActionOf(record.Status); record.Status != action+Complete || action == ActionSuspend || record.Reason == partialReason {
		return "ignored, as the stack is not at rest with all of its template applied", nil
	}
	a, ok := signalled.Adjust(beside, policy)
	if !ok {
		return "", signal.Invalid("The policy names no scaling group of its own stack.")
	} else if a.To == a.From {
		return "ignored, as the size would not change", nil
	}
	if resting, err := sv.cooling(ctx, record, a.Group); resting || err != nil {
		return "ignored, due to cooldown", err
	}
	j := job{Action: ActionUpdate, Who: g.Resource, Resizes: []builtin.Resize{{Group: a.Group, Size: a.To}}}
	if j.Credentials, err = sv.Cloud.Latest(ctx, record); err == nil {
		err = sv.store(ctx, record, j, nil)
	}
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return "ignored: " + refusal.Message, nil
	} else if err != nil {
		return "", err
	}
	ctx = context.WithoutCancel(ctx)
	outcome := fmt.Sprintf("scaling from %d to %d", a.From, a.To)
	rest, err := json.Marshal(cooldown{record.Ticket + 1, time.Now(), a.Cooldown})
	return outcome, errors.Join(err,
		sv.Store.PutDocument(ctx, sqlstore.Document{Kind: cooldownKind, ID: a.Group, Project: record.Project, StackID: record.ID, Body: rest}),
		sv.Store.AddEvents(ctx, record.ID, sqlstore.Event{Resource: g.Resource, PhysicalID: policy.ID, Reason: "Signal: " + outcome}))
}
