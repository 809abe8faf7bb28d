package host

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rollsim/rollsim/sim/host/internal/actor"
	"github.com/rollsim/rollsim/sim/host/internal/apiserver"
	"github.com/rollsim/rollsim/sim/host/internal/bubble"
	"github.com/rollsim/rollsim/sim/host/internal/fault"
	"github.com/rollsim/rollsim/sim/host/internal/logs"
	"github.com/rollsim/rollsim/sim/host/internal/process"
	"github.com/rollsim/rollsim/sim/host/internal/sched"
	"github.com/rollsim/rollsim/sim/host/internal/transport"
)

const (
	// recentWrites is how many writes a run keeps when it does not keep all.
	recentWrites = 200
	// maxDrain is the virtual time that goroutines get to end in, after a run.
	maxDrain = time.Hour
	// longestSettle bounds the wait after a script, which no timeout covers.
	longestSettle = 10 * 365 * 24 * time.Hour
)

// keep says how much of a run to remember.
type keep int

const (
	keepRecentWrites keep = iota
	keepWrites
	keepWritesAndLogs
)

// A stage is the part of a World that failed. Shrinking keeps to one, so that it does not stray to another bug.
type stage string

const (
	inAlways    stage = "Always"
	inFinally   stage = "Finally"
	inScript    stage = "Script"
	inProcesses stage = ""
)

// An outcome is what is left of a run.
type outcome struct {
	Result
	// plan lists the strikes that were made, and so repeats the run.
	plan   fault.Plan
	struck []struck
	// sites are the writes at which a fault could have struck.
	sites  []fault.Site
	writes []Write
	logs   string
	err    error
	stage  stage

	activity *process.Activity
}

// A run is one history of a World.
type run struct {
	world    *World
	seed     int64
	keep     keep
	progress atomic.Uint64

	scheduler *sched.Scheduler
	dice      *sched.Dice
	injector  *fault.Injector
	network   *transport.Network
	env       *process.Environment
	slots     map[string]*slot
	conns     []*transport.Conn
	digest    hash.Hash

	// scriptConn is nil until the script starts.
	scriptConn *transport.Conn
	stopScript context.CancelFunc
	waiters    []*waiter
	collecting bool
	// faulted is set by the first fault of any origin, and faultsEnd is when the last
	// is over, but for the script's restarts, which it can cut short.
	faulted   atomic.Bool
	faultsEnd time.Duration

	// mu guards outcome, which any goroutine may fail and the watchdog may read.
	mu      sync.Mutex
	outcome outcome
	over    bool
}

// execute makes one run. The error is for a World that cannot be run at all.
func (w *World) execute(plan fault.Plan, keep keep) (outcome, error) {
	defer takeTurn()()
	r := &run{world: w, seed: plan.Seed, keep: keep, injector: fault.NewInjector(plan), digest: sha256.New()}
	r.outcome.plan.Seed = plan.Seed

	var invalid error
	blocked := bubble.Run(w.BlockTimeout, &r.progress, func() {
		if invalid = r.build(); invalid == nil {
			r.play()
			r.drain()
		}
	})
	if blocked != nil {
		r.abandon(blocked)
	} else if invalid != nil {
		return outcome{}, invalid
	}
	return r.take(), nil
}

func (r *run) build() error {
	server, err := apiserver.New(apiserver.Options{
		Scheme:  r.world.Scheme,
		CRDs:    r.world.CRDObjects,
		Seed:    uint64(r.seed),
		OnWrite: r.stored,
	})
	if err != nil {
		return err
	}
	r.scheduler = sched.New(&r.progress)
	r.dice = sched.NewDice(r.seed)
	r.network = &transport.Network{Scheduler: r.scheduler, Server: server, Environment: environment{r}}
	r.env = &process.Environment{
		Network: r.network,
		Dice:    r.dice,
		Scheme:  r.world.Scheme,
		Faulted: r.faulted.Load,
		Fail:    r.fail,
		Ready:   r.processReady,
		Exited:  r.processExited,

		Activity: &process.Activity{},
	}
	if r.keep == keepWritesAndLogs {
		r.env.Log = logs.New()
	}
	if r.world.ShuffleLists {
		// The order depends on the time and not on a shared stream, as handlers list side by side.
		r.env.Shuffle = func(length int, swap func(i, j int)) {
			rand.New(rand.NewPCG(uint64(r.seed), uint64(r.scheduler.Now()))).Shuffle(length, swap)
		}
	}
	logs.Current.Store(r.env.Log)
	return nil
}

