package config

import "github.com/hashicorp/hcl/v2"

// Call is a module block.
type Call struct {
	Name string
	// Source and Version may read variables and locals. Version is nil if it is not given.
	Source, Version hcl.Expression
	Repetition
	Arguments hcl.Attributes
	DependsOn []hcl.Traversal
	// Providers maps the child's names for configurations to the caller's.
	Providers map[ProviderName]ProviderRef
	Range     hcl.Range
}

var (
	callSchema = &hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "source", Required: true}, {Name: "version"}, {Name: "count"}, {Name: "for_each"}, {Name: "depends_on"}, {Name: "providers"}},
		Blocks:     []hcl.BlockHeaderSchema{{Type: "_"}, {Type: "lifecycle"}, {Type: "locals"}, {Type: "provider", LabelNames: []string{"type"}}},
	}
	callLifecycleSchema = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "enabled"}}}
)

func (d *decoder) call(block *hcl.Block) *Call {
	content, body := d.meta(block, callSchema)
	attrs := content.Attributes
	d.name(block.Labels[0], block.LabelRanges[0], "module instance name")
	d.reserved(content, "module", "locals", "provider")
	arguments, diags := body.JustAttributes()
	d.ok(diags)
	return &Call{
		Name: block.Labels[0], Source: expression(attrs["source"]), Version: expression(attrs["version"]),
		Repetition: d.repetition(content, d.lifecycle(content, callLifecycleSchema).Attributes["enabled"]),
		Arguments:  arguments, DependsOn: d.dependsOn(attrs["depends_on"]), Providers: d.passedProviders(attrs["providers"]), Range: block.DefRange,
	}
}

func (d *decoder) passedProviders(attr *hcl.Attribute) map[ProviderName]ProviderRef {
	if attr == nil {
		return nil
	}
	pairs, diags := hcl.ExprMap(attr.Expr)
	d.ok(diags)
	passed := map[ProviderName]ProviderRef{}
	for _, pair := range pairs {
		inChild := d.providerRef(hcl.UnwrapExpression(pair.Key))
		if other, taken := passed[inChild.ProviderName]; taken {
			d.errorf(inChild.Range, "Duplicate provider address", "A provider configuration was already passed to %s at %s.", inChild, other.Range)
		}
		if inChild.Key != nil {
			d.errorf(inChild.Range, "Invalid provider configuration reference", "The name of a configuration in the child module cannot have an instance key.")
		}
		passed[inChild.ProviderName] = d.providerRef(pair.Value)
	}
	return passed
}
