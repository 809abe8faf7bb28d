package kube

import (
	"context"
	"slices"

	"github.com/google/btree"
)

// An Index sorts a kind's objects into a few groups, such as Machines by their set and readiness. It
// answers what a list and a loop would, at a cost that does not grow with the number of objects.
// Define indexes in package variables.
type Index[O, K comparable] struct {
	kind  *kind
	keyOf func(*Meta) K
	typed func(*Meta) *O
}

// A Group is the objects that have one key.
type Group[K comparable] struct {
	Key   K
	Count int32
}

// NewIndex defines an index. keyOf must depend on the object alone, and should have few values in any one scope.
func NewIndex[M, S, T, K comparable](k *Kind[M, S, T], keyOf func(*Object[M, S, T]) K) *Index[Object[M, S, T], K] {
	return &Index[Object[M, S, T], K]{kind: &k.kind, keyOf: func(m *Meta) K { return keyOf(k.typed(m)) }, typed: k.typed}
}

// Count appends to groups those of the objects that [Kind.List] would return, in no
// particular order. To faults and traces it is that call.
func (x *Index[O, K]) Count(ctx context.Context, scope *Scope, groups []Group[K]) ([]Group[K], error) {
	c := clientOf(ctx)
	if err := c.beginList(x.kind, scope); err != nil {
		return groups, err
	}
	return x.count(scope, c.view, groups), nil
}

// CountLive is Count from the server, as [Kind.ListLive] is.
func (x *Index[O, K]) CountLive(ctx context.Context, scope *Scope, groups []Group[K]) ([]Group[K], error) {
	if _, err := clientOf(ctx).send(x.kind, List, Key{Scope: scope}); err != nil {
		return groups, err
	}
	return x.count(scope, live, groups), nil
}

// Find returns the first cached objects, up to a limit and in the order of a list, whose keys match.
// It is part of the Count that it follows, so it cannot fail, and there must be no call or sleep between them.
func (x *Index[O, K]) Find(ctx context.Context, scope *Scope, limit int, match func(K) bool) []*O {
	return x.find(scope, clientOf(ctx).view, limit, match, nil)
}

func (x *Index[O, K]) count(scope *Scope, view int, groups []Group[K]) []Group[K] {
	switch t := scope.table(x.kind); {
	case t == nil:
	case t.large == nil:
		for i := range t.slots {
			if object := t.slots[i].seenBy(view); object != nil {
				groups = addToGroups(groups, x.keyOf(object), 1)
			}
		}
	default:
		for _, g := range x.keptFor(t, view).groups {
			groups = addToGroups(groups, g.key, int32(g.members.Len()))
		}
	}
	for _, child := range scope.holders(x.kind) {
		groups = x.count(child, view, groups)
	}
	return groups
}

func addToGroups[K comparable](groups []Group[K], key K, n int32) []Group[K] {
	for i := range groups {
		if groups[i].Key == key {
			groups[i].Count += n
			return groups
		}
	}
	return append(groups, Group[K]{key, n})
}

func (x *Index[O, K]) find(scope *Scope, view, limit int, match func(K) bool, found []*O) []*O {
	if t := scope.table(x.kind); t != nil {
		candidates := t.slots
		if t.large != nil {
			candidates = x.keptFor(t, view).firstOfEach(limit, match)
		}
		for i := 0; i < len(candidates) && len(found) < limit; i++ {
			if object := candidates[i].seenBy(view); object != nil && match(x.keyOf(object)) {
				found = append(found, x.typed(object))
			}
		}
	}
	for _, child := range scope.holders(x.kind) {
		found = x.find(child, view, limit, match, found)
	}
	return found
}

// A tableIndex hears of every change to a large table.
type tableIndex interface {
	update(view int, s *slot, before, after *Meta)
}

// keptGroups are an index's groups for one view of one large table. A small table's are counted on demand.
type keptGroups[O, K comparable] struct {
	index  *Index[O, K]
	view   int
	groups []keptGroup[K] // none is empty
	nodes  *btree.FreeListG[namedSlot]
}

type keptGroup[K comparable] struct {
	key     K
	members *btree.BTreeG[namedSlot]
}

// keptFor builds the groups when they are first asked for.
func (x *Index[O, K]) keptFor(t *table, view int) *keptGroups[O, K] {
	for _, index := range t.large.indexes {
		if kept, ok := index.(*keptGroups[O, K]); ok && kept.index == x && kept.view == view {
			return kept
		}
	}
	kept := &keptGroups[O, K]{index: x, view: view, nodes: btree.NewFreeListG[namedSlot](btree.DefaultFreeListSize)}
	t.eachSlotUnordered(func(s *slot) { kept.update(view, s, nil, s.seenBy(view)) })
	t.large.indexes = append(t.large.indexes, kept)
	return kept
}

func (k *keptGroups[O, K]) update(view int, s *slot, before, after *Meta) {
	keyOf := k.index.keyOf
	if view != k.view || before != nil && after != nil && keyOf(before) == keyOf(after) {
		return
	}
	if before != nil {
		i := k.place(keyOf(before))
		if k.groups[i].members.Delete(namedSlot{name: before.Name}); k.groups[i].members.Len() == 0 {
			k.groups[i].members.Clear(true)
			k.groups = slices.Delete(k.groups, i, i+1)
		}
	}
	if after != nil {
		i := k.place(keyOf(after))
		k.groups[i].members.ReplaceOrInsert(namedSlot{after.Name, s})
	}
}

// place returns where the group of a key is, and adds it if need be.
func (k *keptGroups[O, K]) place(key K) int {
	if i := slices.IndexFunc(k.groups, func(g keptGroup[K]) bool { return g.key == key }); i >= 0 {
		return i
	}
	const degree = 16
	byName := func(a, b namedSlot) bool { return a.name < b.name }
	k.groups = append(k.groups, keptGroup[K]{key, btree.NewWithFreeListG(degree, byName, k.nodes)})
	return len(k.groups) - 1
}

// firstOfEach returns, in order of name, the first members of each group that matches.
func (k *keptGroups[O, K]) firstOfEach(limit int, match func(K) bool) (slots []namedSlot) {
	for _, g := range k.groups {
		if match(g.key) {
			start := len(slots)
			g.members.Ascend(func(s namedSlot) bool {
				slots = append(slots, s)
				return len(slots)-start < limit
			})
		}
	}
	slices.SortFunc(slots, compareNames)
	return slots
}
