package neutron

import (
	"cmp"
	"context"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"hearth/internal/provider/openstack/cloud"
	"hearth/internal/provider/openstack/driver"
)

var groupRules = &driver.API{
	Noun: "security group rule", Service: cloud.Network, Path: "security-group-rules", One: "security_group_rule", Many: "security_group_rules",
	Project: "project_id", Mark: driver.InDescription, Frozen: true, Key: []string{"security_group_id"}, Quota: "security_group_rule",
}

func securityGroupRule() *driver.Type {
	return &driver.Type{
		Name: "OS::Neutron::SecurityGroupRule", API: groupRules,
		Fields: []driver.Field{{Property: "security_group", Member: "security_group_id"}, {Property: "remote_group", Member: "remote_group_id"}},
		// Neutron refuses a second rule that lets the same traffic through.
		Exclusive: true,
	}
}

func securityGroup() *driver.Type {
	rules := RuleSet{Properties: []string{"rules"}, Encode: encodeRule, Decode: decodeRule}
	return &driver.Type{Name: "OS::Neutron::SecurityGroup", API: SecurityGroups, Fields: append(rules.Fields(), name), Demands: rules.Demands, Adopt: rules.Adopt}
}

func encodeRule(o *object, _ string, r doc) doc {
	rule := doc{"direction": r["direction"], "ethertype": r["ethertype"], "protocol": r["protocol"],
		"port_range_min": r["port_range_min"], "port_range_max": r["port_range_max"]}
	if r.Text("remote_mode") == "remote_group_id" {
		rule["remote_group_id"] = cmp.Or(r.Text("remote_group_id"), o.ID)
	} else if prefix := r.Text("remote_ip_prefix"); prefix != "" {
		rule["remote_ip_prefix"] = prefix
	}
	return rule
}

func decodeRule(_ string, live doc) doc {
	r := doc{"remote_mode": "remote_ip_prefix"}
	for _, key := range []string{"direction", "ethertype", "protocol", "port_range_min", "port_range_max", "remote_group_id", "remote_ip_prefix"} {
		r[key] = live[key]
	}
	if live.Has("remote_group_id") {
		r["remote_mode"] = "remote_group_id"
	}
	return r
}

// RuleSet is the rules that a security group's own properties list. Rules made
// by OS::Neutron::SecurityGroupRule carry a mark, and are no part of it.
type RuleSet struct {
	Properties []string
	// Encode gives Neutron's members for an item of a property.
	Encode func(o *object, property string, item doc) doc
	// Decode is the reverse, and gives nil if the rule does not belong in that property.
	Decode func(property string, rule doc) doc
}

// Fields returns the fields of the set's properties.
func (s RuleSet) Fields() (fields []driver.Field) {
	for _, property := range s.Properties {
		fields = append(fields, driver.Field{Property: property, Later: true, Update: s.update,
			Get: func(_ context.Context, o *object) (any, error) { return s.present(o, property), nil }})
	}
	return fields
}

// Demands counts the rules of a new group.
func (s RuleSet) Demands(_ context.Context, o *object) []driver.Demand {
	return []driver.Demand{{Service: cloud.Network, Quota: groupRules.Quota, Amount: len(s.wanted(o))}}
}

// wanted adds the rules that let everything out, unless the template has its own.
func (s RuleSet) wanted(o *object) (rules []doc) {
	for _, property := range s.Properties {
		for _, item := range o.Props.Docs(property) {
			rules = append(rules, s.Encode(o, property, item))
		}
	}
	if !slices.ContainsFunc(rules, isEgress) {
		rules = append(rules, doc{"direction": "egress", "ethertype": "IPv4"}, doc{"direction": "egress", "ethertype": "IPv6"})
	}
	return rules
}

func isEgress(rule doc) bool { return rule.Text("direction") == "egress" }

// unwanted lists the rules that neither the template nor the cloud's defaults asked for.
func (s RuleSet) unwanted(o *object) []doc {
	wanted := traffics(s.wanted(o))
	return slices.DeleteFunc(o.Live.Docs(groupRules.Many), func(rule doc) bool {
		return wanted[trafficOf(rule)] || groupRules.Mark.Of(rule) != "" || slices.Contains(o.Data.Texts("defaults"), rule.ID())
	})
}

