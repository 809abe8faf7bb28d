package kube

import (
	"context"

	"github.com/rollsim/rollsim/sim"
)

// A Waker lets something outside the API server tell a reconcile that its wait is over, as a
// channel would. Wakers of one controller and key, or of one sleeping reconcile, are equal.
type Waker struct {
	queue   *Queue
	key     Key
	sleeper sim.Process
}

// WakeByRequeue returns a waker that queues the running reconcile's key again.
func WakeByRequeue(ctx context.Context) Waker {
	it := clientOf(ctx).server.running
	return Waker{queue: it.queue, key: it.key}
}

// WakeFromSleep returns a waker that cuts short the running reconcile's [Sleep].
func WakeFromSleep(ctx context.Context) Waker {
	w := WakeByRequeue(ctx)
	w.sleeper = w.queue.client.server.kernel.Current()
	return w
}

// Running reports whether the controller's process has not stopped since.
func (w Waker) Running() bool { return !w.queue.client.fenced }

// Wake does nothing if it has.
func (w Waker) Wake() {
	switch {
	case !w.Running():
	case w.sleeper != sim.Process{}:
		w.sleeper.Wake()
	default:
		w.queue.Add(w.key)
	}
}
