package openstack

// Advice says what replaces a type whose service is gone. It is "" for any other type.
func Advice(typ string) string {
	switch typ {
	case "OS::Neutron::LoadBalancer", "OS::Neutron::Pool", "OS::Neutron::PoolMember", "OS::Neutron::HealthMonitor":
		return "LBaaS v1 is gone from OpenStack. Use OS::Octavia::LoadBalancer, Listener, Pool, PoolMember and HealthMonitor."
	case "OS::Designate::Domain", "OS::Designate::Record":
		return "Designate's v1 API is gone. Use OS::Designate::Zone and RecordSet."
	case "OS::Glance::Image":
		return "Glance's v1 API is gone. Use OS::Glance::WebImage."
	case "OS::Neutron::Firewall", "OS::Neutron::FirewallPolicy", "OS::Neutron::FirewallRule":
		return "FWaaS v1 is gone from OpenStack. Use OS::Neutron::SecurityGroup."
	case "AWS::EC2::VPC", "AWS::EC2::Subnet", "AWS::EC2::InternetGateway", "AWS::EC2::VPCGatewayAttachment",
		"AWS::EC2::RouteTable", "AWS::EC2::SubnetRouteTableAssociation":
		return "Use OS::Neutron::Net, Subnet, Router and RouterInterface."
	default:
		return ""
	}
}
