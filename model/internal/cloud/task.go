package cloud

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// ErrNoCapacity is a provider's refusal of one more instance.
var ErrNoCapacity = errors.New("the provider has no capacity")

// Faults holds the faults that strike outside the API machinery.
type Faults struct {
	Machines   []Fault
	Capacities []*Capacity
	Stale      []Fault
}

// A Fault is a scenario's fault, with what decides when it strikes.
type Fault struct {
	*spec.Fault
	Trigger *kube.Trigger
}

// A Capacity limits the instances of some scopes.
type Capacity struct {
	Fault
	inUse int
}

// A Task is a phase that an instance has begun.
type Task struct {
	Started bool
	Failed  bool          // it ends in failure
	End     time.Duration // sim.Never if it hangs for good
}

// Wait reports whether the task has yet to end, and if so asks for the running
// reconcile to be repeated when it does.
func (t Task) Wait(ctx context.Context) bool {
	left := t.End - kube.Now(ctx)
	kube.RequeueAfter(ctx, left)
	return left > 0
}

const (
	firstRetry  = 10 * time.Second
	longestWait = 5 * time.Minute
	maxAttempts = 10_000
)

// Begin starts a phase. Its whole course is drawn now, retries included, so that
// nobody has to poll an instance that will not move.
func (s *Cloud) Begin(i *Instance, phase spec.Phase) Task {
	task, _ := s.begin(i, phase)
	return task
}

// begin also returns when no fault holds the phase up any more, and its work starts.
func (s *Cloud) begin(i *Instance, phase spec.Phase) (Task, time.Duration) {
	usual := s.Group(i.Scope).durationOf(phase)
	switch phase {
	case spec.Terminate:
		s.Facts.Interrupts(i.Key)
		s.Pods.Terminate(i.Key)
	case spec.Update, spec.Configure:
		s.Facts.Interrupts(i.Key)
		s.Pods.Interrupt(i.Key)
	}
	task, start, worst := s.underFaults(i, phase, usual)
	if worst == nil {
		s.Facts.Working(i.Key, task.End)
	} else {
		until, reason := task.End, record.PhaseHeldUp
		if task.Failed {
			until, reason = sim.Never, record.PhaseFailed
		}
		fault := facts.FaultOf(worst.Fault)
		s.Facts.Obstruct(i.Key, until, facts.Obstruction{Reason: reason, Fault: fault, Phase: phase})
		detail := fmt.Sprintf("its %s was struck: %s", phase, worst.Effect)
		s.Server.NoteOn("machine", i.Key, worst.Trigger.Step, detail)
	}
	if task.Failed && phase != spec.Provision && phase != spec.Update && phase != spec.Configure {
		task.End = sim.Never // these phases have no way to report failure
	}
	return task, start
}

// durationOf draws how long a phase takes when no fault strikes it.
func (g *Group) durationOf(phase spec.Phase) time.Duration {
	switch phase {
	case spec.Provision:
		return g.Draw(provision, g.Timing.Provision)
	case spec.Boot:
		return g.Draw(boot, g.Timing.Boot)
	case spec.Drain:
		return g.Draw(drain, g.Timing.Drain)
	case spec.Terminate:
		return g.Draw(terminate, g.Timing.Terminate)
	case spec.Update:
		return g.Draw(update, g.Timing.Update)
	case spec.Configure:
		return g.Draw(configure, g.Timing.Configure)
	}
	return 0
}

// underFaults returns the course and the start of a phase that usually takes so long. Of the faults
// that strike it, it also returns the one that makes it fail or else that delays it most.
func (s *Cloud) underFaults(i *Instance, phase spec.Phase, usual time.Duration) (task Task, start time.Duration, worst *Fault) {
	now := s.Kernel.Now()
	start, length := now, usual
	var worstDelay time.Duration
	builtOtherwise := func(v spec.Value) bool { return i.Inputs.Get(v.Name) != v.Value }
	for n := range s.Machines {
		f := &s.Machines[n]
		if f.Phase != phase || slices.ContainsFunc(f.With, builtOtherwise) || !f.Trigger.Strike(i.Scope, now) {
			continue
		}
		var delay time.Duration
		switch f.Effect {
		case spec.Retry:
			delay = f.retries(i.Scope, now) - now
			start = max(start, now+delay)
		case spec.Hang:
			delay = f.Trigger.To - now
			start = max(start, f.Trigger.To)
		case spec.Fail:
			delay, task.Failed = sim.Never, true
		case spec.Slow:
			delay = f.slow(length) - length
			length += delay
		}
		if worst == nil || delay > worstDelay {
			worst, worstDelay = f, delay
		}
	}
	task.Started, task.End = true, sim.Add(start, length)
	return task, start, worst
}

// slow returns how long the fault makes a phase take.
func (f *Fault) slow(d time.Duration) time.Duration {
	if f.Factor > 0 {
		d = time.Duration(min(float64(d)*f.Factor, float64(sim.Never/4)))
	}
	return sim.Add(d, f.By)
}

