package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/rollsim/rollsim/sim/host/internal/actor"
	"github.com/rollsim/rollsim/sim/host/internal/sched"
)

// Await sleeps until the next stored write for which match returns true, or for
// timeout at most, and reports whether there was such a write. A nil match takes
// any write. match must not sleep or block.
//
// ctx must be the script's, or derived from it.
func Await(ctx context.Context, timeout time.Duration, match func(Write) bool) (Write, bool) {
	r, err := runOf(ctx)
	if err != nil {
		panic(fmt.Errorf("host.Await: %w", err))
	}
	w := &waiter{match: match, woken: make(chan struct{})}
	r.scheduler.Post(sched.Key{Source: ScriptProcess, Item: "await"}, func() {
		r.waiters = append(r.waiters, w)
		r.scheduler.After(timeout, ScriptProcess, func() { r.wake(w, nil) })
	})
	select {
	case <-w.woken:
	case <-ctx.Done():
	}
	// A script that loops until some time must not spin once the run is over.
	r.scriptConn.Park(ctx)
	if ctx.Err() != nil || w.write == nil {
		return Write{}, false
	}
	return *w.write, true
}

// RestartProcess kills a process now, and starts it again after down. It returns
// at once. If the process is down already, the later call decides when it starts.
// ctx must be the script's, or derived from it.
func RestartProcess(ctx context.Context, process string, down time.Duration) error {
	return inject(ctx, Restart, process, down, func(r *run) error {
		if r.slots[process] == nil {
			return fmt.Errorf("there is no process %q to restart", process)
		}
		r.restart(process, down)
		r.slots[process].heldUntil = r.scheduler.In(down)
		return nil
	})
}

// StartOutage begins an [Outage] of the given length. It returns at once. ctx must
// be the script's, or derived from it.
func StartOutage(ctx context.Context, length time.Duration) error {
	return inject(ctx, Outage, "the API server", length, func(r *run) error {
		r.network.StartOutage(length)
		r.faultsEnd = max(r.faultsEnd, r.scheduler.In(length))
		return nil
	})
}

// inject makes a fault of the script's in a step of its own.
func inject(ctx context.Context, f Fault, target string, length time.Duration, do func(*run) error) error {
	r, err := runOf(ctx)
	if err != nil {
		return err
	}
	if length < 0 {
		return fmt.Errorf("the length of the %s is negative: %v", f, length)
	}
	done := make(chan error, 1)
	r.scheduler.Post(sched.Key{Source: ScriptProcess, Item: string(f) + target}, func() {
		r.scheduler.After(0, ScriptProcess, func() {
			err := do(r)
			if err == nil {
				r.record(fmt.Sprintf("%s of %s for %v, by the script", f, target, length))
			}
			r.scheduler.After(0, ScriptProcess, func() { done <- err })
		})
	})
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

type runKey struct{}

func runOf(ctx context.Context) (*run, error) {
	r, ok := ctx.Value(runKey{}).(*run)
	if !ok {
		return nil, errors.New("the context is not that of a World's Script")
	}
	return r, nil
}

// A waiter is a call of Await.
type waiter struct {
	match func(Write) bool
	woken chan struct{}
	write *Write
}

func (r *run) wake(w *waiter, write *Write) {
	if place := slices.Index(r.waiters, w); place >= 0 {
		r.waiters = slices.Delete(r.waiters, place, place+1)
		w.write = write
		r.scheduler.After(0, ScriptProcess, func() { close(w.woken) })
	}
}

func (r *run) startScriptIfReady() {
	if _, waiting := r.unready(); waiting || r.scriptConn != nil {
		return
	}
	r.scriptConn = r.network.Connect(&actor.Actor{Name: ScriptProcess, Process: ScriptProcess, Immune: true})
	r.conns = append(r.conns, r.scriptConn)

	ctx := log.IntoContext(context.WithValue(context.Background(), runKey{}, r), r.env.Log.Logger(ScriptProcess))
	ctx, r.stopScript = context.WithCancel(ctx)
	returned := false
	r.scheduler.After(r.world.ScriptTimeout, ScriptProcess, func() {
		if !returned {
			r.end(inScript, fmt.Errorf("%s did not return within the ScriptTimeout of %v", inScript, r.world.ScriptTimeout))
		}
	})
	r.env.Running.Add(1)
	go func() {
		defer r.env.Running.Add(-1)
		r.judge(inScript, func() error { return r.script(ctx) })
		r.scheduler.Post(sched.Key{Source: ScriptProcess, Item: "return"}, func() {
			returned = true
			r.settle()
		})
	}()
}

func (r *run) script(ctx context.Context) error {
	if r.world.Script == nil {
		return nil
	}
	c, err := client.NewWithWatch(r.scriptConn.Config(), client.Options{Scheme: r.world.Scheme, Mapper: r.network.Server.RESTMapper()})
	if err != nil {
		return err
	}
	return r.world.Script(ctx, c)
}
