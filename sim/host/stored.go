package host

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rollsim/rollsim/sim/host/internal/actor"
	"github.com/rollsim/rollsim/sim/host/internal/apiserver"
	"github.com/rollsim/rollsim/sim/host/internal/sched"
)

// collectorRetry is how long the garbage collector waits after a refusal, or in an outage.
const collectorRetry = time.Second

// stored is told of each write, on the goroutine that made it.
func (r *run) stored(stored apiserver.Write) {
	w := Write{
		At:          r.scheduler.Now(),
		Actor:       Actor{Process: stored.Writer},
		Verb:        Verb(stored.Verb),
		Subresource: stored.Subresource,
		Kind:        stored.Kind,
		Namespace:   stored.Namespace,
		Name:        stored.Name,
		Old:         stored.Old,
		New:         stored.New,
	}
	if caller := r.network.Caller; caller != nil && caller.Process == stored.Writer {
		w.Actor = actorOf(caller)
	}
	running := r.note(func(o *outcome) {
		if r.keep == keepRecentWrites && len(o.writes) == 2*recentWrites {
			o.writes = slices.Delete(o.writes, 0, recentWrites)
		}
		o.writes = append(o.writes, w)
		o.Writes++
		fmt.Fprintln(r.digest, int64(w.At), w.Process, w.Controller, stored.Type)
		r.digest.Write(stored.JSON)
	})
	if !running {
		return
	}
	if r.world.Always != nil {
		r.judge(inAlways, func() error { return r.world.Always(r.network.Server.Reader(), w) })
	}
	for _, waiter := range slices.Clone(r.waiters) {
		// The match is the script's code, though it runs on the writer's goroutine.
		actor.Guard("the match of Await", func(err error) { r.end(inScript, err) }, func() {
			if waiter.match == nil || waiter.match(w) {
				r.wake(waiter, &w)
			}
		})
	}
	r.planCollection(0)
}

func actorOf(a *actor.Actor) Actor {
	return Actor{Process: a.Process, Controller: a.Controller, Request: a.Request, Reconcile: a.Reconcile, Started: a.Started}
}

// planCollection gives the garbage collector a step, if it has work. Like any
// controller it hears of a write late, and its calls take time.
func (r *run) planCollection(wait time.Duration) {
	if r.collecting || !r.network.Server.GarbagePending() {
		return
	}
	r.collecting = true
	wait += r.dice.Between(r.world.CacheLag.Min, r.world.CacheLag.Max, CollectorProcess)
	wait += r.dice.Between(r.world.Latency.Min, r.world.Latency.Max, CollectorProcess)
	// A webhook may wait, which a step must not.
	r.scheduler.After(wait, CollectorProcess, func() { go r.collect() })
}

func (r *run) collect() {
	wait := collectorRetry
	if !r.network.InOutage() {
		err := r.network.Server.CollectGarbage()
		if _, unsupported := errors.AsType[*apiserver.Unsupported](err); unsupported {
			r.fail(fmt.Errorf("%s: %w", CollectorProcess, err))
		} else if err == nil {
			wait = 0
		}
	}
	r.scheduler.Post(sched.Key{Source: CollectorProcess}, func() {
		r.collecting = false
		r.planCollection(wait)
	})
}
