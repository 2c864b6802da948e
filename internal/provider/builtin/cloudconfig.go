package builtin

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"hearth/internal/heat/value"
	"hearth/internal/provider/native"
)

// cloudConfig writes the document as PyYAML does for Heat, and for cloud-init to read as YAML 1.1.
func cloudConfig(c *native.Change) (value.Value, error) {
	document := c.Get("cloud_config")
	if c.Prior != nil && !c.Changes("cloud_config") {
		return only("config", c.Prior.Attributes.Get("config").SensitiveIf(document.HasSensitive())), nil
	}
	text := value.UnknownOf(value.KindString)
	if document.IsWhollyKnown() {
		out, err := yaml.Dump(yamlNode(document), yaml.WithIndent(2), yaml.WithCompactSeqIndent(), yaml.WithLineWidth(80), yaml.WithUnicode(false))
		if err != nil {
			return value.Null(), fmt.Errorf("cloud_config cannot be written as YAML: %w", err)
		}
		text = value.String("#cloud-config\n" + string(out))
	}
	return only("config", text.SensitiveIf(document.HasSensitive())), nil
}

// notText matches what YAML 1.1 reads as something other than a string, unless it is quoted.
var notText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(|~|<<|=|null|Null|NULL|yes|Yes|YES|no|No|NO|true|True|TRUE|false|False|FALSE|on|On|ON|off|Off|OFF` +
		`|[-+]?(0b[01_]+|0[0-7_]*|0x[\da-fA-F_]+|[1-9][\d_]*(:[0-5]?\d)*|\d[\d_]*(:[0-5]?\d)+\.[\d_]*|\d[\d_]*\.[\d_]*([eE][-+]\d+)?|\.(inf|Inf|INF))` +
		`|\.\d[\d_]*([eE][-+]\d+)?|\.(nan|NaN|NAN)|\d{4}-\d\d-\d\d|\d{4}-\d\d?-\d\d?([Tt]|[ \t]+)\d\d?:\d\d:\d\d.*)$`)
})

func yamlNode(v value.Value) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode}
	switch v.Kind() {
	case value.KindMap:
		n.Kind = yaml.MappingNode
		for _, key := range slices.Sorted(slices.Values(v.Keys())) {
			n.Content = append(n.Content, yamlNode(value.String(key)), yamlNode(v.Get(key)))
		}
	case value.KindList:
		n.Kind = yaml.SequenceNode
		for _, item := range v.Items() {
			n.Content = append(n.Content, yamlNode(item))
		}
	case value.KindString:
		if n.Value = v.AsString(); strings.Contains(n.Value, "\n") || notText().MatchString(n.Value) {
			n.Style = yaml.SingleQuotedStyle
		}
	case value.KindFloat:
		n.Value = v.Repr()
		if f := v.AsFloat(); math.IsNaN(f) || math.IsInf(f, 0) {
			n.Value = strings.NewReplacer("inf", ".inf", "nan", ".nan").Replace(n.Value)
		} else if !strings.Contains(n.Value, ".") {
			n.Value = strings.Replace(n.Value, "e", ".0e", 1)
		}
	default:
		n.Value = v.JSON()
	}
	return n
}
