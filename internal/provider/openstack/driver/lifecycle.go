package driver

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"hearth/internal/heat/catalog"
	"hearth/internal/heat/value"
	"hearth/internal/provider/native"
	"hearth/internal/provider/openstack/cloud"
)

func (o *Object) plan(ctx context.Context, c *native.Change) error {
	o.creating = c.Prior == nil
	verdict := &Verdict{c}
	if o.memory.Remains {
		c.ReplaceOn(c.Changed...)
		return nil
	}
	warnings, err := o.pin(ctx, c.Changed, c.Final)
	if err == nil && o.adopting {
		err = o.adopt(ctx)
	}
	if err != nil {
		return err
	}
	c.Warnings = append(c.Warnings, warnings...)
	// Another way to name the same object replaces nothing.
	c.Replacing = slices.DeleteFunc(c.Replacing, func(p string) bool { return !o.Changed(p) })
	if o.Type.Review != nil {
		if err := o.Type.Review(ctx, o, verdict); err != nil {
			return err
		}
	}
	a, link := o.Type.API, o.Type.Link
	switch {
	case link != nil && !o.creating && len(c.Changed) > 0 && link.ID(o) != o.ID:
		o.ID = ""
	case o.creating && !c.Final && a != nil:
		demands := []Demand{{a.Service, a.Quota, 1}}
		if o.Type.Demands != nil {
			demands = append(demands, o.Type.Demands(ctx, o)...)
		}
		c.Warnings = append(c.Warnings, o.reserve(ctx, c.Addr, demands)...)
	}
	if name := o.now.Get("name"); o.Type.kind() != "" && o.Changed("name") && !name.IsNull() {
		o.names.coming.Store(pinKey(o.Type.kind(), name.AsString()), true)
	}
	if o.creating {
		// A stack that cannot log in should say so before it changes anything.
		_, err = o.Identity(ctx)
	}
	if o.creating && a != nil && err == nil {
		_, err = o.Endpoint(ctx, a.Service)
	}
	return err
}

// load sets Live.
func (o *Object) load(ctx context.Context) (err error) {
	if link := o.Type.Link; link != nil {
		return link.Check(ctx, o)
	}
	o.Live, err = o.Get(ctx, o.API(), o.ID)
	return GoneUnless(!strings.HasSuffix(o.API().status(o.Live), "DELETED"), err)
}

func (o *Object) read(ctx context.Context) error {
	o.claimed.add(o.ID)
	// The read that follows a create has nothing to add to it.
	if live, fresh := o.created.LoadAndDelete(o.Resource.Addr); fresh {
		o.Live = live.(Doc)
		return o.readAttributes(ctx)
	}
	if o.Resource.Imported() && (o.Type.Link != nil || o.API() != o.Type.API) {
		// Only its properties say where to look.
		return nil
	}
	err := cloud.ErrGone
	if o.ID != noID {
		err = o.load(ctx)
	}
	if cloud.IsGone(err) {
		return o.readRemains(ctx)
	}
	if err == nil && o.Resource.ExternalID.IsNull() && ctx.Value(observing{}) == nil {
		err = o.reportDrift(ctx)
	}
	if err != nil {
		return err
	}
	return o.readAttributes(ctx)
}

// readRemains shows an object that left traces as changed, and plan then replaces it.
func (o *Object) readRemains(ctx context.Context) error {
	if err := o.noteRemains(ctx); err != nil {
		return err
	} else if !o.memory.Remains {
		return native.ErrGone
	}
	for property, p := range o.schema() {
		if p.Update && p.Required {
			o.Resource.Set(property, value.Null())
		}
	}
	return nil
}

func (o *Object) readAttributes(ctx context.Context) error {
	b := new(value.Builder).Merge(o.Resource.Attributes)
	for name := range catalog.Lookup(o.Type.Name).Attributes {
		a := o.Type.attribute(name)
		if a.Costly && !o.Resource.Fetches(name) {
			continue
		}
		v := o.Live[a.Member]
		if a.Get != nil {
			var err error
			if v, err = a.Get(ctx, o); err != nil {
				return err
			}
		}
		b.Set(name, value.From(cloud.AsDoc(Unmarked(Doc{a.Member: v}))[a.Member]))
	}
	if o.Resource.Attributes = b.Map(); o.Type.RefMember != "" {
		o.Resource.Data[refKey] = o.Live.Text(o.Type.RefMember)
	}
	return nil
}

