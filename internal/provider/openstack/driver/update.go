package driver

import (
	"context"
)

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
