package kube

import "context"

// Create stores a new object, and refreshes the caller's copy.
func (k *Kind[M, S, T]) Create(ctx context.Context, object *Object[M, S, T]) error {
	return k.create(clientOf(ctx), object, k.Plain)
}

// Restore is Create from outside, except that the object keeps its status, as if
// it had been read from a backup of the store. A controller's is dropped all the same.
func (k *Kind[M, S, T]) Restore(ctx context.Context, object *Object[M, S, T]) error {
	c := clientOf(ctx)
	return k.create(c, object, k.Plain || c.process == nil)
}

func (k *Kind[M, S, T]) create(c *client, object *Object[M, S, T], withStatus bool) error {
	call, err := c.send(&k.kind, Create, object.Key)
	if err != nil {
		return err
	}
	if object.ResourceVersion != (ResourceVersion{}) {
		return call.finish(ErrInternal)
	}
	slot := k.reserve(object.Key)
	if slot.stored() != nil {
		return call.finish(ErrAlreadyExists)
	}
	stored := k.storable(object)
	stored.UID, stored.CreatedAt = c.server.collector.register(slot), c.server.kernel.Now()
	stored.Deleting, stored.DeletedAt, stored.Generation = false, 0, 1
	if k.Plain {
		stored.Generation = 0
	}
	if !withStatus {
		stored.Status = *new(T)
	}
	c.server.commit(slot, &stored.Meta)
	if err = call.finish(nil); err == nil {
		*object = *stored
	}
	return err
}

// Update replaces all but the status, unless the object has changed since it
// was read. It refreshes the caller's copy.
func (k *Kind[M, S, T]) Update(ctx context.Context, object *Object[M, S, T]) error {
	return k.update(clientOf(ctx), object, false)
}

// UpdateStatus is Update for the status alone.
func (k *Kind[M, S, T]) UpdateStatus(ctx context.Context, object *Object[M, S, T]) error {
	return k.update(clientOf(ctx), object, true)
}

func (k *Kind[M, S, T]) update(c *client, object *Object[M, S, T], status bool) error {
	call, err := c.send(&k.kind, Update, object.Key)
	if err != nil {
		return err
	}
	slot := k.find(object.Key)
	c.checkSent(&k.kind, slot, &object.Meta)
	if err = check(slot, Preconditions{object.UID, object.ResourceVersion}); err != nil {
		return call.finish(err)
	}
	if object.ResourceVersion == (ResourceVersion{}) && !k.Plain {
		return call.finish(ErrInvalid)
	}
	next := *object
	if err = call.finish(k.put(c.server, slot, &next, status)); err == nil {
		*object = next
	}
	return err
}

// Patch sends the fields outside the status that differ between base and
// changed, and makes no call if there are none. It applies to whatever has that
// name now, so the last writer wins, unless preconditions say otherwise.
func (k *Kind[M, S, T]) Patch(ctx context.Context, base, changed *Object[M, S, T], only ...Preconditions) error {
	if base.Spec == changed.Spec && base.Marks == changed.Marks && base.Meta == changed.Meta {
		return nil
	}
	return k.patch(clientOf(ctx), base, changed, false, only)
}

// PatchStatus is Patch for the status alone.
func (k *Kind[M, S, T]) PatchStatus(ctx context.Context, base, changed *Object[M, S, T], only ...Preconditions) error {
	if base.Status == changed.Status {
		return nil
	}
	return k.patch(clientOf(ctx), base, changed, true, only)
}

func (k *Kind[M, S, T]) patch(c *client, base, changed *Object[M, S, T], status bool, only []Preconditions) error {
	call, err := c.send(&k.kind, Patch, base.Key)
	if err != nil {
		return err
	}
	slot := k.find(base.Key)
	c.checkSent(&k.kind, slot, &changed.Meta)
	if err = check(slot, only...); err != nil {
		return call.finish(err)
	}
	next := *changed
	if slot.stored() != &base.Meta {
		next = *k.typed(slot.stored())
		k.layout.merge(&next.Meta, &base.Meta, &changed.Meta)
	}
	return call.finish(k.put(c.server, slot, &next, status))
}

