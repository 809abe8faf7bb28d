package observe

import (
	"time"

	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// longestBackOff is how long a controller may sleep after its last failure.
const longestBackOff = 1000 * time.Second

// A cluster knows when faults have hindered its controllers.
type cluster struct {
	observer                  *Observer
	troubleFrom, troubleUntil time.Duration // the latest episode
	budget                    *budget       // shared by a Windows cluster's sets
	mirrors                   bool          // its release copies KubeletConfigs
}

// Hinder notes that a fault, or an upgrade, holds up a scope's controllers until some time.
func (o *Observer) Hinder(scope *kube.Scope, until time.Duration) {
	c := o.clusters[scope.ID()]
	if !c.troubled() {
		c.troubleFrom = o.now()
	}
	c.troubleUntil = max(c.troubleUntil, until)
}

// troubled reports whether controllers may still be catching up. Back-off doubles,
// so the wait after an episode is at most as long as the episode.
func (c *cluster) troubled() bool {
	o := c.observer
	if c.troubleUntil < 0 {
		return false
	}
	return o.now() <= sim.Add(c.troubleUntil, min(longestBackOff, c.troubleUntil-c.troubleFrom)+o.margin)
}

// horizon returns the oldest moment whose state a controller may be acting on.
func (c *cluster) horizon() time.Duration {
	if c.troubled() {
		return c.troubleFrom - c.observer.margin
	}
	return c.observer.now() - c.observer.margin
}

// A history holds the values that something has had.
type history[T comparable] struct {
	now  T
	past []pastValue[T]
}

type pastValue[T comparable] struct {
	value T
	until time.Duration
}

func (h *history[T]) set(value T, o *Observer) bool {
	if value == h.now {
		return false
	}
	if o.begun {
		h.past = append(h.past, pastValue[T]{h.now, o.now()})
	}
	h.now = value
	return true
}

// since yields the present value, and every other held since some time.
func (h *history[T]) since(from time.Duration) func(func(T) bool) {
	return func(yield func(T) bool) {
		more := yield(h.now)
		for i := len(h.past) - 1; more && i >= 0 && h.past[i].until >= from; i-- {
			more = yield(h.past[i].value)
		}
	}
}

// A watchdog barks once if a condition outlasts patience, free of faults.
type watchdog struct {
	active, barked bool
	since          act
	timer          *sim.Timer
}

// A barker is told when its watchdog's patience has run out.
type barker interface{ bark(*watchdog) }

func (w *watchdog) set(p *pool, active bool, b barker) {
	if active = active && p.begun; active == w.active {
		return
	}
	w.active, w.barked, w.since = active, false, p.act()
	if active {
		w.arm(p, b)
	}
}

// arm leaves a timer that is already set, since it checks the deadline when it fires.
func (w *watchdog) arm(p *pool, b barker) {
	if w.timer == nil {
		w.timer = &sim.Timer{}
		w.timer.Init(p.kernel, func() {
			switch {
			case !w.active || w.barked:
			case w.deadline(p) > p.now():
				w.timer.Set(w.deadline(p))
			default:
				w.barked = true
				b.bark(w)
			}
		})
	}
	if w.timer.When() == sim.Never {
		w.timer.Set(w.deadline(p))
	}
}

func (w *watchdog) deadline(p *pool) time.Duration {
	return sim.Add(max(w.since.at, p.cluster.troubleUntil), p.patience)
}
