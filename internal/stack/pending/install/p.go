// Package install stands in until the real one lands.
package install

import (
	"errors"
	"io"

	"github.com/hashicorp/hcl/v2"

	"hearth/internal/addr"
	"hearth/internal/provider"
)

type Options struct {
	Dir, DataDir string
	Env          []string
	Log          io.Writer
}
type Workdir struct{}

func Open(Options) (*Workdir, hcl.Diagnostics)      { return &Workdir{}, nil }
func (*Workdir) Host() string                       { return "" }
func (*Workdir) Versions() map[addr.Source]string   { return nil }
func (*Workdir) Selections() map[addr.Source]string { return nil }
func (*Workdir) Factory(map[addr.Source][]string) (provider.Factory, hcl.Diagnostics) {
	return func(addr.Source) (provider.Provider, error) { return nil, errors.New("plugins are not wired yet") }, nil
}