// retries returns when the first attempt that is not struck begins.
func (f *Fault) retries(scope *kube.Scope, at time.Duration) time.Duration {
	wait := firstRetry
	for range maxAttempts {
		at += wait
		if !f.Trigger.Strike(scope, at) {
			return at
		}
		wait = min(2*wait, longestWait)
	}
	return f.Trigger.To
}

// Launch asks the provider for an instance. One that is refused for good comes
// back with its provisioning failed.
func (s *Cloud) Launch(key kube.Key, inputs kube.Map) (*Instance, error) {
	now := s.Kernel.Now()
	for _, c := range s.Capacities {
		if c.inUse < c.MaxMachines || !c.Trigger.Strike(key.Scope, now) {
			continue
		}
		fault := facts.FaultOf(c.Fault.Fault)
		if c.Final {
			s.Facts.Obstruct(key, sim.Never, facts.Obstruction{Reason: record.MachineRefused, Fault: fault})
			return &Instance{Key: key, Provision: Task{Started: true, Failed: true, End: now}}, nil
		}
		s.Facts.Obstruct(key, c.Trigger.To, facts.Obstruction{Reason: record.NoCapacity, Fault: fault})
		return nil, ErrNoCapacity
	}
	s.Facts.Launched(key)
	i := s.Add(key, inputs)
	i.Provision = s.Begin(i, spec.Provision)
	return i, nil
}

func (s *Cloud) occupy(scope *kube.Scope, n int) {
	for _, c := range s.Capacities {
		if c.Trigger.Scopes == nil || c.Trigger.Scopes[scope.ID()] {
			c.inUse += n
		}
	}
}

// Shutdown terminates the instance of a key, and reports whether it is gone. If
// it is not, the running reconcile is repeated when it will be.
func (s *Cloud) Shutdown(ctx context.Context, key kube.Key) bool {
	i := s.Instance(key)
	if i == nil {
		return true
	}
	if !i.Terminate.Started {
		i.Terminate = s.Begin(i, spec.Terminate)
	}
	if i.Terminate.Wait(ctx) {
		return false
	}
	s.Remove(i)
	return true
}

// Evict begins to drain a node unless that is under way, and returns when its last pod goes. While
// a disruption budget holds some pod, that is never, and the running reconcile is repeated once none does.
func (s *Cloud) Evict(ctx context.Context, key kube.Key) time.Duration {
	return s.evict(ctx, key, sim.Never)
}

// EvictForDeletion is Evict as Cluster API and the Machine API do it. They give the pods of
// an unreachable node a second to stop, and a second later wait for them no more.
func (s *Cloud) EvictForDeletion(ctx context.Context, key kube.Key, node api.NodeStatus) time.Duration {
	if node.Unreachable {
		return s.evict(ctx, key, 2*time.Second)
	}
	return s.Evict(ctx, key)
}

// evict waits at most so long for a pod that it has evicted. That is no help
// against a fault that refuses the eviction, as a disruption budget would.
func (s *Cloud) evict(ctx context.Context, key kube.Key, patience time.Duration) time.Duration {
	i := s.Instance(key)
	if i == nil {
		return s.Kernel.Now()
	}
	if !i.Drain.Started {
		if s.Pods != nil && !s.evictPods(ctx, key, kube.WakeByRequeue(ctx)) {
			return sim.Never
		}
		drain, start := s.begin(i, spec.Drain)
		if !drain.Failed {
			drain.End = min(drain.End, sim.Add(start, patience))
		}
		i.Drain = drain
		s.Facts.Drains(key, spec.Controller(kube.ControllerName(ctx)), i.Drain.End)
	}
	return i.Drain.End
}

// AwaitEvictions holds the running reconcile, and its worker, until budgets have let every pod of a node go.
func (s *Cloud) AwaitEvictions(ctx context.Context, key kube.Key) {
	for s.Pods != nil && !s.evictPods(ctx, key, kube.WakeFromSleep(ctx)) {
		kube.Sleep(ctx, sim.Never)
	}
}

func (s *Cloud) evictPods(ctx context.Context, key kube.Key, drainer kube.Waker) (empty bool) {
	if empty = s.Pods.Evict(key, drainer); !empty {
		s.Facts.Drains(key, spec.Controller(kube.ControllerName(ctx)), sim.Never)
	}
	return empty
}

// Uncordon notes that a node takes pods again, so that its next drain starts afresh.
func (s *Cloud) Uncordon(key kube.Key) {
	if i := s.Instance(key); i != nil {
		i.Drain = Task{}
		s.Facts.Uncordoned(key)
		s.Pods.Uncordon(key)
	}
}

// StaleStatus reports whether a MachineDeployment's next status is to be stale.
func (s *Cloud) StaleStatus(scope *kube.Scope) bool {
	i := slices.IndexFunc(s.Stale, func(f Fault) bool { return f.Trigger.Strike(scope, s.Kernel.Now()) })
	if i < 0 {
		return false
	}
	cause := s.Server.Cause()
	defer s.Server.SetCause(cause)
	s.Server.Note(kube.Step{
		Kind: kube.StepPhysical, Cause: cause, Fault: s.Stale[i].Trigger.Step, Scope: scope.String(),
		Resource: api.MachineDeployments.Resource, Name: scope.Name(),
		Detail: "shows its new generation beside old counters",
	})
	return true
}
