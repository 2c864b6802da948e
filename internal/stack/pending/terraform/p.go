// Package terraform stands in until the real one lands.
package terraform

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"hearth/internal/lang/terraform/config"
	"hearth/internal/program"
)

type Options struct{ Validate bool }
type Compiled struct{ Program *program.Program }

func Compile(*config.Tree, Options) (*Compiled, hcl.Diagnostics) { panic("not wired yet") }
func (*Compiled) Eval(program.Env, hcl.Expression, map[string]cty.Value) (cty.Value, hcl.Diagnostics) {
	panic("not wired yet")
}
