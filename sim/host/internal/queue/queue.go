// Package queue is a controller's work queue in which each reconcile starts in a
// step of its own. controller-runtime's queue hands out work in an order that
// depends on Go's scheduler, and can block the clock when it shuts down.
package queue

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rollsim/rollsim/sim/host/internal/sched"
)

// Options configure a [Queue].
type Options struct {
	Scheduler *sched.Scheduler
	// Name is unique among the queues of a run.
	Name string
	// Plain selects client-go's rules in place of the priority queue's: there are
	// no priorities, and a delayed add survives an earlier reconcile.
	Plain bool
	// OnStart is called when the first worker asks for work.
	OnStart func()
}

type item[T comparable] struct {
	request  T
	priority int
	ready    bool
	// due is when an item that is not ready becomes so, or zero if that is not set.
	due time.Duration
}

// A Queue implements [priorityqueue.PriorityQueue]. Its methods only post to the
// scheduler, which alone touches the items.
type Queue[T comparable] struct {
	Options
	limiter workqueue.TypedRateLimiter[T]
	work    chan *item[T]
	stop    chan struct{}
	started sync.Once
	stopped sync.Once
	length  atomic.Int64

	items map[T]*item[T]
	// ready is ordered by falling priority, and then by arrival.
	ready       []*item[T]
	delayed     map[T]time.Duration
	active      map[T]bool
	idleWorkers int
	dispatching bool
}

// New returns an empty queue.
func New[T comparable](options Options, limiter workqueue.TypedRateLimiter[T]) *Queue[T] {
	return &Queue[T]{
		Options: options,
		limiter: limiter,
		work:    make(chan *item[T]),
		stop:    make(chan struct{}),
		items:   map[T]*item[T]{},
		delayed: map[T]time.Duration{},
		active:  map[T]bool{},
	}
}

// Describe returns a request as text.
func Describe[T comparable](request T) string {
	if usual, ok := any(request).(reconcile.Request); ok {
		if usual.Namespace == "" {
			return usual.Name
		}
		return usual.String()
	}
	return fmt.Sprint(request)
}

// AddWithOpts adds requests. One that is already there keeps the higher priority
// and the earlier time.
func (q *Queue[T]) AddWithOpts(opts priorityqueue.AddOpts, requests ...T) {
	priority := ptr.Deref(opts.Priority, 0)
	for _, request := range requests {
		delay := opts.After
		if opts.RateLimited {
			if backoff := q.limiter.When(request); delay == 0 || backoff < delay {
				delay = backoff
			}
		}
		q.post(Describe(request), func() {
			if q.Plain {
				q.addPlain(request, delay)
			} else {
				q.add(request, priority, delay)
			}
		})
	}
}

func (q *Queue[T]) post(item string, do func()) {
	q.Scheduler.Post(sched.Key{Source: q.Name, Item: item}, do)
}

func (q *Queue[T]) add(request T, priority int, delay time.Duration) {
	it := q.items[request]
	if it == nil {
		it = &item[T]{request: request, priority: priority}
		q.items[request] = it
	}
	if priority > it.priority {
		it.priority = priority
		if it.ready {
			q.ready = slices.DeleteFunc(q.ready, func(other *item[T]) bool { return other == it })
			q.makeReady(it)
		}
	}
	switch due := q.Scheduler.In(delay); {
	case it.ready:
	case delay <= 0:
		q.makeReady(it)
	case it.due == 0 || due < it.due:
		it.due = due
		q.Scheduler.After(delay, q.Name, func() {
			if !it.ready {
				q.makeReady(it)
			}
		})
	}
}

func (q *Queue[T]) addPlain(request T, delay time.Duration) {
	if delay <= 0 {
		q.add(request, 0, 0)
		return
	}
	due := q.Scheduler.In(delay)
	if earlier, ok := q.delayed[request]; ok && earlier <= due {
		return
	}
	q.delayed[request] = due
	q.Scheduler.After(delay, q.Name, func() {
		if q.delayed[request] == due {
			delete(q.delayed, request)
			q.add(request, 0, 0)
		}
	})
}

func (q *Queue[T]) makeReady(it *item[T]) {
	it.ready = true
	place := len(q.ready)
	for place > 0 && q.ready[place-1].priority < it.priority {
		place--
	}
	q.ready = slices.Insert(q.ready, place, it)
	q.length.Store(int64(len(q.ready)))
	q.planDispatch()
}

// first finds the best request that no worker has, or returns -1.
func (q *Queue[T]) first() int {
	return slices.IndexFunc(q.ready, func(it *item[T]) bool { return !q.active[it.request] })
}

func (q *Queue[T]) planDispatch() {
	if !q.dispatching && q.idleWorkers > 0 && q.first() >= 0 {
		q.dispatching = true
		q.Scheduler.After(0, q.Name, q.dispatch)
	}
}

func (q *Queue[T]) dispatch() {
	if q.ShuttingDown() {
		return
	}
	place := q.first()
	it := q.ready[place]
	q.ready = slices.Delete(q.ready, place, place+1)
	q.length.Store(int64(len(q.ready)))
	delete(q.items, it.request)
	q.active[it.request] = true
	q.idleWorkers--
	q.dispatching = false
	q.planDispatch()
	q.Scheduler.Blame(q.Name + " " + Describe(it.request))
	q.work <- it
}

// GetWithPriority blocks until the scheduler gives this worker a request.
func (q *Queue[T]) GetWithPriority() (request T, priority int, shutdown bool) {
	q.started.Do(q.OnStart)
	q.post("", func() {
		q.idleWorkers++
		q.planDispatch()
	})
	select {
	case it := <-q.work:
		return it.request, it.priority, false
	case <-q.stop:
		return request, 0, true
	}
}

// Get is GetWithPriority without the priority.
func (q *Queue[T]) Get() (request T, shutdown bool) {
	request, _, shutdown = q.GetWithPriority()
	return request, shutdown
}

// Done lets the request be handed out again.
func (q *Queue[T]) Done(request T) {
	q.post("", func() {
		delete(q.active, request)
		q.planDispatch()
	})
}

// Add adds a request that is ready at once.
func (q *Queue[T]) Add(request T) { q.AddWithOpts(priorityqueue.AddOpts{}, request) }

// AddAfter adds a request that is ready after the delay.
func (q *Queue[T]) AddAfter(request T, delay time.Duration) {
	q.AddWithOpts(priorityqueue.AddOpts{After: delay}, request)
}

// AddRateLimited adds a request that is ready when the rate limiter says.
func (q *Queue[T]) AddRateLimited(request T) {
	q.AddWithOpts(priorityqueue.AddOpts{RateLimited: true}, request)
}

// Forget resets the request's backoff.
func (q *Queue[T]) Forget(request T) { q.limiter.Forget(request) }

// NumRequeues counts the request's failures since it was last forgotten.
func (q *Queue[T]) NumRequeues(request T) int { return q.limiter.NumRequeues(request) }

// Len counts the requests that were ready when the current step began.
func (q *Queue[T]) Len() int { return int(q.length.Load()) }

// ShutDown sends the workers home.
func (q *Queue[T]) ShutDown() { q.stopped.Do(func() { close(q.stop) }) }

// ShutDownWithDrain is ShutDown, as it is in the priority queue.
func (q *Queue[T]) ShutDownWithDrain() { q.ShutDown() }

// ShuttingDown reports whether ShutDown was called.
func (q *Queue[T]) ShuttingDown() bool {
	select {
	case <-q.stop:
		return true
	default:
		return false
	}
}
