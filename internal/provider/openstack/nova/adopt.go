package nova

import (
	"context"

	"hearth/internal/provider/native"
	"hearth/internal/provider/openstack/neutron"
)

// inheritedPorts is the key, in a server's data, of the own ports that Heat made for it, which carry no mark.
const inheritedPorts = "ports"

func (m Machine) adopt(ctx context.Context, o *object, _ native.Existing) error {
	ports, err := o.Where(ctx, neutron.Ports, "device_id", o.ID)
	nics := m.NICs(o.Props)
	for i, port := range assign(nics, ports, nil) {
		if port != nil && needsOwnPort(nics[i]) {
			o.Data[inheritedPorts] = append(o.Data.Texts(inheritedPorts), port.ID())
		}
	}
	return err
}

func portsFromHeat(ctx context.Context, o *object) ([]doc, error) {
	var filter []string
	for _, id := range o.Data.Texts(inheritedPorts) {
		filter = append(filter, "id", id)
	}
	if filter == nil {
		return nil, nil
	}
	return o.Where(ctx, neutron.Ports, filter...)
}

func adoptKeyPair(_ context.Context, o *object, existing native.Existing) error {
	if key := existing.Attributes.Get("private_key").AsString(); key != "" {
		o.Data["private_key"] = key
	}
	return nil
}
