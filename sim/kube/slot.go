package kube

// A slot is one name, as the store and each cache see it. Keeping the caches
// here costs a pointer for each, where maps of their own would cost a lookup.
type slot struct {
	table    *table
	views    perView[*Meta]
	inFlight int32 // watch events

	// These are the garbage collector's, and are of the stored object.
	ownedSince uint32      // the version at which it got its present owners
	dependents *dependents // nil until it has any
}

// stored returns the object as the API server has it, or nil.
func (s *slot) stored() *Meta { return s.views.first[live] }

// seenBy returns the object as one view has it, or nil.
func (s *slot) seenBy(view int) *Meta {
	if uint(view) < inlineViews { // every read comes through here
		return s.views.first[view]
	}
	return *s.views.at(view)
}

// holds reports whether the store or any cache has this very version.
func (s *slot) holds(object *Meta) bool {
	_ = [5]*Meta(s.views.first) //nolint:unconvert // fails to compile if inlineViews changes
	for views := &s.views; views != nil; views = views.more {
		if v := &views.first; v[0] == object || v[1] == object || v[2] == object || v[3] == object || v[4] == object {
			return true
		}
	}
	return false
}

// empty reports whether nobody can see or will hear of an object here.
func (s *slot) empty() bool {
	for views := &s.views; views != nil; views = views.more {
		if views.first != [inlineViews]*Meta{} {
			return false
		}
	}
	return s.inFlight == 0
}

// set is the only way to change what a view has.
func (s *slot) set(view int, object *Meta) {
	t, place := s.table, s.views.at(view)
	old := *place
	*place = object
	t.dropSnapshot(view)
	if t.followers != nil {
		t.record(view, old, object)
	}
	if t.large != nil {
		t.large.resize(view, old, object)
	}
	for index := t.index; index != nil; index = index.next() {
		index.update(view, s, old, object)
	}
	if old != nil && !s.holds(old) {
		t.scope.ns.edits.retire(t.kind, old)
	}
}
