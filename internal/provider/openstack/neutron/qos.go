package neutron

import (
	"hearth/internal/provider/openstack/cloud"
	"hearth/internal/provider/openstack/driver"
)

func qosTypes() []*driver.Type {
	return []*driver.Type{
		{
			Name: "OS::Neutron::QoSPolicy",
			API: &driver.API{
				Kind: "neutron.qos_policy", Noun: "QoS policy", Service: cloud.Network, Path: "qos/policies", One: "policy", Many: "policies",
				Project: "project_id", Mark: driver.InDescription,
			},
			Fields:     []driver.Field{name, shared},
			Attributes: []driver.Attribute{{Name: "rules", Moves: true}},
		},
		qosRule("QoSBandwidthLimitRule", "bandwidth_limit_rule", "direction"),
		qosRule("QoSDscpMarkingRule", "dscp_marking_rule", "dscp_mark"),
		qosRule("QoSMinimumBandwidthRule", "minimum_bandwidth_rule", "direction"),
		qosRule("QoSMinimumPacketRateRule", "minimum_packet_rate_rule", "direction"),
	}
}

// qosRule declares a kind of rule, of which a policy has one for each key.
func qosRule(typ, one, key string) *driver.Type {
	return &driver.Type{
		Name: "OS::Neutron::" + typ,
		API: &driver.API{
			Noun: "QoS rule", Service: cloud.Network, Path: "qos/policies/{policy}/" + one + "s", One: one, Many: one + "s", Key: []string{key},
		},
		Fields: []driver.Field{{Property: "policy", Local: true}},
	}
}
