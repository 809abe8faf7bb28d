package explore

import (
	"reflect"
	"slices"

	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
)

// This file searches the keys that declare values to try (see [spec.Key]), and
// so need no code of their own in the generator or the shrinker.

var (
	triedChangeKeys = triedKeys[document.Change]()
	triedFaultKeys  = triedKeys[document.Fault]()
)

func triedKeys[T any]() []spec.Key {
	keys := slices.Clone(spec.Keys(reflect.TypeFor[T]()))
	return slices.DeleteFunc(keys, func(key spec.Key) bool { return len(key.Try) == 0 })
}

// put gives a key a value from its own declaration, so an error is a bug in that.
func put[T any](table *T, key spec.Key, value string) {
	if err := document.Put(table, key, value); err != nil {
		panic("the key " + key.Name + " declares a value that it cannot have: " + err.Error())
	}
}

// targets says, for each value of [spec.Key.On], which pools the search may aim at and how it selects them.
var targets = map[string]struct {
	fits     func(*pool) bool
	selector func(*pool) spec.Selector
}{
	"operator":        {isHosted, func(*pool) spec.Selector { return spec.Selector{} }},
	"hosted-cluster":  {isLinux, (*pool).itsCluster},
	"windows-cluster": {isWindows, (*pool).itsCluster},
	"nodepool":        {isLinux, (*pool).itself},
	"autoscaled-pool": {isAutoscaled, (*pool).itself},
	"replacing-pool":  {replacesNodes, (*pool).itself},
	"topology-pool":   {inTopology, (*pool).itself},
	"windows-set":     {isWindows, (*pool).itself},
	"machines":        {hasMachines, (*pool).itself},
}

// tryKey adds a change of one key, and reports whether the fleet has anything that it acts on.
func (s *draft) tryKey(kind document.ChangeKind) bool {
	i := slices.IndexFunc(triedChangeKeys, func(key spec.Key) bool { return document.KindOf(key) == kind })
	key := triedChangeKeys[i]
	p := s.target(targets[key.On].fits)
	if p == nil {
		return false
	}
	c := changeOf(targets[key.On].selector(p))
	put(&c, key, pick(&s.chooser, key.Try))
	s.add(c)
	return true
}

// keysOfKind returns the keys that a kind of fault has of its own.
func keysOfKind(kind spec.FaultKind, among []spec.Key) []spec.Key {
	if len(among) == 0 {
		return nil
	}
	kinds := spec.FaultKinds()
	own := kinds[slices.IndexFunc(kinds, func(doc spec.FaultDoc) bool { return doc.Kind == kind })].Keys
	return slices.DeleteFunc(slices.Clone(among), func(key spec.Key) bool { return !slices.Contains(own, key.Name) })
}

// tryFaultKeys gives a value to each key of the fault's kind that declares some.
func (s *draft) tryFaultKeys(f *document.Fault) {
	for _, key := range keysOfKind(f.Kind, triedFaultKeys) {
		put(f, key, pick(&s.chooser, key.Try))
	}
}

// pickFaultChoices gives a value to each key of the fault's kind that has a fixed list of them.
func (s *draft) pickFaultChoices(f *document.Fault) {
	for _, key := range keysOfKind(f.Kind, spec.Keys(reflect.TypeFor[document.Fault]())) {
		if _, choices := spec.Choices(key.Field.Type); choices != nil {
			put(f, key, pick(&s.chooser, choices))
		}
	}
}

// simplest tries the first of its declared values for each of these keys that a table has.
func simplest[T any](c *candidates, keys []spec.Key, open func(*Case) *T) {
	for _, key := range keys {
		var simple T
		put(&simple, key, key.Try[0])
		now := document.Field(open(&c.base), key)
		differs := !now.IsZero() && !reflect.DeepEqual(now.Interface(), document.Field(&simple, key).Interface())
		c.try(differs, func(n *Case) { put(open(n), key, key.Try[0]) })
	}
}

// omit tries a table without each of these keys that it has.
func omit[T any](c *candidates, keys []spec.Key, open func(*Case) *T) {
	for _, key := range keys {
		c.try(!document.Field(open(&c.base), key).IsZero(), func(n *Case) { document.Field(open(n), key).SetZero() })
	}
}
