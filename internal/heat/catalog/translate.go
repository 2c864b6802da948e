package catalog

import (
	"hearth/internal/heat/schema"
	"hearth/internal/heat/value"
)

// schemaFor returns the schema of the properties, which for a Value depends on them.
func (t *Type) schemaFor(given value.Value) schema.Properties {
	if t.Name != "OS::Heat::Value" {
		return t.Properties
	}
	declared, ok := schema.ParameterType(given.Get("type").AsString())
	if !ok {
		return t.Properties
	}
	return schema.Properties{"type": t.Properties["type"], "value": {Type: declared, Required: true, Update: true}}
}

// translate rewrites the older properties that are more than another name for a newer one.
func translate(typ string, p value.Value) value.Value {
	switch typ {
	case "OS::Heat::Value":
		if !p.Get("type").IsKnown() {
			return p.With("value", value.Unknown().SensitiveIf(p.Get("value").HasSensitive()))
		}
	case "OS::Heat::RandomString":
		class := new(value.Builder).Set("class", p.Get("sequence")).Set("min", value.Int(1)).Map()
		return appendTo(p, "character_classes", "sequence", class)
	case "OS::Neutron::Router":
		return appendTo(p, "l3_agent_ids", "l3_agent_id", p.Get("l3_agent_id"))
	}
	return p
}

// appendTo drops the property old and, if it was set, adds item to a list in its stead.
func appendTo(p value.Value, list, old string, item value.Value) value.Value {
	switch {
	case p.Get(old).IsNull():
		return p
	case !p.Get(old).IsKnown() || !p.Get(list).IsKnown():
		p = p.With(list, value.UnknownOf(value.KindList))
	case p.Get(old).Truthy():
		p = p.With(list, value.List(append(p.Get(list).Items(), item)...))
	}
	return p.Without(old)
}
