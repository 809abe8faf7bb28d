package kube

import (
	"slices"

	"github.com/google/btree"
)

// A tableIndex hears of every change to a table.
type tableIndex interface {
	update(view int, s *slot, before, after *Meta)
	next() tableIndex
}

// keptGroups are an [Index]'s groups for one view of one table.
type keptGroups[O, K comparable] struct {
	index     *Index[O, K]
	table     *table
	view      int
	following tableIndex
	groups    []keptGroup[K] // none is empty
	// nodes is nil until somebody looks for members in a large table. Only from then on are they kept.
	nodes *btree.FreeListG[namedSlot]

	firstGroups [4]keptGroup[K]
}

type keptGroup[K comparable] struct {
	Group[K]
	members *btree.BTreeG[namedSlot]
}

// keptFor builds the groups when they are first asked for.
func (x *Index[O, K]) keptFor(t *table, view int) *keptGroups[O, K] {
	for index := t.index; index != nil; index = index.next() {
		if kept, ok := index.(*keptGroups[O, K]); ok && kept.index == x && kept.view == view {
			return kept
		}
	}
	kept := &keptGroups[O, K]{index: x, table: t, view: view, following: t.index}
	kept.rebuild()
	t.index = kept
	return kept
}

func (k *keptGroups[O, K]) rebuild() {
	k.groups = k.firstGroups[:0]
	k.table.eachSlotUnordered(func(s *slot) { k.update(k.view, s, nil, s.seenBy(k.view)) })
}

func (k *keptGroups[O, K]) next() tableIndex { return k.following }

func (k *keptGroups[O, K]) update(view int, s *slot, before, after *Meta) {
	if view != k.view {
		return
	}
	var from, to K
	if before != nil {
		from = k.index.keyOf(before)
	}
	if after != nil {
		to = k.index.keyOf(after)
	}
	if before != nil && after != nil && from == to {
		return
	}
	if before != nil {
		k.remove(from, before.Name)
	}
	if after != nil {
		k.add(to, namedSlot{after.Name, s})
	}
}

// place returns the number of groups if a key has none.
func (k *keptGroups[O, K]) place(key K) (i int) {
	for i < len(k.groups) && k.groups[i].Key != key {
		i++
	}
	return i
}

func (k *keptGroups[O, K]) add(key K, member namedSlot) {
	i := k.place(key)
	if i == len(k.groups) {
		k.groups = append(k.groups, keptGroup[K]{Group: Group[K]{Key: key}})
	}
	g := &k.groups[i]
	if g.Count++; k.nodes == nil {
		return
	}
	if g.members == nil {
		const degree = 16
		g.members = btree.NewWithFreeListG(degree, func(a, b namedSlot) bool { return a.name < b.name }, k.nodes)
	}
	g.members.ReplaceOrInsert(member)
}

func (k *keptGroups[O, K]) remove(key K, name string) {
	i := k.place(key)
	if i == len(k.groups) {
		panic("kube: an indexed object was " + ErrEdited.Error())
	}
	g := &k.groups[i]
	if g.members != nil {
		g.members.Delete(namedSlot{name: name})
	}
	if g.Count--; g.Count == 0 {
		k.groups = slices.Delete(k.groups, i, i+1)
	}
}

// candidates returns slots in order of name, among which are the first members of each group that matches.
func (k *keptGroups[O, K]) candidates(limit int, match func(K) bool) (slots []namedSlot) {
	switch {
	case !slices.ContainsFunc(k.groups, func(g keptGroup[K]) bool { return match(g.Key) }):
		return nil
	case k.table.large == nil:
		return k.table.slots
	case k.nodes == nil:
		k.nodes = btree.NewFreeListG[namedSlot](btree.DefaultFreeListSize)
		k.rebuild()
	}
	for _, g := range k.groups {
		if match(g.Key) {
			slots = appendFirst(slots, g.members, limit)
		}
	}
	slices.SortFunc(slots, compareNames)
	return slots
}

func appendFirst(slots []namedSlot, members *btree.BTreeG[namedSlot], limit int) []namedSlot {
	start := len(slots)
	members.Ascend(func(s namedSlot) bool {
		slots = append(slots, s)
		return len(slots)-start < limit
	})
	return slots
}
