package sim

import (
	"fmt"
	"iter"
	"runtime/debug"
	"time"
)

// A Process is straight-line code that can sleep in virtual time. Only one
// runs at a time, so processes need no locks.
type Process struct {
	co  *coroutine
	job uint64
}

// A PanicError is the panic of a process, which ends the run.
type PanicError struct {
	Value string
	Stack string
}

func (e *PanicError) Error() string { return fmt.Sprintf("panic: %s\n\n%s", e.Value, e.Stack) }

// killed is the panic that unwinds a killed process.
type killed struct{}

// A coroutine runs one process after another, since starting one and growing
// its stack costs more than most processes do.
type coroutine struct {
	kernel *Kernel
	next   func() (struct{}, bool)
	stop   func()
	yield  func(struct{}) bool
	wake   Timer
	fn     func() // nil while idle
	job    uint64
	killed bool
	place  int // in the kernel's coroutines
}

const (
	// mostIdle bounds the coroutines that are kept after a burst. The garbage collector visits each one's stack.
	mostIdle = 256
	// busiest is how many coroutines do nearly all the work, since the last to go idle is the next to be used.
	busiest = 16
)

// Go starts fn as a process, and returns when it first sleeps or ends.
func (k *Kernel) Go(fn func()) Process {
	var co *coroutine
	if n := len(k.idle); n > 0 {
		co, k.idle = k.idle[n-1], k.idle[:n-1]
	} else {
		co = &coroutine{kernel: k, place: len(k.coroutines)}
		co.next, co.stop = iter.Pull(co.loop)
		co.wake.Init(k, co.resume)
		k.coroutines = append(k.coroutines, co)
	}
	co.job++
	co.fn, co.killed = fn, false
	p := Process{co, co.job}
	co.resume()
	return p
}

// Sleep suspends the running process for d. It panics outside a process.
func (k *Kernel) Sleep(d time.Duration) {
	co := k.current
	if co == nil {
		panic("sim: Sleep outside a process")
	}
	if !co.killed {
		co.wake.Set(Add(k.now, d))
		if !co.yield(struct{}{}) {
			co.killed = true
		}
	}
	if co.killed {
		panic(killed{})
	}
}

// Close kills every process and releases the goroutines behind them.
func (k *Kernel) Close() {
	k.closing = true
	for i := 0; i < len(k.coroutines); i++ { //nolint:intrange // A deferred call may start another.
		k.current = k.coroutines[i]
		k.current.stop()
	}
	k.current, k.coroutines, k.idle, k.closing = nil, nil, nil, false
}

// Done reports whether the process has ended.
func (p Process) Done() bool { return p.co == nil || p.co.job != p.job || p.co.fn == nil }

// Kill ends a sleeping process. Its deferred calls run, but cannot sleep.
// Call it from an event or from another process.
func (p Process) Kill() {
	if p.Done() || p.co.killed {
		return
	}
	p.co.killed = true
	p.co.wake.Stop()
	p.co.resume()
}

func (co *coroutine) resume() {
	k := co.kernel
	caller := k.current
	k.current = co
	co.next()
	k.current = caller
}

func (co *coroutine) loop(yield func(struct{}) bool) {
	co.yield = yield
	if co.place < busiest {
		growStack(co.place)
	}
	for {
		co.run()
		co.fn = nil
		if k := co.kernel; len(k.idle) >= mostIdle && !k.closing {
			k.drop(co)
			return
		}
		co.kernel.idle = append(co.kernel.idle, co)
		if !yield(struct{}{}) {
			return
		}
	}
}

func (k *Kernel) drop(co *coroutine) {
	last := k.coroutines[len(k.coroutines)-1]
	k.coroutines[co.place], last.place = last, co.place
	k.coroutines = k.coroutines[:len(k.coroutines)-1]
}

// growStack makes the runtime enlarge a new stack in one step, while it has no frames to move.
// Growing it in the depths of a reconcile took a twelfth of a short run.
//
//go:noinline
func growStack(i int) byte {
	var frame [10 << 10]byte
	return frame[i]
}

func (co *coroutine) run() {
	defer func() {
		if r := recover(); r != nil && r != (killed{}) {
			co.kernel.Fail(&PanicError{Value: fmt.Sprint(r), Stack: string(debug.Stack())})
		}
	}()
	co.fn()
}
