// Package glance declares the OS::Glance types.
package glance

import (
	"hearth/internal/provider/openstack/cloud"
	"hearth/internal/provider/openstack/driver"
)

var images = &driver.API{Kind: "glance.image", Noun: "image", Service: cloud.Image, Path: "images", Many: "images"}

// Lookups returns the collections that properties can name, but that no type makes.
func Lookups() []*driver.API { return []*driver.API{images} }
