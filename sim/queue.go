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

// queue orders entries by time, then by sequence number. Those scheduled for
// the present instant are already in order, so they bypass the 4-ary heap.
type queue struct {
	heap    []entry
	present []entry
	next    int // the first of present that has not run
}

func (q *queue) push(e entry, now time.Duration) {
	if e.at == now {
		q.present = append(q.present, e)
		return
	}
	q.heap = append(q.heap, e)
	h := q.heap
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
}

func (q *queue) pop(now, until time.Duration) (entry, bool) {
	// Heap entries for this instant were scheduled before it began, so go first.
	if q.next < len(q.present) && (len(q.heap) == 0 || q.heap[0].at > now) {
		e := q.present[q.next]
		if q.next++; q.next == len(q.present) {
			q.present, q.next = q.present[:0], 0
		}
		return e, true
	}
	if len(q.heap) == 0 || q.heap[0].at > until {
		return entry{}, false
	}
	top, n := q.heap[0], len(q.heap)-1
	last := q.heap[n]
	q.heap = q.heap[:n]
	if n > 0 {
		q.sink(last)
	}
	return top, true
}

// sink puts e at the root and moves it down to its place.
func (q *queue) sink(e entry) {
	h, i := q.heap, 0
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
