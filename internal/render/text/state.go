package text

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"

	"hearth/internal/mark"
	"hearth/internal/render"
	"hearth/internal/render/diff"
	"hearth/internal/state"
)

// State writes every object and output.
func (p Printer) State(s *state.State, schemas render.Schemas) error {
	out := p.page()
	defer out.done()
	if len(s.Objects)+len(s.Outputs) == 0 {
		out.line("The state file is empty. No resources are represented.")
	}
	for i, o := range s.Sorted() {
		if i > 0 {
			out.line()
		}
		if err := out.object(o, schemas); err != nil {
			return err
		}
	}
	if len(s.Outputs) > 0 {
		out.line("\n\nOutputs:\n")
		out.outputs(s.Outputs)
	}
	return out.out.Flush()
}

// Object writes one stored object.
func (p Printer) Object(o *state.Object, schemas render.Schemas) error {
	out := p.page()
	defer out.done()
	return out.object(o, schemas)
}

func (p page) object(o *state.Object, schemas render.Schemas) error {
	lines, err := p.view(schemas).Stored(o)
	if err != nil {
		return err
	}
	status := ""
	if o.Deposed != "" {
		status = " (deposed object " + o.Deposed + ")"
	} else if o.Tainted {
		status = " (tainted)"
	}
	p.line("# ", render.Printable(o.Addr.String()+":"+status))
	p.line(diff.Heading(o.Addr, o.Type), " {")
	for _, l := range lines {
		if l.Text == "" {
			l.Depth = 0
		}
		p.line(indent(l.Depth), l.Text)
	}
	p.line("}")
	return nil
}

// Outputs writes a "name = value" line for each output, masking sensitive ones.
func (p Printer) Outputs(outputs map[string]state.Output) {
	out := p.page()
	out.outputs(outputs)
	out.done()
}

func (p page) outputs(outputs map[string]state.Output) {
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		switch o, label := outputs[name], render.Printable(name)+" = "; {
		case o.Error != "":
			p.line(label, "<error: ", render.Printable(o.Error), ">")
		case o.Sensitive && !p.ShowSensitive:
			p.line(label, "<sensitive>")
		default:
			p.line(label, Value(o.Current()))
		}
	}
}

// Value spells v as the console and a named output do. Only marked parts are masked.
func Value(v cty.Value) string {
	var out strings.Builder
	spell(&out, render.Ready(v, nil), "")
	return out.String()
}

func spell(out *strings.Builder, v cty.Value, margin string) {
	ty := v.Type()
	switch {
	case v.HasMark(mark.Ephemeral):
		out.WriteString("(ephemeral value)")
	case v.IsMarked():
		out.WriteString("(sensitive value)")
	case !v.IsKnown():
		out.WriteString("(known after apply)")
	case v.IsNull() && ty.IsCollectionType():
		out.WriteString(conversion(ty) + "(null) /* of " + ty.ElementType().FriendlyName() + " */")
	case v.IsNull() && ty.IsPrimitiveType():
		out.WriteString(conversion(ty) + "(null)")
	case v.IsNull() && ty != cty.DynamicPseudoType:
		out.WriteString("null /* " + ty.FriendlyName() + " */")
	case v.IsNull():
		out.WriteString("null")
	case ty == cty.String && strings.Contains(v.AsString(), "\n"):
		spellParagraph(out, render.Printable(v.AsString()), margin)
	case ty.IsPrimitiveType():
		out.WriteString(render.Primitive(v))
	case ty.IsCapsuleType():
		if held, ok := v.EncapsulatedValue().(*cty.Type); ok {
			out.WriteString(typeexpr.TypeString(*held))
		}
	case ty.IsCollectionType():
		out.WriteString(conversion(ty) + "(")
		spellElements(out, v, margin)
		out.WriteString(")")
	default:
		spellElements(out, v, margin)
	}
}

// conversion names the function that makes a value of a primitive or collection type.
func conversion(ty cty.Type) string {
	kind, _, _ := strings.Cut(ty.FriendlyName(), " ")
	return "to" + kind
}

func spellElements(out *strings.Builder, v cty.Value, margin string) {
	keyed, opening, closing := v.Type().IsMapType() || v.Type().IsObjectType(), "[", "]"
	if keyed {
		opening, closing = "{", "}"
	}
	out.WriteString(opening)
	inner := margin + "  "
	for key, element := range v.Elements() {
		out.WriteString("\n" + inner)
		if keyed {
			out.WriteString(strconv.Quote(key.AsString()) + " = ")
		}
		if spell(out, element, inner); !keyed {
			out.WriteString(",")
		}
	}
	if v.LengthInt() > 0 {
		out.WriteString("\n" + margin)
	}
	out.WriteString(closing)
}

func spellParagraph(out *strings.Builder, text, margin string) {
	lines, end := strings.Split(text, "\n"), "EOT"
	for slices.ContainsFunc(lines, func(line string) bool { return strings.TrimSpace(line) == end }) {
		end += "_"
	}
	opening := "<<"
	if margin != "" {
		opening = "<<-"
	}
	out.WriteString(strings.Join(slices.Concat([]string{opening + end}, lines, []string{end}), "\n"+margin))
}
