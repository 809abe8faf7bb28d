package host

import (
	"errors"
	"fmt"
	"time"

	"github.com/rollsim/rollsim/sim/host/internal/process"
)

// crashLoopDelay is the kubelet's first wait before it restarts a container that has exited.
const crashLoopDelay = 10 * time.Second

// RegisterRequest lets controllers have T as their request type, in place of
// reconcile.Request. Call it before the run. T must print the same in each run, so
// it should hold no pointer.
func RegisterRequest[T comparable]() { process.RegisterRequest[T]() }

// A slot is the place of one Process through its restarts.
type slot struct {
	spec process.Spec
	// process is nil while it is down.
	process  *process.Process
	restarts int
	wasReady bool
	// heldUntil is when the script last asked for it to start again.
	heldUntil time.Duration
}

func (r *run) startProcesses() {
	r.slots = map[string]*slot{}
	for _, p := range r.world.Processes {
		s := &slot{spec: process.Spec(p)}
		r.slots[p.Name] = s
		r.scheduler.After(0, p.Name, func() { r.start(s) })
	}
	r.scheduler.After(0, ScriptProcess, r.startScriptIfReady)
}

func (r *run) start(s *slot) {
	s.process = process.Start(r.env, s.spec)
	r.conns = append(r.conns, s.process.Conn)
}

// restart kills a process. If it is down already, the later request decides when it starts.
func (r *run) restart(name string, down time.Duration) {
	s := r.slots[name]
	s.restarts++
	restarts := s.restarts
	// Dying goroutines race, and draw from the global generators as they go.
	r.scheduler.After(0, name, r.reseed)
	r.scheduler.After(down, name, func() {
		if s.restarts == restarts {
			r.reseed()
			r.start(s)
		}
	})
	if s.process != nil {
		s.process.Kill()
		s.process = nil
	}
}

func (r *run) reseed() { seedGlobals(int64(r.dice.Uint64("globals"))) }

func (r *run) processReady(p *process.Process) {
	r.slots[p.Name].wasReady = true
	r.startScriptIfReady()
}

// processExited restarts a process as a kubelet would, if a fault can be to blame.
func (r *run) processExited(p *process.Process, err error) {
	if err == nil {
		err = errors.New("its manager returned")
	}
	if !r.faulted.Load() {
		r.fail(fmt.Errorf("process %s stopped: %w", p.Name, err))
		return
	}
	r.env.Log.Logger(p.Name).Error(err, "The process stopped, and will be restarted")
	r.restart(p.Name, crashLoopDelay)
}

// unready returns the name of a process that has never been ready, if there is one.
func (r *run) unready() (string, bool) {
	for _, p := range r.world.Processes {
		if !r.slots[p.Name].wasReady {
			return p.Name, true
		}
	}
	return "", false
}

func (r *run) checkStarted() {
	if name, ok := r.unready(); ok {
		r.fail(fmt.Errorf("process %s was not ready within the ScriptTimeout of %v", name, r.world.ScriptTimeout))
	}
}
