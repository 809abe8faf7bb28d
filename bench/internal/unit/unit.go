// Package unit measures F: one event of a bare 4-ary heap with 1,000 timers.
// Figures given in F carry over from one machine to another.
package unit

import (
	"slices"
	"testing"
	"time"
)

// Timers is how many timers are pending throughout a measurement.
const Timers = 1000

// A bareHeap is the least that a discrete-event simulator can be: a 4-ary heap of
// callbacks, ordered by time and then by sequence.
type bareHeap struct {
	events []bareEvent
	now    int64
	seq    uint64
}

type bareEvent struct {
	at  int64
	seq uint64
	fn  func()
}

func (e *bareEvent) before(o *bareEvent) bool { return e.at < o.at || e.at == o.at && e.seq < o.seq }

func (h *bareHeap) after(d int64, fn func()) {
	h.seq++
	e := bareEvent{h.now + d, h.seq, fn}
	h.events = append(h.events, e)
	i := len(h.events) - 1
	for ; i > 0 && e.before(&h.events[(i-1)/4]); i = (i - 1) / 4 {
		h.events[i] = h.events[(i-1)/4]
	}
	h.events[i] = e
}

func (h *bareHeap) step() {
	top, n := h.events[0], len(h.events)-1
	last := h.events[n]
	h.events = h.events[:n]
	i := 0
	for first := 1; first < n; first = 4*i + 1 {
		least := first
		for c := first + 1; c < min(first+4, n); c++ {
			if h.events[c].before(&h.events[least]) {
				least = c
			}
		}
		if !h.events[least].before(&last) {
			break
		}
		h.events[i], i = h.events[least], least
	}
	if n > 0 {
		h.events[i] = last
	}
	h.now = top.at
	top.fn()
}

// Delays is a xorshift generator of delays up to about a millisecond.
type Delays uint64

// Next returns the next delay.
func (d *Delays) Next() time.Duration {
	*d ^= *d << 13
	*d ^= *d >> 7
	*d ^= *d << 17
	return time.Duration(*d&(1<<20-1)) + 1
}

func newBareHeap() *bareHeap {
	h, d := &bareHeap{}, Delays(1)
	var again func()
	again = func() { h.after(int64(d.Next()), again) }
	for range Timers {
		again()
	}
	return h
}

// F measures the unit, in nanoseconds. It does so anew each time, since a shared machine's speed drifts.
func F() float64 {
	const events = 200_000
	h, samples := newBareHeap(), make([]float64, 9)
	for i := range samples {
		start := time.Now()
		for range events {
			h.step()
		}
		samples[i] = float64(time.Since(start)) / events
	}
	slices.Sort(samples)
	return samples[len(samples)/2]
}

// Report reports the time of an iteration in units of F, divided among so many things.
func Report(b *testing.B, things float64, name string) {
	b.StopTimer()
	f := F()
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/things/f, name)
	b.ReportMetric(f, "ns/F")
}
