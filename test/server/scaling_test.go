//go:build unix

package server_test

import (
	"net/http"
	"testing"
)

const scaling = `
heat_template_version: 2018-08-31
parameters:
  note: {type: string, default: one}
  desired: {type: number, default: 2}
  most: {type: number, default: 9}
resources:
  elsewhere: {type: OS::Heat::Value, properties: {value: {get_param: note}}}
  handle: {type: OS::Heat::UpdateWaitConditionHandle}
  group:
    type: OS::Heat::AutoScalingGroup
    properties:
      min_size: 0
      max_size: {get_param: most}
      desired_capacity: {get_param: desired}
      resource: {type: OS::Heat::RandomString}
  grow:
    type: OS::Heat::ScalingPolicy
    properties: {auto_scaling_group_id: {get_resource: group}, adjustment_type: percent_change_in_capacity, scaling_adjustment: 10, min_adjustment_step: 3}
  shrink:
    type: AWS::AutoScaling::ScalingPolicy
    properties: {AutoScalingGroupName: {get_resource: group}, AdjustmentType: ChangeInCapacity, ScalingAdjustment: -1, Cooldown: 3600}
outputs:
  size: {value: {get_attr: [group, current_size]}}
  grow: {value: {get_attr: [grow, alarm_url]}}
  shrink: {value: {get_resource: shrink}}
  handle: {value: {get_resource: handle}}
`

func TestPoliciesScaleAGroup(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	sv := s.serve()
	stack := sv.create("test", scaling, nil)
	sv.await(stack, "CREATE_COMPLETE")
	settles := func(size int64) {
		t.Helper()
		sv.await(stack, "UPDATE_COMPLETE")
		equal(t, sv.output(stack, "size").Int(), size)
		s.run("plan", "-stack", "test", "-detailed-exitcode", "-lock-timeout=1m")
	}
	alarm := func(policy, outcome string, size int64) {
		t.Helper()
		contains(t, guest(t).expect(http.StatusOK, http.MethodPost, sv.output(stack, policy).Str, object{"current": "alarm"}).text, outcome)
		settles(size)
	}
	update := func(parameters object, size int64) {
		t.Helper()
		sv.expect(http.StatusAccepted, http.MethodPatch, stack, object{"parameters": parameters})
		settles(size)
	}
	handle := sv.output(stack, "handle").Str
	alarm("grow", "from 2 to 5", 5)
	equal(t, sv.output(stack, "handle").Str, handle)

	update(object{"note": "two"}, 5)
	update(object{"most": 4}, 2)
	sv.expect(http.StatusOK, http.MethodPost, stack+"/resources/grow/signal", nil)
	settles(4)
	alarm("grow", "would not change", 4)

	// With no desired size, an update only keeps the group within its bounds.
	update(object{"desired": 0}, 4)
	update(object{"most": 3}, 3)
	alarm("shrink", "from 3 to 2", 2)
	alarm("grow", "cooldown", 2)
}
