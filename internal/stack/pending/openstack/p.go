// Package openstack stands in until the real one lands.
package openstack

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"hearth/internal/provider"
	"hearth/internal/provider/builtin"
	"hearth/internal/provider/openstack/cloud"
)

func New(*cloud.Client) provider.Provider { return builtin.New() }
func CheckUnclaimed(context.Context, *cloud.Client, string, string) hcl.Diagnostics {
	panic("not wired yet")
}
