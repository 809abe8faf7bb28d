package kube

import (
	"context"
	"slices"
	"time"

	"github.com/rollsim/rollsim/sim"
)

// A Queue is a controller's work queue, like controller-runtime's priority
// queue. It holds a key once, never gives it to two workers, and runs it once
// more if it was added meanwhile. An event cuts a key's back-off short.
type Queue struct {
	client     client
	controller Controller
	items      []*item       // those that are busy, and some that are not
	byKey      map[Key]*item // the same; nil while they are few
	last       *item         // that byKey gave
	ready      [2]fifo       // events, then lists and resyncs
	busy       int           // items that are not idle, or that made a call
	workers    []sim.Process
	active     int
	dispatcher sim.Timer
	work       func()
	replaying  bool
	skipping   bool // a resync that leaves idle keys alone
	// polledTurnover is how many of the objects that it polls had come or gone by the last resync.
	polledTurnover int
	nextDrop       time.Duration // when the items that the last drop left are spent

	firstItems [4]*item
	firstReady [2]*item
}

type fifo struct {
	items []*item
	head  int
}

func (q *Queue) init(p *Process, c *Controller) {
	q.client = client{server: p.server, process: p, name: c.Name, view: p.view}
	q.controller = *c
	q.controller.Workers, q.controller.Resyncs = max(c.Workers, 1), max(c.Resyncs, 1)
}

// Context returns the controller's context, with which a handler can read caches.
func (q *Queue) Context() context.Context { return &q.client }

// Add queues a key.
func (q *Queue) Add(key Key) {
	it := q.item(key)
	if q.skipping && (it == nil || !it.busy()) {
		return
	}
	if it == nil {
		it = q.newItem(key)
	}
	s := q.client.server
	switch it.state {
	case idle:
		it.low, it.cause = q.replaying, s.cause
		if !it.called {
			q.busy++
		}
		q.schedule(it, s.kernel.Now())
	case waiting:
		it.low = it.low && q.replaying
		if max(s.kernel.Now(), it.notBefore) < it.timer.When() {
			it.cause = s.cause
			q.schedule(it, s.kernel.Now())
		}
	case ready:
		if it.low && !q.replaying {
			it.low, it.cause = false, s.cause
			q.admit(it) // its place among the low ones is skipped
		}
	case running:
		if it.low = it.low && q.replaying; !it.dirty {
			it.dirty, it.cause = true, s.cause
		}
	}
}

func (q *Queue) schedule(it *item, at time.Duration) {
	kernel := q.client.server.kernel
	if at = max(at, it.notBefore); at <= kernel.Now() {
		it.timer.Stop()
		q.admit(it)
		return
	}
	if !it.timed {
		it.timed = true
		it.timer.Init(kernel, it.expire)
	}
	it.state = waiting
	it.timer.Set(at)
}

func (it *item) expire() {
	if !it.queue.client.fenced {
		it.queue.admit(it)
	}
}

// admit makes an item ready. Workers start in an event of their own, so that
// they see all that this instant's watch events bring.
func (q *Queue) admit(it *item) {
	it.state = ready
	f := &q.ready[0]
	if it.low {
		f = &q.ready[1]
	}
	f.items = append(f.items, it)
	q.wakeWorker()
}

func (q *Queue) wakeWorker() {
	if q.active < q.controller.Workers && q.dispatcher.When() == sim.Never {
		q.dispatcher.Set(0)
	}
}

func (q *Queue) pending() bool { return len(q.ready[0].items)+len(q.ready[1].items) > 0 }

func (q *Queue) take() *item {
	for priority := range q.ready {
		for f := &q.ready[priority]; len(f.items) > 0; {
			it := f.items[f.head]
			if f.head++; f.head == len(f.items) {
				f.items, f.head = f.items[:0], 0
				if cap(f.items) > len(q.firstReady) && priority == 0 {
					f.items = q.firstReady[:0] // the room of a burst, with items that have since gone elsewhere
				}
			}
			if it.state == ready && it.low == (priority == 1) {
				return it
			}
		}
	}
	return nil
}

func (q *Queue) dispatch() {
	for q.active < q.controller.Workers && q.pending() {
		q.active++
		if worker := q.client.server.kernel.Go(q.work); !worker.Done() {
			q.workers = append(slices.DeleteFunc(q.workers, sim.Process.Done), worker)
		}
	}
}

// drain is a worker: it reconciles until no key is ready.
func (q *Queue) drain() {
	for it := q.take(); it != nil; it = q.take() {
		q.reconcile(it)
	}
	q.active--
}

func (q *Queue) reconcile(it *item) {
	s := q.client.server
	if !it.low {
		q.client.process.stir()
		if s.begun {
			it.notBefore = s.kernel.Now() + q.controller.MinInterval
		}
	}
	it.state, it.dirty, it.called, it.again = running, false, false, sim.Never
	it.started, it.failedBy = s.kernel.Now(), nil
	it.key.Scope.work.Reconciles++
	s.running = it
	var step StepID
	if s.tracer != nil {
		step = s.tracer.reconcile(it)
	}

	err := q.controller.Reconcile(&q.client, it.key)

	s.running = nil
	if s.tracer != nil {
		s.tracer.finish(step, err)
	}
	if err != nil {
		it.again = s.kernel.Now() + q.controller.BackOff.after(int(it.failures))
		it.failures++
		if !it.dirty { // otherwise it runs again at once
			it.heldUntil(it.again, it.failedBy)
		}
	} else {
		it.failures = 0
	}
	switch {
	case it.dirty:
		q.schedule(it, s.kernel.Now())
	case it.again != sim.Never:
		it.cause = step
		q.schedule(it, it.again)
	case it.called:
		it.state = idle
	default:
		it.state = idle
		if q.busy--; it.gone {
			it.gone, it.notBefore = false, 0 // an object of the same name starts afresh
		}
	}
}

func (q *Queue) stop() {
	q.client.fenced = true
	q.dispatcher.Stop()
	for _, worker := range q.workers {
		worker.Kill()
	}
}