func update(ctx context.Context, o *Object) error {
	if o.adopting {
		if err := o.adopt(ctx); err != nil {
			return err
		}
	}
	var err error
	if o.Type.Link != nil {
		err = o.relink(ctx)
	} else {
		err = o.put(ctx)
	}
	if err == nil {
		err = o.finish(ctx, func(f Field) bool { return o.Changed(f.Property) })
	}
	if err == nil {
		o.dropUnusedPins()
	}
	return err
}

// put sends the update request, if anything belongs in it, and waits for the object to be at rest.
func (o *Object) put(ctx context.Context) error {
	body, err := o.request(ctx)
	if err != nil {
		return err
	}
	a := o.API()
	if len(body) > 0 {
		if _, err := o.Change(ctx, a, o.ID, body); err != nil {
			return err
		}
	}
	// An update may be what mends an object that had failed.
	if err := o.settle(ctx); err != nil && (o.Live == nil || len(body) > 0) {
		return err
	}
	return nil
}

func remove(ctx context.Context, o *Object) error {
	if o.Resource.Released && o.Type.exclusive() {
		// Whatever has its name now is its replacement.
		return nil
	}
	if o.Resource.Snapshot && !o.memory.Remains {
		// There is nothing to save of an object that has failed.
		if err := o.load(ctx); cloud.IgnoreGone(err) != nil {
			return err
		} else if err == nil && !o.API().broken(o.Live) {
			if err := o.Type.Snapshot(ctx, o); err != nil {
				return err
			}
		}
	}
	switch t := o.Type; {
	case t.Link != nil:
		return o.untie(ctx)
	case t.Delete != nil:
		target := *o
		if o.memory.Remains {
			target.ID = ""
		}
		return cloud.IgnoreGone(t.Delete(ctx, &target))
	default:
		return o.Remove(ctx, o.API(), o.ID)
	}
}

func release(ctx context.Context, o *Object) error {
	if o.Type.exclusive() || o.memory.Remains {
		return remove(ctx, o)
	}
	return cloud.IgnoreGone(o.Type.Release(ctx, o))
}

// restore cannot bring back an exclusive object under its ID: the next refresh finds it gone.
func restore(ctx context.Context, o *Object) error {
	switch {
	case o.Type.Link != nil:
		return o.tie(ctx)
	case o.Type.Restore == nil || o.memory.Remains:
		return nil
	default:
		return cloud.IgnoreGone(o.Type.Restore(ctx, o))
	}
}

// Unmark takes the mark off an object.
func (s *Session) Unmark(ctx context.Context, a *API, d Doc) (err error) {
	switch {
	case a.Frozen || a.Mark.Of(d) == "":
	case a.Mark == InMetadata:
		err = s.Send(ctx, a, http.MethodDelete, nil, a.id(d), "metadata", markKey)
	case a.Mark == InTags:
		_, err = s.Change(ctx, a, a.id(d), Doc{"tags": Unmarked(d["tags"])})
	default:
		text, _ := splitMark(d.Text("description"))
		_, err = s.Change(ctx, a, a.id(d), Doc{"description": text})
	}
	return cloud.IgnoreGone(err)
}

func disown(ctx context.Context, o *Object) error {
	var errs []error
	if o.Type.Disown != nil {
		errs = append(errs, o.Type.Disown(ctx, o))
	}
	if o.Type.API != nil && o.Type.API.Mark != NoMark && !o.memory.Remains {
		err := o.load(ctx)
		if err == nil {
			err = o.Unmark(ctx, o.API(), o.Live)
		}
		errs = append(errs, cloud.IgnoreGone(err))
	}
	return errors.Join(errs...)
}

func (t *Type) exclusive() bool { return t.Exclusive || t.Link != nil && !t.Link.Lasting }

// kind returns the constraint that other properties name the type's objects by.
func (t *Type) kind() string {
	if t.API != nil {
		return t.API.Kind
	}
	return t.Link.Kind
}

func (t *Type) attribute(name string) Attribute {
	a := Attribute{Name: name}
	if i := slices.IndexFunc(t.Attributes, func(a Attribute) bool { return a.Name == name }); i >= 0 {
		a = t.Attributes[i]
	} else if name == "show" {
		a.Costly, a.Get = true, func(_ context.Context, o *Object) (any, error) { return maps.Clone(o.Live), nil }
	}
	if a.Member == "" {
		a.Member = name
	}
	return a
}
