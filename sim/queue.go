package sim

import (
	"math/bits"
	"time"
)

type entry struct {
	at    time.Duration
	seq   uint64
	timer *Timer
}

// precedes returns 1 if e runs before o, and 0 otherwise. It subtracts where
// one would compare, because a heap's branches cannot be predicted.
func (e *entry) precedes(o *entry) int {
	_, borrow := bits.Sub64(e.seq, o.seq, 0)
	_, borrow = bits.Sub64(uint64(e.at), uint64(o.at), borrow)
	return int(borrow)
}

// soon parts the events of calls and watches from those of machines and resyncs. The first are most
// of those that run, and the second most of those that wait, so each kind has a heap of its own.
const soon = 2 * time.Second

// queue orders entries by time, then by sequence number. Those scheduled for
// the present instant are already in order, so they bypass the heaps.
type queue struct {
	near, far heap
	present   []entry
	next      int // the first of present that has not run
}

// init spares a short run the growing of three lists from nothing.
func (q *queue) init() {
	const each = 16
	room := make([]entry, 3*each)
	q.near, q.far, q.present = room[:0:each], room[each:each:2*each], room[2*each:2*each]
}

func (q *queue) push(e entry, now time.Duration) {
	switch wait := e.at - now; {
	case wait == 0:
		q.present = append(q.present, e)
	case wait < soon:
		q.near = q.near.with(e)
	default:
		q.far = q.far.with(e)
	}
}

// earliest returns the heap whose top runs first. It is empty only if both are.
func (q *queue) earliest() *heap {
	if len(q.near) == 0 || len(q.far) > 0 && q.far[0].precedes(&q.near[0]) == 1 {
		return &q.far
	}
	return &q.near
}

func (q *queue) pop(now, until time.Duration) (entry, bool) {
	h := q.earliest()
	// Heap entries for this instant were scheduled before it began, so go first.
	if q.next < len(q.present) && (len(*h) == 0 || (*h)[0].at > now) {
		e := q.present[q.next]
		if q.next++; q.next == len(q.present) {
			q.present, q.next = emptied(q.present), 0
		}
		return e, true
	}
	if len(*h) == 0 || (*h)[0].at > until {
		return entry{}, false
	}
	top, n := (*h)[0], len(*h)-1
	last := (*h)[n]
	if *h = (*h)[:n]; n > 0 {
		h.sink(last)
	} else {
		*h = emptied(*h)
	}
	return top, true
}

// emptied gives up the room that a burst took, whose old entries would keep their timers alive.
func emptied(entries []entry) []entry {
	if cap(entries) > 1024 {
		return make([]entry, 0, 64)
	}
	return entries[:0]
}

// A heap has four children to each entry.
type heap []entry

// with returns the heap with e added.
func (h heap) with(e entry) heap {
	h = append(h, e)
	i := len(h) - 1
	for i > 0 {
		parent := (i - 1) / 4
		if h[parent].at <= e.at {
			break // on a tie the parent is older
		}
		h[i] = h[parent]
		i = parent
	}
	h[i] = e
	return h
}

// sink puts e at the root and moves it down to its place.
func (h heap) sink(e entry) {
	i := 0
	for {
		first := 4*i + 1
		if first >= len(h) {
			break
		}
		least := first
		if first+4 <= len(h) {
			a := first + h[first+1].precedes(&h[first])
			b := first + 2 + h[first+3].precedes(&h[first+2])
			least = a + (b-a)*h[b].precedes(&h[a])
		} else {
			for c := first + 1; c < len(h); c++ {
				least += (c - least) * h[c].precedes(&h[least])
			}
		}
		if h[least].precedes(&e) == 0 {
			break
		}
		h[i] = h[least]
		i = least
	}
	h[i] = e
}
