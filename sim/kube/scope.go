package kube

import (
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/rollsim/rollsim/sim"
)

// A Scope is a namespace, or the objects within one that share a label, such as
// those of one pool. Lists and faults select by scope, and each scope has its
// own stream of latencies.
type Scope struct {
	id       int
	name     string
	parent   *Scope
	children []*Scope
	ns       *namespace
	tables   []*table // by kind
	random   sim.Stream
	names    sim.Stream
	work     Work
}

// Work counts what controllers have done.
type Work struct {
	Writes, Reads, Reconciles int64 // Reads counts live ones only
}

// ID numbers the server's scopes from zero.
func (s *Scope) ID() int { return s.id }

// Name returns the scope's own name.
func (s *Scope) Name() string { return s.name }

// Parent returns the namespace that holds the scope; a namespace returns itself.
func (s *Scope) Parent() *Scope { return s.ns.root }

// Children returns the scopes within a namespace.
func (s *Scope) Children() []*Scope { return s.children }

// Key returns the key of the object that has the scope's own name.
func (s *Scope) Key() Key { return Key{s, s.name} }

// Work returns what controllers have done to this scope, without its children.
func (s *Scope) Work() Work { return s.work }

func (s *Scope) String() string {
	if s.parent == nil {
		return s.name
	}
	return s.parent.name + "/" + s.name
}

// GenerateName returns prefix with a random suffix, as the API server would.
func (s *Scope) GenerateName(prefix string) string {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789"
	suffix := [6]byte{'-'}
	for i, n := 1, s.names.Uint64(); i < len(suffix); i, n = i+1, n/uint64(len(alphabet)) {
		suffix[i] = alphabet[n%uint64(len(alphabet))]
	}
	return prefix + string(suffix[:])
}

// A namespace is what a root scope shares with its children: their watches.
type namespace struct {
	root     *Scope
	edits    *editCheck       // the server's
	watchers perView[watcher] // a view that no process has here has a zero watcher
	views    int              // one more than the highest view in use
	outages  [apiCount][]*Trigger
}

// A watcher is one process's connection to one namespace.
type watcher struct {
	cached  kindSet // the process's, here so that a write need not visit it
	process *Process
	listed  [apiCount]uint32 // events up to this version are covered by a list
	arrival []time.Duration  // by stream: when its last event arrives
	drawnAt time.Duration    // writes of one instant share a lag, so that an atomic change stays so
	lag     time.Duration
	// laggedBy is the last fault to have delayed an event, and so those behind it.
	laggedBy *Trigger
}

// A table holds the objects of one kind in one scope, in order of name.
type table struct {
	kind  *kind
	scope *Scope
	slots []namedSlot
	first [2]namedSlot     // most tables hold no more
	lists perView[[]*Meta] // snapshots; nil when out of date
	// listBalance gains a snapshot's checksum when it is made, and loses it when it is dropped.
	// So it is the sum for the present snapshots, unless one has ever been edited.
	listBalance uintptr
	journal     *journal // the first of those that bookmarks keep
}

// A namedSlot lets a search compare names without visiting their slots.
type namedSlot struct {
	name string
	*slot
}

// A slot is one name, as the store and each cache see it. Keeping the caches
// here costs a pointer for each, where maps of their own would cost a lookup.
type slot struct {
	table      *table
	views      perView[*Meta]
	inFlight   int32
	dependents []UID // of the stored object
}

func (s *Scope) table(k *kind) *table {
	if k.id < len(s.tables) {
		return s.tables[k.id]
	}
	return nil
}

func (t *table) search(name string) (int, bool) {
	// A key usually holds the very string that the object was created with. In a large
	// fleet, comparing addresses first saves a cache miss for each name.
	if len(t.slots) <= 16 {
		for i := range t.slots {
			if other := t.slots[i].name; unsafe.StringData(other) == unsafe.StringData(name) && len(other) == len(name) {
				return i, true
			}
		}
	}
	low, high := 0, len(t.slots)
	for low < high {
		middle := (low + high) / 2
		switch order := strings.Compare(t.slots[middle].name, name); {
		case order == 0:
			return middle, true
		case order < 0:
			low = middle + 1
		default:
			high = middle
		}
	}
	return low, false
}

func (k *kind) find(key Key) *slot {
	if t := key.Scope.table(k); t != nil {
		if i, ok := t.search(key.Name); ok {
			return t.slots[i].slot
		}
	}
	return nil
}

func (k *kind) lookUp(key Key, view int) *Meta {
	if s := k.find(key); s != nil {
		return s.seenBy(view)
	}
	return nil
}

func (k *kind) reserve(key Key) *slot {
	scope := key.Scope
	if k.id >= len(scope.tables) {
		scope.tables = append(scope.tables, make([]*table, int(kindCount.Load())-len(scope.tables))...)
	}
	t := scope.tables[k.id]
	if t == nil {
		t = &table{kind: k, scope: scope}
		t.slots = t.first[:0]
		scope.tables[k.id] = t
	}
	i, ok := t.search(key.Name)
	if !ok {
		if len(t.slots) == len(t.first) {
			t.slots = slices.Grow(t.slots, 10) // a table with a third object is one of machines
		}
		t.slots = slices.Insert(t.slots, i, namedSlot{key.Name, &slot{table: t}})
	}
	return t.slots[i].slot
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

func (s *slot) set(view int, object *Meta) {
	t := s.table
	if list := t.lists.at(view); *list != nil {
		t.listBalance -= listChecksum(*list)
		*list = nil
	}
	place := s.views.at(view)
	old := *place
	*place = object
	if t.journal != nil {
		t.record(view, old, object)
	}
	if old != nil && !s.holds(old) {
		t.scope.ns.edits.retire(t.kind, old)
	}
}

// release drops the slot once nobody can see or will hear of its object.
func (s *slot) release() {
	if s.stored() != nil || s.inFlight > 0 {
		return
	}
	for view := range s.table.scope.ns.views {
		if s.seenBy(view) != nil {
			return
		}
	}
	t := s.table
	for i := range t.slots {
		if t.slots[i].slot == s {
			t.slots = slices.Delete(t.slots, i, i+1)
			return
		}
	}
}

// seenBy returns the table's objects as one view has them. In a large pool this is the hottest loop.
func (t *table) seenBy(view int) []*Meta {
	objects, n := make([]*Meta, len(t.slots)), 0
	for i := range t.slots {
		if object := t.slots[i].seenBy(view); object != nil {
			objects[n] = object
			n++
		}
	}
	return objects[:n:n]
}

// list returns an immutable snapshot, so that a caller may sleep while it iterates.
func (k *kind) list(scope *Scope, view int) []*Meta {
	var objects []*Meta
	if t := scope.table(k); t != nil {
		snapshot := t.lists.at(view)
		if *snapshot == nil {
			objects = t.seenBy(view)
			*snapshot = objects
			t.listBalance += listChecksum(objects)
		}
		objects = *snapshot
	}
	for _, child := range scope.children {
		objects = append(objects, k.list(child, view)...)
	}
	return objects
}
