package kube

import "context"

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
	if t := scope.table(x.kind); t != nil {
		for _, g := range x.keptFor(t, view).groups {
			groups = addToGroups(groups, g.Group)
		}
	}
	for _, child := range scope.holders(x.kind) {
		groups = x.count(child, view, groups)
	}
	return groups
}

func addToGroups[K comparable](groups []Group[K], g Group[K]) []Group[K] {
	for i := range groups {
		if groups[i].Key == g.Key {
			groups[i].Count += g.Count
			return groups
		}
	}
	return append(groups, g)
}

func (x *Index[O, K]) find(scope *Scope, view, limit int, match func(K) bool, found []*O) []*O {
	if t := scope.table(x.kind); t != nil {
		candidates := x.keptFor(t, view).candidates(limit, match)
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
