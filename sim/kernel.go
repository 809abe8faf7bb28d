// Package sim is a deterministic discrete-event kernel: a virtual clock, an
// event queue with stable ties, timers, coroutine processes and keyed random
// streams. It knows nothing of Kubernetes.
//
// A Kernel belongs to one goroutine. Virtual time is a [time.Duration] since
// the start of the run.
package sim

import (
	"errors"
	"fmt"
	"math"
	"time"
)

// Never is later than every event. A timer set for Never does not fire.
const Never time.Duration = math.MaxInt64

// ErrSpin reports that events keep scheduling each other while no time passes.
var ErrSpin = errors.New("events keep firing while no time passes")

const (
	defaultInstantLimit = 1_000_000
	interruptEvery      = 4096
)

// A Kernel runs events in order of time. Events of one instant run in the
// order in which they were scheduled.
type Kernel struct {
	// InstantLimit is how many events one instant may hold before the run
	// fails with ErrSpin. Zero means a million.
	InstantLimit int
	// Interrupt, if set, is asked now and then, and ends the run by returning an error.
	Interrupt func() error

	now     time.Duration
	seq     uint64
	events  int64
	instant int // events run at now
	queue   queue
	spare   []*Timer // the timers of finished At calls
	err     error

	current    *coroutine
	coroutines []*coroutine
	idle       []*coroutine
	closing    bool // Close is going through the coroutines
}

// Now returns the virtual time.
func (k *Kernel) Now() time.Duration { return k.now }

// Events returns how many events have run.
func (k *Kernel) Events() int64 { return k.events }

// At runs fn at virtual time t, or at once if t has passed.
func (k *Kernel) At(t time.Duration, fn func()) {
	if t == Never {
		return
	}
	var timer *Timer
	if n := len(k.spare); n > 0 {
		timer, k.spare = k.spare[n-1], k.spare[:n-1]
	} else {
		timer = &Timer{oneShot: true}
	}
	timer.Init(k, fn)
	timer.Set(t)
}

// After runs fn once d has passed.
func (k *Kernel) After(d time.Duration, fn func()) { k.At(Add(k.now, d), fn) }

// Fail ends the run: Run returns the first error given.
func (k *Kernel) Fail(err error) {
	if k.err == nil {
		k.err = err
	}
}

// Run runs every event up to and including virtual time until, and leaves the
// clock there. With Never it runs until no event is left.
func (k *Kernel) Run(until time.Duration) error {
	limit := k.InstantLimit
	if limit == 0 {
		limit = defaultInstantLimit
	}
	for k.err == nil {
		e, ok := k.queue.pop(k.now, until)
		if !ok {
			if until != Never && until > k.now {
				k.now, k.instant = until, 0
			}
			break
		}
		t := e.timer
		if t.seq != e.seq {
			continue // stopped or set again since
		}
		if e.at != k.now {
			k.now, k.instant = e.at, 0
		}
		if k.events++; k.events%interruptEvery == 1 && k.Interrupt != nil {
			k.Fail(k.Interrupt())
		}
		if k.instant++; k.instant > limit {
			k.Fail(fmt.Errorf("%w: over %d at %s", ErrSpin, limit, k.now))
			break
		}
		t.seq = 0
		fn := t.fn
		if t.oneShot {
			k.spare = append(k.spare, t)
		}
		fn()
	}
	return k.err
}

// Add returns t+d, or Never if that is too late to represent.
func Add(t, d time.Duration) time.Duration {
	if d > 0 && t > Never-d {
		return Never
	}
	return t + d
}

// A Timer is an event that can be moved, cancelled and used again without
// allocating. Embed it, call Init once, and do not copy it afterwards.
type Timer struct {
	kernel  *Kernel
	fn      func()
	at      time.Duration
	seq     uint64 // of its live queue entry; 0 when not set
	oneShot bool
}

// Init binds the timer to a kernel and to the function that it runs.
func (t *Timer) Init(k *Kernel, fn func()) {
	if k.queue.present == nil {
		k.queue.init()
	}
	t.kernel, t.fn = k, fn
}

// Set makes the timer fire at virtual time at, in place of any earlier setting.
func (t *Timer) Set(at time.Duration) {
	if at == Never {
		t.Stop()
		return
	}
	k := t.kernel
	k.seq++
	t.at, t.seq = max(at, k.now), k.seq
	k.queue.push(entry{t.at, t.seq, t}, k.now)
}

// Stop cancels the timer.
func (t *Timer) Stop() { t.seq = 0 }

// When returns the time at which the timer will fire, or Never.
func (t *Timer) When() time.Duration {
	if t.seq == 0 {
		return Never
	}
	return t.at
}
