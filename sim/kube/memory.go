package kube

import (
	"context"
	"slices"
)

// Memory returns the T that the running controller keeps for a scope, such as a [Bookmark] and what
// it has counted. It is zero at first, and again after the controller's process restarts.
func Memory[T any](ctx context.Context, scope *Scope) *T {
	c := clientOf(ctx)
	for _, m := range scope.memories {
		if value, ok := m.value.(*T); ok && m.owner == c {
			return value
		}
	}
	value := new(T)
	scope.memories = slices.DeleteFunc(scope.memories, func(m memory) bool { return m.owner.fenced })
	scope.memories = append(scope.memories, memory{c, value})
	return value
}

type memory struct {
	owner *client
	value any // a pointer, of whichever type its owner asked for
}
