package kube

// A view is a number for one holder of objects: the store itself, or a process's cache.
const (
	live       = 0
	firstCache = 1
)

// inlineViews is the store and four caches, which is all that most namespaces have. It is no limit.
const inlineViews = 5

// A perView holds one value for each view. The first few need no allocation, and no value ever moves.
type perView[T any] struct {
	first [inlineViews]T
	more  *perView[T]
}

func (v *perView[T]) at(view int) *T {
	for ; uint(view) >= inlineViews; view -= inlineViews { // as a uint, it needs no bounds check below
		if v.more == nil {
			v.more = new(perView[T])
		}
		v = v.more
	}
	return &v.first[view]
}
