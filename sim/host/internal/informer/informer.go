// Package informer is a shared informer whose store changes only in a step of the
// scheduler. client-go's passes events through goroutines and buffers, whose timing
// would decide what a reconciler reads.
package informer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/rollsim/rollsim/sim/host/internal/actor"
	"github.com/rollsim/rollsim/sim/host/internal/apiserver"
	"github.com/rollsim/rollsim/sim/host/internal/sched"
	"github.com/rollsim/rollsim/sim/host/internal/transport"
)

// These are the backoff of client-go's reflector, which adds up to as much again as jitter.
const (
	firstBackoff = 800 * time.Millisecond
	maxBackoff   = 30 * time.Second
	backoffReset = 2 * time.Minute
)

// Options are what the informers of one process share.
type Options struct {
	Scheduler *sched.Scheduler
	Dice      *sched.Dice
	Decoder   *Decoder
	Process   string
	// Shuffle, if set, reorders each sorted list.
	Shuffle func(length int, swap func(i, j int))
	// Faulted reports whether a fault has struck. Until one has, a list or watch
	// that fails is a mistake in the test, which retrying would only hide.
	Faulted func() bool
	// Fail ends the run.
	Fail func(error)
}

// An Informer implements [cache.SharedIndexInformer], through [Informer.Shared].
type Informer struct {
	Options
	name    string
	source  cache.ListerWatcher
	example runtime.Object
	resync  time.Duration
	store   orderedIndexer

	transform cache.TransformFunc
	onError   cache.WatchErrorHandlerWithContext
	stopped   chan struct{}
	// listed is closed when the first list has been stored.
	listed chan struct{}

	// mu makes a change of the store and the notice of it one act, so that a new
	// handler hears of each object once.
	mu        sync.Mutex
	listeners []*listener
	version   string
}

// New returns an informer for objects like example. It adds the jitter to resync itself.
func New(options Options, source cache.ListerWatcher, example runtime.Object, resync time.Duration, indexers cache.Indexers) *Informer {
	name := fmt.Sprintf("%s's cache of %T", options.Process, example)
	if kind := example.GetObjectKind().GroupVersionKind(); !kind.Empty() {
		name += " " + kind.String()
	}
	return &Informer{
		Options: options,
		name:    name,
		source:  source,
		example: example.DeepCopyObject(),
		resync:  resync,
		store:   orderedIndexer{cache.NewIndexer(cache.DeletionHandlingMetaNamespaceKeyFunc, indexers), options.Shuffle},
		onError: cache.DefaultWatchErrorHandler,
		stopped: make(chan struct{}),
		listed:  make(chan struct{}),
	}
}

// RunWithContext lists and watches, and does so again whenever the watch breaks.
func (i *Informer) RunWithContext(ctx context.Context) {
	defer close(i.stopped)
	ctx = actor.With(ctx, &actor.Actor{Name: i.name, Process: i.Process})
	actor.Guard(i.name, i.Fail, func() {
		backoff := firstBackoff
		for {
			began := i.Scheduler.Now()
			err := i.listAndWatch(ctx)
			if ctx.Err() != nil {
				return
			}
			if err != nil && !i.Faulted() {
				i.Fail(fmt.Errorf("%s cannot list and watch: %w", i.name, err))
				return
			}
			if err != nil {
				// Handlers expect a reflector, from which they read the names.
				i.onError(ctx, cache.NewNamedReflector(i.name, i.source, i.example, i.store, 0), err)
			}
			if i.Scheduler.Now()-began > backoffReset {
				backoff = firstBackoff
			}
			i.sleep(ctx, i.Dice.Between(backoff, 2*backoff, "backoff", i.name))
			backoff = min(2*backoff, maxBackoff)
		}
	})
}

func (i *Informer) sleep(ctx context.Context, delay time.Duration) {
	over := make(chan struct{})
	i.Scheduler.After(delay, i.name, func() { close(over) })
	select {
	case <-over:
	case <-ctx.Done():
	}
}

func (i *Informer) listAndWatch(ctx context.Context) error {
	source := cache.ToListerWatcherWithContext(i.source)
	list, err := source.ListWithContext(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	if !i.HasSynced() && i.resync > 0 {
		i.planResync(i.Dice.Between(i.resync-i.resync/10, i.resync+i.resync/10, "resync", i.name))
	}
	if err := i.replace(list); err != nil {
		return err
	}
	sink := &sink{i, make(chan struct{})}
	body, err := source.WatchWithContext(transport.WithSink(ctx, sink), metav1.ListOptions{ResourceVersion: i.LastSyncResourceVersion()})
	if err != nil {
		return err
	}
	body.Stop()
	select {
	case <-sink.ended:
	case <-ctx.Done():
	}
	return nil
}

// replace makes the store match a list. An object that has gone meanwhile is
// reported as a tombstone, with its last known state.
func (i *Informer) replace(list runtime.Object) error {
	objects, err := meta.ExtractListWithAlloc(list)
	if err != nil {
		return err
	}
	listMeta, err := meta.ListAccessor(list)
	if err != nil {
		return err
	}
	return i.change(listMeta.GetResourceVersion(), func() (notices []notice, err error) {
		listed := map[cache.ObjectName]bool{}
		for _, object := range objects {
			listed[cache.MetaObjectToName(object.(metav1.Object))] = true
			n, err := i.apply(watch.Modified, object)
			if err != nil {
				return nil, err
			}
			n.initial = !i.HasSynced()
			notices = append(notices, n)
		}
		for _, old := range i.store.sorted() {
			if name := cache.MetaObjectToName(old.(metav1.Object)); !listed[name] {
				if err := i.store.Delete(old); err != nil {
					return nil, err
				}
				notices = append(notices, notice{old: cache.DeletedFinalStateUnknown{Key: name.String(), Obj: old}})
			}
		}
		if !i.HasSynced() {
			close(i.listed)
		}
		return notices, nil
	})
}

// change edits the store, and only then tells the handlers.
func (i *Informer) change(version string, edit func() ([]notice, error)) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	notices, err := edit()
	if err != nil {
		return err
	}
	i.version = version
	for _, l := range i.listeners {
		l.add(notices...)
	}
	return nil
}

