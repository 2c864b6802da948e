package heat

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"hearth/internal/heat/value"
	"hearth/internal/plan"
	"hearth/internal/program"
	"hearth/internal/provider"
	"hearth/internal/provider/native"
)

// batching is how many members change at once, and the pause before the next do. The zero value is all at once.
type batching struct {
	size, inService int64
	pause           time.Duration
}

func (o *opening) batching() batching {
	change := o.change()
	creating := change != nil && (change.Action == plan.Create || change.Action.Replaces())
	policies := o.config.UpdatePolicy
	native := func(policy value.Value) batching {
		return batching{policy.Get("max_batch_size").AsInt(), policy.Get("min_in_service").AsInt(), seconds(policy.Get("pause_time").AsFloat())}
	}
	aws := func(policy value.Value) batching {
		pause, _ := time.ParseDuration(strings.ToLower(strings.TrimPrefix(policy.Get("PauseTime").AsString(), "PT"))) // the catalog checks it
		return batching{policy.Get("MaxBatchSize").AsInt(), policy.Get("MinInstancesInService").AsInt(), pause}
	}
	switch {
	case creating:
		return native(policies.Get("batch_create"))
	case o.is(scalingGroup):
		return native(o.config.Properties.Get("rolling_updates"))
	case o.is(instanceGroup):
		return aws(policies.Get("RollingUpdate"))
	case o.is(awsScalingGroup):
		return aws(policies.Get("AutoScalingRollingUpdate"))
	}
	return native(policies.Get("rolling_update"))
}

func seconds(n float64) time.Duration { return time.Duration(min(n, 1e9) * float64(time.Second)) }

// rolled is the most members that go in batches. A group that only grows adds its new ones at once.
func (o *opening) rolled() int64 {
	change := o.change()
	if change == nil || change.Action != plan.Update {
		return math.MaxInt64
	}
	before, definition := native.Part(change.Before), cmp.Or(o.definitionKey(), "LaunchConfigurationName")
	properties := before.Get("properties")
	if !value.Equal(properties.Get(definition), o.config.Properties.Get(definition)) {
		return math.MaxInt64
	}
	return cmp.Or(before.Get("attributes").Get("current_size").AsInt(), properties.Get("count").AsInt(), properties.Get("Size").AsInt())
}

// pace makes the members of a group apply in batches.
func (o *opening) pace(scope *program.Scope) {
	if o.env.Phase() != program.Apply {
		return
	}
	b, members := o.batching(), scope.Nodes
	if b.size <= 0 {
		return
	}
	members = members[:min(o.rolled(), int64(len(members)))]
	// Heat keeps members in service by adding spare ones. Here a batch leaves enough untouched, where it can.
	size := int(max(1, min(b.size, int64(len(members))-b.inService)))
	var before []*program.Node
	for batch := range slices.Chunk(members, size) {
		if before != nil {
			gate := b.gate("batches/"+strconv.Itoa(len(scope.Nodes)), before)
			scope.Nodes = append(scope.Nodes, gate)
			for _, member := range batch {
				member.Refs = []program.Ref{{Node: gate.Name, OrderOnly: true}}
			}
		}
		before = batch
	}
}

// gate is a node that is done a pause after a batch, or at once if the batch changed nothing.
func (b batching) gate(name string, batch []*program.Node) *program.Node {
	gate := &program.Node{Name: name, Value: func(env program.Env) (cty.Value, hcl.Diagnostics) {
		if b.pause > 0 && slices.ContainsFunc(batch, func(member *program.Node) bool { return env.Changed(member.Name) }) {
			_ = provider.Sleep(env.Context(), b.pause) // after an interrupt, the engine starts nothing more
		}
		return cty.True, nil
	}}
	for _, member := range batch {
		gate.Refs = append(gate.Refs, program.Ref{Node: member.Name, OrderOnly: true})
	}
	return gate
}
