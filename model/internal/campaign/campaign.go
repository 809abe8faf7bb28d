// Package campaign plays a fleet's orchestrator. It starts each unit of a stage when the
// stage's keys allow, and goes only by what the pools say of themselves. It never polls,
// and meets no fault.
package campaign

import (
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/internal/script"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim"
)

// A Fleet is what an orchestrator can do and see. Pools are numbered as in the script.
type Fleet interface {
	Apply(*script.Step)
	// ClustersDone reports whether the step's clusters say that their own part is done.
	ClustersDone(*script.Step) bool
	// PoolDone reports whether a pool says that it is as the step has asked.
	PoolDone(step *script.Step, pool int) bool
}

// longestSilence is the least time for which a run goes on, with no progress, while units wait their turn.
// A control plane makes no progress that counts as such, and a short settling time must not cut it off.
const longestSilence = 24 * time.Hour

// An Orchestrator runs the stages of one script.
type Orchestrator struct {
	kernel *sim.Kernel
	script *script.Script
	fleet  Fleet
	stages []*stage // as in the script
	// busy holds the stages that have a timer set or a unit under way, and some that no longer do.
	busy []*stage
	// byPool and byCluster hold the units under way that wait on each.
	byPool, byCluster [][]*unit
	failed            []bool // by pool
	lastAct           time.Duration
}

// New returns an orchestrator that has begun nothing.
func New(kernel *sim.Kernel, s *script.Script, fleet Fleet) *Orchestrator {
	o := &Orchestrator{
		kernel: kernel, script: s, fleet: fleet,
		byPool: make([][]*unit, len(s.Pools)), byCluster: make([][]*unit, len(s.Clusters)), failed: make([]bool, len(s.Pools)),
	}
	for _, planned := range s.Stages {
		next := newStage(o, planned)
		o.stages = append(o.stages, next)
		for _, awaited := range planned.Awaits {
			before := o.stages[awaited.Position]
			before.followers = append(before.followers, next)
		}
	}
	return o
}

// Schedule has a stage begin at its time, unless it waits for another.
func (o *Orchestrator) Schedule(planned *script.Stage) {
	if len(planned.Awaits) == 0 {
		o.kernel.At(planned.At, o.stages[planned.Position].advance)
	}
}

// PoolChanged says that a pool may now say something else.
func (o *Orchestrator) PoolChanged(pool int) { lookSoon(o.byPool[pool]) }

// ClusterChanged says so of a cluster.
func (o *Orchestrator) ClusterChanged(cluster int) { lookSoon(o.byCluster[cluster]) }

func lookSoon(units []*unit) {
	for _, u := range units {
		if u.nextLook.When() == sim.Never {
			u.nextLook.Set(u.stage.kernel.Now())
		}
	}
}

// LastAct returns when a unit last started or ended.
func (o *Orchestrator) LastAct() time.Duration { return o.lastAct }

// BusyUntil returns until when, as things stand, a unit may yet start or fail. It takes the time of the fleet's last progress.
func (o *Orchestrator) BusyUntil(progress time.Duration) (until time.Duration) {
	o.busy = slices.DeleteFunc(o.busy, func(s *stage) bool {
		s.listed = s.timer.When() != sim.Never || s.underWay() > 0
		return !s.listed
	})
	for _, s := range o.busy {
		if at := s.timer.When(); at != sim.Never {
			until = max(until, at)
		}
		switch {
		case s.underWay() == 0:
		case s.Deadline > 0:
			until = max(until, s.units[s.started-1].From+s.Deadline)
		case s.started < len(s.units) || len(s.followers) > 0:
			until = max(until, max(progress, o.lastAct)+longestSilence)
		}
	}
	return until
}

// Fill adds the campaign's metrics to an outcome, and its stages to the trace. A pool counts once, however many stages it is in.
func (o *Orchestrator) Fill(outcome *record.Outcome) {
	count := func(pool int, metric record.Metric) {
		own := &outcome.Pools[pool].Metrics
		outcome.Metrics[metric] += 1 - own[metric]
		own[metric] = 1
	}
	for pool, failed := range o.failed {
		if failed {
			count(pool, record.FailedPools)
		}
	}
	halted := make([]bool, len(o.stages)) // itself, or one before it
	for i, s := range o.stages {
		halted[i] = s.Progress == record.Failed
		for _, awaited := range s.Awaits {
			if o.stages[awaited.Position].Progress != record.Done && !halted[i] {
				halted[i], s.Behind = halted[awaited.Position], awaited.Position
			}
		}
		for _, u := range s.Units[s.started:] {
			for _, pool := range u.Members {
				outcome.Pools[pool].End.Unreached = true
				if halted[i] {
					count(pool, record.UnstartedPools)
				}
			}
		}
		if outcome.Trace != nil {
			outcome.Trace.Stages = append(outcome.Trace.Stages, s.record())
		}
	}
}

func (s *stage) record() record.Stage {
	out := record.Stage{Index: s.Index, Label: script.Label("change", s.Name, s.Index), Turn: s.Turn}
	for i := range s.units {
		u := &s.units[i]
		one := record.Unit{Name: u.Name, Turn: u.Turn, AwaitedWindow: u.awaitedWindow}
		for _, pool := range u.Members {
			one.Pools = append(one.Pools, s.script.Pools[pool].Name)
		}
		out.Units = append(out.Units, one)
	}
	return out
}

func without(units []*unit, u *unit) []*unit {
	return slices.DeleteFunc(units, func(other *unit) bool { return other == u })
}
