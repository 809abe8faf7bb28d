package kube

import (
	"context"
	"math/bits"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"
)

// KindOptions describes a kind.
type KindOptions struct {
	// Resource is the name by which faults and traces know it.
	Resource string
	API      API
	// Plain marks a kind like ConfigMap: it has no generation, and an update needs
	// no resource version.
	Plain bool
	// Stream, if set, names the real kind of which this is a part. Kinds that name
	// the same one share a watch, so their events keep their order.
	Stream string
}

// A Kind is a type of object, with the calls that a client can make on it.
// Define kinds in package variables: every server knows them all.
type Kind[M, S, T comparable] struct {
	kind
	// Admit, if set, may edit what an update or patch outside the status is about
	// to store, as a mutating webhook does.
	Admit func(*Object[M, S, T])
}

// kind is the part that the machinery needs. It handles an object by the
// address of its Meta, which is the object's own address.
type kind struct {
	KindOptions
	id, stream int
	word, bit  uint64 // its place in a kindSet
	layout     layout
	size       uintptr // of an object
	clone      func(*Meta) *Meta
}

// A kindSet is a set of kinds, small enough to sit beside whatever asks.
type kindSet [maxKinds / 64]uint64

const maxKinds = 128

func (s *kindSet) has(k *kind) bool { return s[k.word&1]&k.bit != 0 }

func (s *kindSet) add(k *kind) { s[k.word&1] |= k.bit }

// rank counts the kinds in the set that were defined before k.
func (s *kindSet) rank(k *kind) int {
	before := bits.OnesCount64(s[k.word&1] & (k.bit - 1))
	if k.word > 0 {
		before += bits.OnesCount64(s[0])
	}
	return before
}

var (
	kindCount atomic.Int32
	streams   sync.Map // from name to the id of its first kind
)

// NewKind defines a kind. M, S and T may hold only booleans, integers, strings
// and structs of them. A program can define 128.
func NewKind[M, S, T comparable](options KindOptions) *Kind[M, S, T] {
	k := &Kind[M, S, T]{kind: kind{KindOptions: options, id: int(kindCount.Add(1)) - 1}}
	if k.stream = k.id; k.id >= maxKinds {
		panic("kube: too many kinds")
	}
	k.word, k.bit = uint64(k.id/64), 1<<(k.id%64)
	if options.Stream != "" {
		first, _ := streams.LoadOrStore(options.Stream, k.id)
		k.stream = first.(int)
	}
	k.layout = newLayout(reflect.TypeFor[Object[M, S, T]]())
	k.size = unsafe.Sizeof(Object[M, S, T]{})
	k.clone = func(m *Meta) *Meta { return &k.storable(k.typed(m)).Meta }
	return k
}

func (*Kind[M, S, T]) typed(m *Meta) *Object[M, S, T] { return (*Object[M, S, T])(unsafe.Pointer(m)) }

func (*Kind[M, S, T]) typedList(list []*Meta) []*Object[M, S, T] {
	return unsafe.Slice((**Object[M, S, T])(unsafe.Pointer(unsafe.SliceData(list))), len(list))
}

// Get returns the cached object, or nil if the cache has none.
func (k *Kind[M, S, T]) Get(ctx context.Context, key Key) *Object[M, S, T] {
	return k.typed(clientOf(ctx).get(&k.kind, key))
}

// List returns the cached objects of a scope and of the scopes within it, in
// order of scope ID and then of name. The caller must not change the slice, even by sorting it.
// It fails only under [Config.CachedListsFail].
func (k *Kind[M, S, T]) List(ctx context.Context, scope *Scope) ([]*Object[M, S, T], error) {
	list, err := clientOf(ctx).list(&k.kind, scope)
	return k.typedList(list), err
}

// GetLive asks the server. It returns nil, and no error, if there is no such object.
func (k *Kind[M, S, T]) GetLive(ctx context.Context, key Key) (*Object[M, S, T], error) {
	if _, err := clientOf(ctx).send(&k.kind, Get, key); err != nil {
		return nil, err
	}
	return k.typed(k.lookUp(key, live)), nil
}

// ListLive is List from the server.
func (k *Kind[M, S, T]) ListLive(ctx context.Context, scope *Scope) ([]*Object[M, S, T], error) {
	if _, err := clientOf(ctx).send(&k.kind, List, Key{Scope: scope}); err != nil {
		return nil, err
	}
	return k.typedList(k.list(scope, live)), nil
}

// AwaitCache waits until the cache shows every write so far to this kind in the
// scope's namespace. It gives up with [ErrTimeout] after about ten seconds.
func (k *Kind[M, S, T]) AwaitCache(ctx context.Context, scope *Scope) error {
	return clientOf(ctx).await(&k.kind, scope)
}

// An Event is a change to one object. Old is nil when it appears, and New when it goes.
type Event[O comparable] struct{ Old, New *O }

// Object returns the last known state.
func (e Event[O]) Object() *O {
	if e.New != nil {
		return e.New
	}
	return e.Old
}

// A Watch feeds a controller's queue from the events of one kind.
type Watch struct {
	kind   *kind
	handle func(q *Queue, before, after *Meta)
	self   bool // it queues each object's own key, and nothing else
}

// Watch returns a watch that calls handle once the cache shows an event. With a
// nil handler the kind is only cached.
func (k *Kind[M, S, T]) Watch(handle func(*Queue, Event[Object[M, S, T]])) Watch {
	if handle == nil {
		return Watch{kind: &k.kind}
	}
	return Watch{kind: &k.kind, handle: func(q *Queue, before, after *Meta) {
		handle(q, Event[Object[M, S, T]]{k.typed(before), k.typed(after)})
	}}
}

// WatchSelf returns a watch that queues each object's own key.
func (k *Kind[M, S, T]) WatchSelf() Watch {
	return Watch{kind: &k.kind, self: true, handle: func(q *Queue, before, after *Meta) { q.Add(either(after, before).Key) }}
}

// WatchScope returns a watch that queues the key of each object's scope.
func (k *Kind[M, S, T]) WatchScope() Watch {
	return Watch{kind: &k.kind, handle: func(q *Queue, before, after *Meta) { q.Add(either(after, before).Scope.Key()) }}
}

// Observe calls observe at the moment that each write is stored. It is for
// whoever knows the truth, which no controller does.
func (k *Kind[M, S, T]) Observe(s *Server, observe func(Event[Object[M, S, T]])) {
	if k.id >= len(s.observers) {
		s.observers = append(s.observers, make([][]func(_, _ *Meta), int(kindCount.Load())-len(s.observers))...)
	}
	s.observers[k.id] = append(s.observers[k.id], func(before, after *Meta) {
		observe(Event[Object[M, S, T]]{k.typed(before), k.typed(after)})
	})
}

func either(a, b *Meta) *Meta {
	if a != nil {
		return a
	}
	return b
}
