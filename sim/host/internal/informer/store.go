package informer

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// An orderedIndexer lists in an order that repeats. client-go's ranges over a map.
type orderedIndexer struct {
	cache.Indexer
	shuffle func(length int, swap func(i, j int))
}

// Order sorts objects by namespace and name, and then shuffles them if shuffle is set.
func Order[T any](objects []T, shuffle func(length int, swap func(i, j int))) []T {
	slices.SortFunc(objects, func(a, b T) int {
		x, y := any(a).(metav1.Object), any(b).(metav1.Object)
		return cmp.Or(cmp.Compare(x.GetNamespace(), y.GetNamespace()), cmp.Compare(x.GetName(), y.GetName()))
	})
	if shuffle != nil && len(objects) > 1 {
		shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
	}
	return objects
}

func (o orderedIndexer) sorted() []stored { return Order(o.Indexer.List(), nil) }

func (o orderedIndexer) List() []stored { return Order(o.Indexer.List(), o.shuffle) }

func (o orderedIndexer) ByIndex(index, value string) ([]stored, error) {
	objects, err := o.Indexer.ByIndex(index, value)
	return Order(objects, o.shuffle), err
}
