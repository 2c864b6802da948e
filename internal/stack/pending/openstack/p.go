// Package openstack stands in until the real one lands.
package openstack

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"hearth/internal/provider"
	"hearth/internal/provider/openstack/cloud"
)

func New(*cloud.Client) provider.Provider { panic("not wired yet") }
func CheckUnclaimed(context.Context, *cloud.Client, string, string) hcl.Diagnostics {
	panic("not wired yet")
}
