package kube

import (
	"slices"
	"strings"
)

// smallTable is the most slots that a table keeps in order at all times, and finds by their tags.
const smallTable = 24

// A table holds the objects of one kind in one scope.
type table struct {
	// tags holds a byte of hash for each slot of a small table. In a large fleet
	// most of a lookup is cache misses, and this saves one for each other name.
	tags  [smallTable]byte
	slots []namedSlot // in order of name; some may be empty
	large *largeTable // nil until it has outgrown smallTable

	kind      *kind
	scope     *Scope
	index     tableIndex // the first of those that are kept
	lists     []snapshot
	followers *follower // the bookmarks that have listed it
	// listBalance gains a snapshot's checksum when it is made, and loses it when it is dropped.
	// So it is the sum for the present snapshots, unless one has ever been edited.
	listBalance uintptr

	// Most tables need no more room than this.
	firstSlots [2]namedSlot
	firstSlot  slot
}

// A largeTable makes a write's cost independent of the table's size: new slots are put in order only when somebody asks.
type largeTable struct {
	byName map[string]*slot
	added  []namedSlot // not yet among the table's slots
	sizes  perView[int]
}

// resize follows a change to what one view has in a slot.
func (l *largeTable) resize(view int, before, after *Meta) {
	if before != nil {
		*l.sizes.at(view)--
	}
	if after != nil {
		*l.sizes.at(view)++
	}
}

// size returns how many objects one view has.
func (t *table) size(view int) (n int) {
	if t.large != nil {
		return *t.large.sizes.at(view)
	}
	for _, s := range t.slots {
		if s.seenBy(view) != nil {
			n++
		}
	}
	return n
}

// A namedSlot lets a search compare names without visiting their slots.
type namedSlot struct {
	name string
	*slot
}

func compareNames(a, b namedSlot) int { return strings.Compare(a.name, b.name) }

func (s *Scope) table(k *kind) *table {
	if uint(k.id) < uint(len(s.tables)) {
		return s.tables[k.id]
	}
	return nil
}

func (s *Scope) addTable(k *kind) *table {
	if s.tables == nil {
		s.tables = s.firstTables[:]
	}
	if k.id >= len(s.tables) {
		s.tables = append(s.tables, make([]*table, int(kindCount.Load())-len(s.tables))...)
	}
	t := &table{kind: k, scope: s}
	t.slots, s.tables[k.id] = t.firstSlots[:0], t
	if s.parent != nil {
		s.ns.inChildren.add(k)
	}
	return t
}

// find returns nil if the name has no slot.
func (k *kind) find(key Key) *slot {
	t := key.Scope.table(k)
	switch {
	case t == nil:
		return nil
	case t.large != nil:
		return t.large.byName[key.Name]
	}
	tag := tagOf(key.Name)
	for i, other := range t.tags[:len(t.slots)] {
		if other == tag && sameText(t.slots[i].name, key.Name) {
			return t.slots[i].slot
		}
	}
	return nil
}

// tagOf hashes the end of a name, which is where the names of one table differ.
func tagOf(name string) byte {
	if n := len(name); n >= 2 {
		return name[n-1] + 37*name[n-2]
	}
	return 0
}

func (k *kind) lookUp(key Key, view int) *Meta {
	if s := k.find(key); s != nil {
		return s.seenBy(view)
	}
	return nil
}

// reserve returns the slot of a name, for an object that is stored at once. Empty
// slots are dropped only here and in ordered, so nobody may hold one across a call.
func (k *kind) reserve(key Key) *slot {
	t := key.Scope.table(k)
	switch {
	case t == nil:
		t = key.Scope.addTable(k)
		t.firstSlot.table = t
		t.insert(0, namedSlot{key.Name, &t.firstSlot})
		return &t.firstSlot
	case t.large != nil:
		return t.reserveInLarge(key.Name)
	}
	return t.reserveInSmall(key.Name)
}

