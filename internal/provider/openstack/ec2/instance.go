package ec2

import (
	"cmp"
	"context"
	"slices"

	"hearth/internal/provider/openstack/cinder"
	"hearth/internal/provider/openstack/cloud"
	"hearth/internal/provider/openstack/driver"
	"hearth/internal/provider/openstack/neutron"
	"hearth/internal/provider/openstack/nova"
)

func instance() *driver.Type {
	m := nova.Machine{
		Flavor: "InstanceType", Image: "ImageId", NICs: nics, Boot: boot,
		Groups: func(props doc) []string {
			return slices.Concat(props.Texts("SecurityGroups"), props.Texts("SecurityGroupIds"))
		},
	}
	t := m.Declare(&driver.Type{
		Name: "AWS::EC2::Instance",
		Fields: []driver.Field{
			tags(),
			{Property: "ImageId", Member: "imageRef"},
			{Property: "KeyName", Member: "key_name"},
			{Property: "AvailabilityZone", Member: "availability_zone"},
			{Property: "NetworkInterfaces", Local: true, Update: m.Rewire},
			{Property: "SubnetId", Local: true, Update: m.Rewire},
			{Property: "Volumes", Later: true, Update: attachVolumes},
		},
		Names: map[string]string{
			"SecurityGroups.*": neutron.SecurityGroups.Kind, "SecurityGroupIds.*": neutron.SecurityGroups.Kind, "SubnetId": neutron.Subnets.Kind,
		},
		Attributes: []driver.Attribute{{Name: "AvailabilityZone", Member: "OS-EXT-AZ:availability_zone"}, {Name: "show", Costly: true, Get: nova.Show}},
		Amend:      generateName, Review: m.Review,
	})
	for _, property := range []string{"SecurityGroups", "SecurityGroupIds", "NovaSchedulerHints", "UserData", "BlockDeviceMappings"} {
		t.Fields = append(t.Fields, driver.Field{Property: property, Local: true})
	}
	for _, name := range []string{"PrivateIp", "PublicIp", "PrivateDnsName", "PublicDnsName"} {
		t.Attributes = append(t.Attributes, driver.Attribute{
			Name: name, Moves: true, From: []string{"NetworkInterfaces", "SubnetId"},
			Get: func(_ context.Context, o *object) (any, error) { return cmp.Or(nova.FirstAddress(o), "0.0.0.0"), nil },
		})
	}
	return t
}

// nics takes each interface as a port's ID, or as a map that also has its place.
func nics(props doc) (list []doc) {
	for i, item := range props.List("NetworkInterfaces") {
		if d := cloud.AsDoc(item); d != nil {
			list = append(list, doc{"port": d["NetworkInterfaceId"], "index": d["DeviceIndex"]})
		} else {
			list = append(list, doc{"port": item, "index": i})
		}
	}
	slices.SortStableFunc(list, func(a, b doc) int { return a.Int("index") - b.Int("index") })
	if list == nil && props.Has("SubnetId") {
		list = []doc{{"subnet": props["SubnetId"]}}
	}
	return list
}

func boot(o *object, members doc) (doc, error) {
	for _, mapping := range o.Props.Docs("BlockDeviceMappings") {
		ebs := mapping.Doc("Ebs")
		device := doc{"device_name": mapping["DeviceName"], "snapshot_id": ebs["SnapshotId"], "delete_on_termination": ebs.Bool("DeleteOnTermination")}
		if size := ebs.Int("VolumeSize"); size > 0 {
			device["volume_size"] = size
		}
		members["block_device_mapping"] = append(members.List("block_device_mapping"), device)
	}
	// A hint that is given more than once becomes a list.
	hints := doc{}
	for _, hint := range o.Props.Docs("NovaSchedulerHints") {
		switch key := hint.Text("Key"); earlier := hints[key].(type) {
		case nil:
			hints[key] = hint["Value"]
		case string:
			hints[key] = []any{earlier, hint["Value"]}
		default:
			hints[key] = append(hints.List(key), hint["Value"])
		}
	}
	return hints, nova.SetUserData(members, "UserData", nova.CfnToolsData(o.Props.Text("UserData"), "ec2-user", o.Resource.Metadata))
}

func attachVolumes(ctx context.Context, o *object) error {
	for _, v := range o.Props.Docs("Volumes") {
		if err := (cinder.Mount{Server: o.ID, Volume: v.Text("VolumeId"), Device: v.Text("Device")}).Attach(ctx, o); err != nil {
			return err
		}
	}
	return nil
}
