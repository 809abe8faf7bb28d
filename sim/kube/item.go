package kube

import (
	"slices"
	"time"

	"github.com/rollsim/rollsim/sim"
)

const (
	fewItems  = 16  // the most that a queue finds by a search
	mostSpare = 512 // of items, and of deliveries, that are kept after a burst
)

type state uint8

const (
	idle state = iota
	waiting
	ready
	running
)

// An item is what a queue knows of one key.
type item struct {
	queue     *Queue
	key       Key
	state     state
	low       bool // it came from a list or a resync
	dirty     bool // added while running
	gone      bool // its object has been deleted
	called    bool // its last reconcile made a call, which a resync on a stale cache would repeat
	timed     bool // its timer has been bound
	failures  int32
	cause     StepID
	notBefore time.Duration
	started   time.Duration // its latest reconcile
	failedBy  *Trigger      // the fault that has failed a call of that reconcile, if one has
	again     time.Duration // from RequeueAfter
	timer     sim.Timer
	follower  *item // a guess at the next to be looked up
}

// busy reports whether a resync would cut the item's wait short, or repeat its call.
func (it *item) busy() bool { return it.state != idle || it.called }

// item returns nil if the key has none.
func (q *Queue) item(key Key) *item {
	if q.byKey != nil {
		return q.itemAmongMany(key)
	}
	for _, it := range q.items {
		if it.key.Scope == key.Scope && sameText(it.key.Name, key.Name) {
			return it
		}
	}
	return nil
}

// itemAmongMany first tries the item that came next the last time, since handlers queue many keys in one order again and again.
func (q *Queue) itemAmongMany(key Key) *item {
	last := q.last
	if last != nil && last.follower != nil && last.follower.queue == q && last.follower.key == key {
		q.last = last.follower
	} else if q.last = q.byKey[key]; last != nil {
		last.follower = q.last
	}
	return q.last
}

func (q *Queue) newItem(key Key) *item {
	s := q.client.server
	if q.work == nil {
		q.prepare()
	}
	q.dropSpentItems()
	var it *item
	if n := len(s.spareItems); n > 0 {
		it, s.spareItems = s.spareItems[n-1], s.spareItems[:n-1]
	} else {
		it = &item{}
	}
	it.queue, it.key, it.gone, it.notBefore = q, key, false, 0
	q.items = append(q.items, it)
	switch {
	case q.byKey != nil:
		q.byKey[key] = it
	case len(q.items) > fewItems:
		q.byKey = make(map[Key]*item, len(q.items))
		for _, it := range q.items {
			q.byKey[it.key] = it
		}
	}
	return it
}

// prepare finishes the queue's own set-up, which most queues of an idle fleet never need.
func (q *Queue) prepare() {
	q.items, q.work = q.firstItems[:0], q.drain
	q.dispatcher.Init(q.client.server.kernel, q.dispatch)
	q.ready[0].items = q.firstReady[:0]
}

// dropSpentItems gives up the items that hold nothing which a new one would not.
// So a queue's size follows the work in hand, and not the number of objects.
func (q *Queue) dropSpentItems() {
	s := q.client.server
	switch idle := len(q.items) - q.busy; {
	case idle <= max(q.busy, 1), s.kernel.Now() < q.nextDrop:
		return // too few of those that it visits would go
	case len(q.ready[1].items) > 0:
		return // an item that was promoted still has its place there
	}
	q.nextDrop = s.kernel.Now() + q.controller.MinInterval
	q.items = slices.DeleteFunc(q.items, func(it *item) bool {
		spent := !it.busy() && it.notBefore <= s.kernel.Now()
		if spent {
			q.release(it)
		}
		return spent
	})
	if len(q.items) < len(q.firstItems) && cap(q.items) > len(q.firstItems) {
		q.items, q.byKey = append(q.firstItems[:0], q.items...), nil
	}
}

func (q *Queue) release(it *item) {
	if q.byKey != nil {
		delete(q.byKey, it.key)
	}
	it.queue, it.follower = nil, nil
	if s := q.client.server; len(s.spareItems) < mostSpare {
		s.spareItems = append(s.spareItems, it)
	}
}

// forget lets the queue drop a key's state after its last reconcile.
func (q *Queue) forget(key Key) {
	if it := q.item(key); it != nil {
		it.gone = true
	}
}
