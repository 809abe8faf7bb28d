package informer

import "k8s.io/client-go/tools/cache"

// From client-go v0.36, informers and registrations have a method HasSyncedChecker.
// It returns a cache.DoneChecker, a type that v0.35 lacks and that we therefore cannot
// name. To build with both, the compiler infers it, as C, from versioned.

// versioned has client-go's HasSyncedChecker if there is one. Otherwise it has the
// stand-in's, which is embedded one level deeper.
type versioned struct {
	cache.SharedInformer
	deeper
}

type deeper struct{ standIn }

type standIn interface{ HasSyncedChecker() checker }

// A checker implements cache.DoneChecker.
type checker struct {
	name string
	done chan struct{}
}

func (c checker) Name() string          { return c.name }
func (c checker) Done() <-chan struct{} { return c.done }

type checkedInformer[C any] struct{ *Informer }

func (i checkedInformer[C]) HasSyncedChecker() C { return any(checker{i.name, i.listed}).(C) }

func checkInformer[C any](i *Informer, _ func(versioned) C) checkedInformer[C] {
	return checkedInformer[C]{i}
}

// Shared returns the informer as client-go's interface.
func (i *Informer) Shared() cache.SharedIndexInformer {
	return checkInformer(i, versioned.HasSyncedChecker)
}

type checkedListener[C any] struct{ *listener }

func (l checkedListener[C]) HasSyncedChecker() C {
	return any(checker{"a handler of " + l.informer.name, l.caughtUp}).(C)
}

func checkListener[C any](l *listener, _ func(versioned) C) checkedListener[C] {
	return checkedListener[C]{l}
}

// registration returns the listener as client-go's interface. Those of one listener are equal.
func (l *listener) registration() cache.ResourceEventHandlerRegistration {
	return checkListener(l, versioned.HasSyncedChecker)
}
