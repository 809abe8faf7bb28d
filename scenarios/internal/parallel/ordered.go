// Package parallel spreads numbered work over cores and machines, in a way that
// cannot show in the result.
package parallel

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"time"
)

const (
	// lead is how many items each worker may finish beyond the oldest that is still running.
	lead = 32
	// spareJobs is how many workers beyond the number of cores are worth their memory.
	spareJobs = 64
	// patience is how long work may go on once it has been told to stop.
	patience = 200 * time.Millisecond
)

// Ordered calls work for each index from 0 to n-1, on up to jobs goroutines (zero
// means one per core), and gives the results to collect, one at a time and in
// order. Its memory does not grow with n.
//
// It stops at the first error in that order, or when ctx ends, and returns the
// error. Work that does not heed its context, such as a policy in an endless loop,
// is then left behind, and never collected. No other goroutine outlives it.
func Ordered[T any](ctx context.Context, n, jobs int, work func(context.Context, int) (T, error), collect func(int, T) error) error {
	cores := runtime.GOMAXPROCS(0)
	if jobs <= 0 {
		jobs = cores
	}
	jobs = min(jobs, n, cores+spareJobs)

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	l := &loop[T]{n: n, work: work, collect: collect, cancel: cancel, window: make([]slot[T], jobs*lead)}
	l.moved.L = &l.mu
	var workers sync.WaitGroup
	for range jobs {
		workers.Go(func() { l.run(ctx) })
	}
	finished := make(chan struct{})
	go func() {
		workers.Wait()
		close(finished)
	}()
	select {
	case <-finished:
		return l.err
	case <-ctx.Done():
	}
	select {
	case <-finished:
		return l.err
	case <-time.After(patience):
		return l.abandon(ctx.Err())
	}
}

// A loop has no goroutine that collects, since waking one for each short item
// costs more than collecting does. The worker that finishes the oldest item
// collects it, along with all that are ready behind it.
type loop[T any] struct {
	n       int
	work    func(context.Context, int) (T, error)
	collect func(int, T) error
	cancel  context.CancelFunc

	mu         sync.Mutex
	moved      sync.Cond // collected has grown, or err is set
	window     []slot[T] // a ring that holds the items from collected to claimed
	claimed    int
	collected  int
	collecting bool // collect is running
	err        error
}

type slot[T any] struct {
	value T
	err   error
	ready bool
}

func (l *loop[T]) run(ctx context.Context) {
	l.mu.Lock()
	for l.err == nil && l.claimed < l.n {
		if l.claimed-l.collected == len(l.window) {
			l.moved.Wait()
			continue
		}
		i := l.claimed
		l.claimed++
		l.mu.Unlock()
		done := slot[T]{err: ctx.Err(), ready: true}
		if done.err == nil {
			done.value, done.err = l.work(ctx, i)
		}
		l.mu.Lock()
		l.window[i%len(l.window)] = done
		if i == l.collected {
			l.drain()
		}
	}
	l.mu.Unlock()
}

// drain is called with the lock held, and releases it while collecting.
func (l *loop[T]) drain() {
	for l.err == nil && l.window[l.collected%len(l.window)].ready {
		i := l.collected
		done := l.window[i%len(l.window)]
		l.window[i%len(l.window)] = slot[T]{}
		l.collecting = true
		l.mu.Unlock()
		if done.err == nil {
			done.err = l.collect(i, done.value)
		}
		l.mu.Lock()
		l.collecting = false
		l.collected++
		if l.err = cmp.Or(l.err, done.err); l.err != nil {
			l.cancel()
		}
		l.moved.Broadcast()
	}
}

// abandon returns the loop's error, or else cause, once collect has been called for the last time.
func (l *loop[T]) abandon(cause error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.err = cmp.Or(l.err, cause)
	l.moved.Broadcast()
	for l.collecting {
		l.moved.Wait()
	}
	return l.err
}