// play runs the scheduler on a goroutine of its own, which the user's hooks may end.
func (r *run) play() {
	r.progress.Add(1) // The watchdog starts here, since compiling large CRDs can be slow.
	done := make(chan struct{})
	go func() {
		defer close(done)
		actor.Guard("Reset, a hook or a cache's index or transform", r.fail, func() {
			seedGlobals(r.seed)
			if r.world.Reset != nil {
				r.world.Reset()
			}
			r.startProcesses()
			r.scheduler.After(r.world.ScriptTimeout, ScriptProcess, r.checkStarted)
			if err := r.scheduler.Run(); err != nil {
				r.fail(fmt.Errorf("%w: %w", ErrBlocked, err))
			}
		})
	}()
	<-done
}

// settle ends the run once Settle has passed since now and since the last fault.
func (r *run) settle() {
	var check func()
	check = func() {
		r.injector.Calm()
		if r.world.Settle > 0 {
			faultLeft := r.lastFaultEnd() - r.scheduler.Now()
			if faultLeft > longestSettle {
				r.end(inScript, errors.New("a fault outlasts the script by more than ten years: end it, or set a negative Settle"))
				return
			}
			if left := faultLeft + r.world.Settle; left > 0 {
				r.scheduler.After(left, ScriptProcess, check)
				return
			}
		}
		if err := r.network.Server.CheckWebhooks(); err != nil {
			r.fail(err)
		} else if r.world.Finally != nil {
			r.judge(inFinally, func() error { return r.world.Finally(r.network.Server.Reader()) })
		}
		r.end(inFinally, nil)
	}
	r.scheduler.After(r.world.Settle, ScriptProcess, check)
}

func (r *run) lastFaultEnd() time.Duration {
	end := r.faultsEnd
	for _, s := range r.slots {
		end = max(end, s.heldUntil)
	}
	return end
}

// judge fails the run if a part of the World does.
func (r *run) judge(stage stage, part func() error) {
	actor.Guard(string(stage), func(err error) { r.end(stage, err) }, func() {
		if err := part(); err != nil {
			r.end(stage, fmt.Errorf("%s: %w", stage, err))
		}
	})
}

func (r *run) fail(err error) { r.end(inProcesses, err) }

// end stops the run. Only the first call counts.
func (r *run) end(stage stage, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.over {
		return
	}
	r.over = true
	r.outcome.stage, r.outcome.err = stage, err
	r.outcome.Elapsed = r.scheduler.Now()
	r.outcome.logs = r.env.Log.String()
	r.scheduler.Interrupt()
}

// drain kills everything, and gives it time to end. A goroutine that is left in the bubble is never collected.
func (r *run) drain() {
	for _, s := range r.slots {
		if s.process != nil {
			s.process.Kill()
		}
	}
	for _, conn := range r.conns {
		conn.Close()
		conn.Release()
	}
	if r.stopScript != nil {
		r.stopScript()
	}
	for wait := time.Second; wait <= maxDrain; wait *= 2 {
		time.Sleep(wait)
		r.progress.Add(1)
		if r.env.Running.Load() == 0 {
			break
		}
	}
	// A leaked goroutine can reach the run, which must then be small.
	r.network.Release()
	r.env.Decoder.Forget()
	r.slots, r.conns, r.waiters = nil, nil, nil
}

// abandon gives up on a run whose clock has stopped. It is called from outside the bubble.
func (r *run) abandon(cause error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.outcome.err != nil {
		return // The run had failed already, and only its end hangs.
	}
	if r.env != nil {
		r.scheduler.Stop()
		r.outcome.logs = r.env.Log.String()
		if owner, at, ok := r.scheduler.LastStep(); ok {
			cause = fmt.Errorf("after a step of %s, %w", owner, cause)
			r.outcome.Elapsed = at
		}
	}
	r.over = true
	r.outcome.stage, r.outcome.err = inProcesses, fmt.Errorf("%w: %w", ErrBlocked, cause)
}

// take moves the outcome out of the run.
func (r *run) take() outcome {
	r.mu.Lock()
	defer r.mu.Unlock()
	o := r.outcome
	r.outcome = outcome{}
	o.Runs = 1
	o.Digest = fmt.Sprintf("%x", r.digest.Sum(nil)[:8])
	if r.env != nil {
		o.Reconciles = int(r.env.Reconciles.Load())
		o.activity = r.env.Activity
	}
	if _, ok := errors.AsType[*apiserver.Unsupported](o.err); ok {
		o.err = unsupportedError{o.err}
	}
	return o
}

// An unsupportedError is an ErrUnsupported with the API server's own words.
type unsupportedError struct{ error }

func (unsupportedError) Is(target error) bool { return target == ErrUnsupported }