func (t *table) reserveInSmall(name string) *slot {
	i, found := slices.BinarySearchFunc(t.slots, namedSlot{name: name}, compareNames)
	if found {
		return t.slots[i].slot
	}
	if spare := slices.IndexFunc(t.slots, namedSlot.empty); spare >= 0 {
		reused := t.slots[spare].slot
		copy(t.tags[spare:], t.tags[spare+1:])
		if t.slots = slices.Delete(t.slots, spare, spare+1); spare < i {
			i--
		}
		t.insert(i, namedSlot{name, reused})
		return reused
	}
	if len(t.slots) >= smallTable {
		t.large = &largeTable{byName: map[string]*slot{}}
		for _, s := range t.slots {
			t.large.byName[s.name] = s.slot
			for view := range t.scope.ns.views {
				t.large.resize(view, nil, s.seenBy(view))
			}
		}
		return t.reserveInLarge(name)
	}
	if len(t.slots) == len(t.firstSlots) {
		t.slots = slices.Grow(t.slots, 10) // a table with a third object is one of machines
	}
	t.insert(i, namedSlot{name, &slot{table: t}})
	return t.slots[i].slot
}

func (t *table) insert(i int, s namedSlot) {
	t.slots = slices.Insert(t.slots, i, s)
	copy(t.tags[i+1:], t.tags[i:])
	t.tags[i] = tagOf(s.name)
}

func (t *table) reserveInLarge(name string) *slot {
	l := t.large
	if s := l.byName[name]; s != nil {
		return s
	}
	if len(l.added) == cap(l.added) {
		t.dropEmpty()
		l.added = slices.Grow(l.added, len(l.byName)) // which pays for the next visit to them all
	}
	s := &slot{table: t}
	l.byName[name], l.added = s, append(l.added, namedSlot{name, s})
	return s
}

func (t *table) dropEmpty() {
	drop := func(s namedSlot) bool {
		if s.empty() {
			delete(t.large.byName, s.name)
		}
		return s.empty()
	}
	t.slots, t.large.added = slices.DeleteFunc(t.slots, drop), slices.DeleteFunc(t.large.added, drop)
}

// ordered returns the slots in order of name. The caller must create no object while it uses them.
func (t *table) ordered() []namedSlot {
	if t.large != nil && len(t.large.added) > 0 {
		t.dropEmpty()
		slices.SortFunc(t.large.added, compareNames)
		t.slots, t.large.added = mergeSlots(t.slots, t.large.added), t.large.added[:0]
	}
	return t.slots
}

// mergeSlots fills the result from its end, so that it can share the first list's memory.
func mergeSlots(old, added []namedSlot) []namedSlot {
	all := append(old, added...)
	for place := len(all) - 1; len(added) > 0; place-- {
		if last := len(old) - 1; last >= 0 && old[last].name > added[len(added)-1].name {
			all[place], old = old[last], old[:last]
		} else {
			all[place], added = added[len(added)-1], added[:len(added)-1]
		}
	}
	return all
}

// eachSlot visits a kind's slots in a scope and its children, in the order of a list. A visit may create objects.
func (s *Scope) eachSlot(k *kind, visit func(*slot)) {
	if t := s.table(k); t != nil {
		for i := 0; i < len(t.ordered()); i++ {
			visited := t.slots[i]
			visit(visited.slot)
			if slots := t.ordered(); i >= len(slots) || !sameText(slots[i].name, visited.name) { // they have moved
				var found bool
				if i, found = slices.BinarySearchFunc(slots, visited, compareNames); !found {
					i--
				}
			}
		}
	}
	for _, child := range s.holders(k) {
		child.eachSlot(k, visit)
	}
}

// eachSlotUnordered spares a large table its sorting.
func (s *Scope) eachSlotUnordered(k *kind, visit func(*slot)) {
	if t := s.table(k); t != nil {
		t.eachSlotUnordered(visit)
	}
	for _, child := range s.holders(k) {
		child.eachSlotUnordered(k, visit)
	}
}

func (t *table) eachSlotUnordered(visit func(*slot)) {
	for _, named := range t.slots {
		visit(named.slot)
	}
	if t.large != nil {
		for _, named := range t.large.added {
			visit(named.slot)
		}
	}
}
