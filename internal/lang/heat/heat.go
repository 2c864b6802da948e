// Package heat compiles Heat templates and environments to programs.
//
// A Loader gathers everything that a stack is made from into a Bundle, which can
// be stored and compiled again later with no file or network access.
package heat

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"hearth/internal/program"
)

// Bundle is all that a stack is made from. It survives encoding/json, and holds secrets.
type Bundle struct {
	// Template and Environments are keys of Files.
	Template     string            `json:"template"`
	Environments []string          `json:"environments,omitempty"`
	Files        map[string][]byte `json:"files"`
	// Parameters are those given outside any environment, each as JSON.
	Parameters map[string]json.RawMessage `json:"parameters,omitempty"`
}

// Request names what to load. Names are paths or http(s) URLs.
type Request struct {
	Template     string
	Environments []string
	Parameters   map[string]string
	// Existing supplies what the request leaves out.
	Existing *Bundle
}

// Loader makes bundles, reading and parsing each file once. It is safe for concurrent use.
type Loader struct {
	// Fetch reads a path or a URL. If nil, the disk and the network are used.
	Fetch func(ctx context.Context, name string) ([]byte, error)
}

// Load returns a bundle even with errors, for its Sources.
func (l *Loader) Load(ctx context.Context, req Request) (*Bundle, hcl.Diagnostics) { panic("todo") }

// Templates lists the templates in a folder and below it.
func (l *Loader) Templates(ctx context.Context, dir string) ([]string, error) { panic("todo") }

// Sources returns the files by the names that diagnostics use, with secrets blanked out.
func (b *Bundle) Sources() map[string][]byte { panic("todo") }

// Omits names the parameters and environments that earlier was given, and b was not.
func (b *Bundle) Omits(earlier *Bundle) (parameters, environments []string) { panic("todo") }

// Options say which stack a bundle is compiled for.
type Options struct {
	StackName, StackID, ProjectID string
	// ValidateOnly makes a parameter with no value unknown, and likewise any of the above that is empty.
	ValidateOnly bool
}

// Stack is a compiled bundle.
type Stack struct {
	Program     *program.Program
	Description string
	Parameters  []Parameter
	// UsesCloud is false if no template that the stack can reach names a cloud type.
	UsesCloud bool
}

// Parameter is one parameter of the root template.
type Parameter struct {
	Name, Type, Label, Description string
	// Default and Value are plain values, marked if Hidden. Default is cty.NilVal if there is none.
	Default, Value    cty.Value
	Hidden, Immutable bool
}

// Compile returns a nil stack only if nothing more can be checked. To report
// every error, validate a stack that is not nil even if there are errors here.
func Compile(b *Bundle, options Options) (*Stack, hcl.Diagnostics) { panic("todo") }

// CheckUpdate refuses a change to an immutable parameter.
func (s *Stack) CheckUpdate(earlier *Bundle) hcl.Diagnostics { panic("todo") }