// put validates and stores one half of next, and leaves the result in it.
func (k *Kind[M, S, T]) put(s *Server, slot *slot, next *Object[M, S, T], status bool) error {
	old := k.typed(slot.stored())
	if status {
		next.Meta, next.Marks, next.Spec = old.Meta, old.Marks, old.Spec
		if next.Status == old.Status {
			return nil
		}
	} else {
		next.UID, next.ResourceVersion, next.Generation = old.UID, old.ResourceVersion, old.Generation
		next.CreatedAt, next.Deleting, next.DeletedAt, next.Status = old.CreatedAt, old.Deleting, old.DeletedAt, old.Status
		sameSpec := next.Spec == old.Spec
		switch {
		case sameSpec && next.Marks == old.Marks && next.Meta == old.Meta:
			return nil
		case old.Immutable && (!sameSpec || !next.Immutable), old.Deleting && addsFinalizer(&old.Meta, &next.Meta):
			return ErrInvalid
		case old.Deleting && next.Finalizers.empty():
			s.commit(slot, nil) // the write itself is never stored
			return nil
		case !sameSpec && !k.Plain:
			next.Generation++
		}
	}
	stored := k.storable(next)
	if k.Admit != nil && !status {
		k.Admit(stored)
	}
	s.commit(slot, &stored.Meta)
	*next = *stored
	return nil
}

func addsFinalizer(old, next *Meta) bool {
	for name := range next.Finalizers.All() {
		if !old.Finalizers.Has(name) {
			return true
		}
	}
	return false
}

// Preconditions make a call fail with [ErrConflict] unless the stored object
// matches those that are set.
type Preconditions struct {
	UID             UID
	ResourceVersion ResourceVersion
}

func check(slot *slot, only ...Preconditions) error {
	if slot == nil || slot.stored() == nil {
		return ErrNotFound
	}
	stored := slot.stored()
	for _, p := range only {
		if p.UID != 0 && p.UID != stored.UID || p.ResourceVersion.n != 0 && p.ResourceVersion != stored.ResourceVersion {
			return ErrConflict
		}
	}
	return nil
}

// A Propagation says what a deletion does to dependents. Its value is the
// finalizer that holds the owner meanwhile.
type Propagation string

// The propagation policies.
const (
	Background Propagation = ""
	Orphan     Propagation = "orphan"
	Foreground Propagation = "foregroundDeletion"
)

// DeleteOptions qualifies a deletion.
type DeleteOptions struct {
	Preconditions
	Propagation Propagation
}

// Delete removes an object or, if it has finalizers, marks it as deleting.
func (k *Kind[M, S, T]) Delete(ctx context.Context, key Key, options ...DeleteOptions) error {
	c := clientOf(ctx)
	call, err := c.send(&k.kind, Delete, key)
	if err != nil {
		return err
	}
	var o DeleteOptions
	if len(options) > 0 {
		o = options[0]
	}
	slot := k.find(key)
	if err = check(slot, o.Preconditions); err == nil {
		c.server.delete(slot, o.Propagation)
	}
	return call.finish(err)
}

func (s *Server) delete(slot *slot, propagation Propagation) {
	k, old := slot.table.kind, slot.stored()
	switch {
	case old.Deleting:
	case old.Finalizers.empty() && propagation == Background:
		s.commit(slot, nil)
	default:
		next := k.clone(old)
		next.Deleting, next.DeletedAt = true, s.kernel.Now()
		if !k.Plain {
			next.Generation++
		}
		if propagation != Background {
			next.Finalizers = next.Finalizers.With(string(propagation))
		}
		s.commit(slot, next)
	}
}

// CreateOrUpdate does what controller-runtime's function of that name does. It
// passes mutate the cached object, or an empty one with this key; creates the
// result if the cache had none; and otherwise updates it if it differs.
func (k *Kind[M, S, T]) CreateOrUpdate(ctx context.Context, key Key, mutate func(Object[M, S, T]) Object[M, S, T]) error {
	old := k.Get(ctx, key)
	if old == nil {
		object := mutate(Object[M, S, T]{Meta: Meta{Key: key}})
		return k.Create(ctx, &object)
	}
	if object := mutate(*old); object != *old {
		return k.Update(ctx, &object)
	}
	return nil
}
