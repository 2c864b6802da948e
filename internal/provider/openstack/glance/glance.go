// Package glance declares OS::Glance::WebImage.
package glance

import (
	"context"
	"net/http"

	"hearth/internal/provider/openstack/cloud"
	"hearth/internal/provider/openstack/driver"
)

type (
	doc    = driver.Doc
	object = driver.Object
)

// The mark is a tag because snapshots and volumes inherit an image's properties.
var images = &driver.API{
	Kind: "glance.image", Noun: "image", Service: cloud.Image, Path: "images", Many: "images", UpdateMethod: driver.JSONPatch,
	Project: "owner", Mark: driver.InTags,
	Status: "status", Ready: []string{"active", "deactivated", "queued"}, Busy: []string{"saving", "uploading", "importing"},
}

// Lookups returns how images are found. Without "eq:", Glance takes a colon in a name for an operator.
func Lookups() []*driver.API {
	named := *images
	named.Lookup = func(ctx context.Context, s *driver.Session, text string) ([]doc, error) {
		return s.Search(ctx, images, text, "name", "eq:"+text)
	}
	return []*driver.API{&named}
}

// Types returns the package's types.
func Types() []*driver.Type {
	t := &driver.Type{
		Name: "OS::Glance::WebImage", API: images,
		Fields: []driver.Field{
			{Property: "extra_properties", Spread: true},
			{Property: "owner", Removed: driver.Keep{}},
			{Property: "location", Later: true, Update: download},
			{Property: "members", Later: true, Update: setMembers, Get: func(ctx context.Context, o *object) (any, error) { return members(ctx, o) }},
			{Property: "active", Later: true, Update: setActive, Get: func(_ context.Context, o *object) (any, error) { return isActive(o), nil }},
		},
		Amend: func(_ context.Context, o *object, body doc) error {
			for key := range o.Old.Doc("extra_properties") {
				if !o.Props.Doc("extra_properties").Has(key) {
					body[key] = nil
				}
			}
			return nil
		},
	}
	for _, property := range []string{"architecture", "kernel_id", "ramdisk_id", "os_distro", "os_version"} {
		t.Fields = append(t.Fields, driver.Field{Property: property, Removed: driver.Null{}})
	}
	return []*driver.Type{t}
}

func download(ctx context.Context, o *object) error {
	method := doc{"method": doc{"name": "web-download", "uri": o.Props["location"]}}
	if err := o.Send(ctx, images, http.MethodPost, method, o.ID, "import"); err != nil {
		return err
	}
	// The image stays queued until the download is over, and goes back to that if it fails.
	return cloud.Poll(ctx, cloud.Patience, func() (bool, error) {
		image, err := o.Await(ctx, images, o.ID)
		if err == nil && image.Text("status") == "queued" && (image.Text("os_glance_failed_import") != "" || !image.Has("os_glance_import_task")) {
			err = driver.Fault("location", "Glance could not import the image from there.")
		}
		return image.Text("status") == "active", err
	})
}

func members(ctx context.Context, o *object) ([]string, error) {
	if o.Live.Text("visibility") != "shared" {
		return nil, nil
	}
	docs, err := o.List(ctx, images.Request(http.MethodGet, nil, o.ID, "members"), "members")
	return cloud.Pluck(docs, "member_id"), err
}

func setMembers(ctx context.Context, o *object) error {
	have, err := members(ctx, o)
	if err != nil {
		return err
	}
	return driver.Reconcile(have, o.Props.Texts("members"), func(project string) error {
		return o.Send(ctx, images, http.MethodPost, doc{"member": project}, o.ID, "members")
	}, func(project string) error {
		return o.Send(ctx, images, http.MethodDelete, nil, o.ID, "members", project)
	})
}

func isActive(o *object) bool { return o.Live.Text("status") != "deactivated" }

func setActive(ctx context.Context, o *object) error {
	if isActive(o) == o.Props.Bool("active") {
		return nil
	}
	action := "reactivate"
	if isActive(o) {
		action = "deactivate"
	}
	return o.Send(ctx, images, http.MethodPost, nil, o.ID, "actions", action)
}