func (i *Informer) apply(event watch.EventType, object runtime.Object) (notice, error) {
	var current stored = object
	if i.transform != nil {
		var err error
		if current, err = i.transform(object.DeepCopyObject()); err != nil {
			return notice{}, err
		}
	}
	if event == watch.Deleted {
		return notice{old: current}, i.store.Delete(current)
	}
	old, _, err := i.store.Get(current)
	if err != nil {
		return notice{}, err
	}
	return notice{old: old, current: current}, i.store.Update(current)
}

func (i *Informer) planResync(period time.Duration) {
	i.Scheduler.After(period, i.name, func() {
		if i.IsStopped() {
			return
		}
		i.planResync(period)
		i.mu.Lock()
		defer i.mu.Unlock()
		var notices []notice
		for _, object := range i.store.sorted() {
			notices = append(notices, notice{old: object, current: object})
		}
		for _, l := range i.listeners {
			if l.resyncs {
				l.add(notices...)
			}
		}
	})
}

// A sink feeds one watch into the informer.
type sink struct {
	*Informer
	ended chan struct{}
}

func (s *sink) End() { close(s.ended) }

func (s *sink) Deliver(event apiserver.Event) {
	if event.Type == watch.Error || event.Type == watch.Bookmark {
		return
	}
	object, err := s.Decoder.decode(event, s.example)
	if err == nil {
		err = s.change(object.(metav1.Object).GetResourceVersion(), func() ([]notice, error) {
			n, err := s.apply(event.Type, object)
			return []notice{n}, err
		})
	}
	if err != nil {
		s.Fail(fmt.Errorf("%s cannot take %s: %w", s.name, event.Name, err))
	}
}

// AddEventHandlerWithOptions adds a handler, which first hears of all that is stored.
// A resync period of its own is refused, unless it is zero for none.
func (i *Informer) AddEventHandlerWithOptions(handler cache.ResourceEventHandler, options cache.HandlerOptions) (cache.ResourceEventHandlerRegistration, error) {
	if options.ResyncPeriod != nil && *options.ResyncPeriod != 0 {
		err := fmt.Errorf("%w: a handler of %s has its own resync period; set Cache.SyncPeriod", errors.ErrUnsupported, i.name)
		i.Fail(err)
		return nil, err
	}
	l := newListener(i, handler, options.ResyncPeriod == nil)
	i.mu.Lock()
	defer i.mu.Unlock()
	var notices []notice
	for _, object := range i.store.sorted() {
		notices = append(notices, notice{current: object, initial: true})
	}
	l.add(notices...)
	i.listeners = append(i.listeners, l)
	go actor.Guard("an event handler of "+i.name, i.Fail, l.run)
	return l.registration(), nil
}

// AddEventHandler adds a handler with the informer's resync period.
func (i *Informer) AddEventHandler(handler cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error) {
	return i.AddEventHandlerWithOptions(handler, cache.HandlerOptions{})
}

// AddEventHandlerWithResyncPeriod is AddEventHandlerWithOptions with that one option.
func (i *Informer) AddEventHandlerWithResyncPeriod(handler cache.ResourceEventHandler, period time.Duration) (cache.ResourceEventHandlerRegistration, error) {
	return i.AddEventHandlerWithOptions(handler, cache.HandlerOptions{ResyncPeriod: &period})
}

// RemoveEventHandler stops telling a handler of changes.
func (i *Informer) RemoveEventHandler(registration cache.ResourceEventHandlerRegistration) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.listeners = slices.DeleteFunc(i.listeners, func(l *listener) bool { return l.registration() == registration })
	return nil
}

// Run is RunWithContext until stop is closed.
func (i *Informer) Run(stop <-chan struct{}) { i.RunWithContext(wait.ContextForChannel(stop)) }

// HasSynced reports whether the first list has been stored.
func (i *Informer) HasSynced() bool { return isClosed(i.listed) }

// IsStopped reports whether RunWithContext has returned.
func (i *Informer) IsStopped() bool { return isClosed(i.stopped) }

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// LastSyncResourceVersion is the version of the latest list or event.
func (i *Informer) LastSyncResourceVersion() string {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.version
}

// SetWatchErrorHandler is SetWatchErrorHandlerWithContext without the context.
func (i *Informer) SetWatchErrorHandler(handler cache.WatchErrorHandler) error {
	return i.SetWatchErrorHandlerWithContext(func(_ context.Context, r *cache.Reflector, err error) { handler(r, err) })
}

// SetWatchErrorHandlerWithContext sets what hears of a failed list or watch. It must precede the run.
func (i *Informer) SetWatchErrorHandlerWithContext(handler cache.WatchErrorHandlerWithContext) error {
	i.onError = handler
	return nil
}

// SetTransform sets what each object passes through before it is stored. It must precede the run.
func (i *Informer) SetTransform(transform cache.TransformFunc) error {
	i.transform = transform
	return nil
}

// AddIndexers adds indexes to the store.
func (i *Informer) AddIndexers(indexers cache.Indexers) error { return i.store.AddIndexers(indexers) }

// GetIndexer returns the store.
func (i *Informer) GetIndexer() cache.Indexer { return i.store }

// GetStore returns the store.
func (i *Informer) GetStore() cache.Store { return i.store }

// GetController returns the informer itself.
func (i *Informer) GetController() cache.Controller { return i.Shared() }
