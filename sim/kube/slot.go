package kube

// A slot is one name, as the store and each cache see it. Keeping the caches
// here costs a pointer for each, where maps of their own would cost a lookup.
type slot struct {
	views    [inlineViews]*Meta
	table    *table
	inFlight int32 // watch events
	// ownedSince is the version at which the stored object got its present owners.
	ownedSince uint32
	extra      *slotExtra // nil until it is needed, which keeps a slot within a cache line
}

type slotExtra struct {
	dependents []dependent  // of the stored object
	first      [1]dependent // most owners are Machines, which have no more
	moreViews  *perView[*Meta]
}

func (s *slot) extras() *slotExtra {
	if s.extra == nil {
		s.extra = &slotExtra{}
		s.extra.dependents = s.extra.first[:0]
	}
	return s.extra
}

// stored returns the object as the API server has it, or nil.
func (s *slot) stored() *Meta { return s.views[live] }

// seenBy returns the object as one view has it, or nil.
func (s *slot) seenBy(view int) *Meta {
	if uint(view) < inlineViews { // every read comes through here
		return s.views[view]
	}
	return *s.place(view)
}

func (s *slot) place(view int) **Meta {
	if uint(view) < inlineViews {
		return &s.views[view]
	}
	extra := s.extras()
	if extra.moreViews == nil {
		extra.moreViews = new(perView[*Meta])
	}
	return extra.moreViews.at(view - inlineViews)
}

// holds reports whether the store or any cache has this very version.
func (s *slot) holds(object *Meta) bool {
	for view := range s.table.scope.ns.views {
		if s.seenBy(view) == object {
			return true
		}
	}
	return false
}

// empty reports whether nobody can see or will hear of an object here.
func (s *slot) empty() bool {
	if s.stored() != nil || s.inFlight > 0 {
		return false
	}
	for view := firstCache; view < s.table.scope.ns.views; view++ {
		if s.seenBy(view) != nil {
			return false
		}
	}
	return true
}

// set is the only way to change what a view has.
func (s *slot) set(view int, object *Meta) {
	t, place := s.table, s.place(view)
	old := *place
	*place = object
	if old != nil && !s.holds(old) {
		t.scope.ns.edits.retire(t.kind, old)
	}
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
}