// present returns a property's items that are there, and then those that should not be.
func (s RuleSet) present(o *object, property string) []doc {
	items := o.Props.Docs(property)
	if len(items) == 0 {
		// The group's rules are kept somewhere else.
		return items
	}
	live := traffics(o.Live.Docs(groupRules.Many))
	items = slices.DeleteFunc(items, func(item doc) bool { return !live[trafficOf(s.Encode(o, property, item))] })
	for _, rule := range s.unwanted(o) {
		if item := s.Decode(property, rule); item != nil {
			items = append(items, item)
		}
	}
	return items
}

// update adds before it removes, so that no traffic is cut off in between.
func (s RuleSet) update(ctx context.Context, o *object) error {
	if o.Creating() && !o.Data.Has("defaults") {
		o.Data["defaults"] = cloud.Pluck(slices.DeleteFunc(o.Live.Docs(groupRules.Many), isEgress), "id")
	}
	var missing []doc
	live := traffics(o.Live.Docs(groupRules.Many))
	for _, rule := range s.wanted(o) {
		if t := trafficOf(rule); !live[t] {
			rule["security_group_id"], live[t] = o.ID, true
			missing = append(missing, rule)
		}
	}
	if err := addRules(ctx, o, missing); err != nil {
		return err
	}
	for _, rule := range s.unwanted(o) {
		if err := o.Remove(ctx, groupRules, rule.ID()); err != nil {
			return err
		}
	}
	return nil
}

// addRules tries one request for all, which fails whole if any of them is there already.
func addRules(ctx context.Context, o *object, rules []doc) error {
	if len(rules) == 0 {
		return nil
	}
	req := groupRules.Request(http.MethodPost, doc{groupRules.Many: rules})
	req.Repeatable = true
	if _, err := o.Do(ctx, req); !cloud.HasKind(err, "SecurityGroupRuleExists", "DuplicateSecurityGroupRuleInPost") {
		return err
	}
	for i := 0; len(rules) > 1 && i < len(rules); i++ {
		if err := addRules(ctx, o, rules[i:i+1]); err != nil {
			return err
		}
	}
	return nil
}

// traffic is what a rule lets through, spelt in one way.
type traffic struct{ direction, ethertype, protocol, low, high, group, addresses, prefix string }

func traffics(rules []doc) map[traffic]bool {
	set := make(map[traffic]bool, len(rules))
	for _, rule := range rules {
		set[trafficOf(rule)] = true
	}
	return set
}

func trafficOf(rule doc) traffic {
	t := traffic{
		direction: rule.Text("direction"), ethertype: rule.Text("ethertype"), protocol: strings.ToLower(rule.Text("protocol")),
		low: rule.Text("port_range_min"), high: rule.Text("port_range_max"),
		group: rule.Text("remote_group_id"), addresses: rule.Text("remote_address_group_id"), prefix: rule.Text("remote_ip_prefix"),
	}
	t.protocol = cmp.Or(protocolNumber(t.protocol), t.protocol)
	if t.ethertype == "IPv6" && t.protocol == "1" {
		t.protocol = "58"
	}
	if t.low == "1" && t.high == "65535" {
		t.low, t.high = "", ""
	}
	if address, err := netip.ParseAddr(t.prefix); err == nil {
		t.prefix = netip.PrefixFrom(address, address.BitLen()).String()
	} else if prefix, err := netip.ParsePrefix(t.prefix); err == nil && prefix.Bits() == 0 {
		t.prefix = ""
	} else if err == nil {
		t.prefix = prefix.Masked().String()
	}
	return t
}

// protocolNumber knows the names that Neutron takes as the same as a number.
func protocolNumber(name string) string {
	return map[string]string{
		"": "0", "any": "0", "ip": "0", "hopopt": "0", "icmp": "1", "igmp": "2", "ipip": "4", "tcp": "6", "egp": "8", "udp": "17", "dccp": "33",
		"ipv6-encap": "41", "ipv6-route": "43", "ipv6-frag": "44", "rsvp": "46", "gre": "47", "esp": "50", "ah": "51",
		"icmpv6": "58", "ipv6-icmp": "58", "ipv6-nonxt": "59", "ipv6-opts": "60", "ospf": "89", "vrrp": "112", "pgm": "113",
		"sctp": "132", "udplite": "136",
	}[name]
}
