package check

import (
	"fmt"

	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/invariant"
	"github.com/rollsim/rollsim/model/record"
)

// checkInvariant: a user's invariant holds in every cluster. An episode counts once, against
// the pool whose change began it, and ends at the first change after which it holds again.
func checkInvariant(j *Judge, own invariant.Invariant) {
	type state struct {
		check  invariant.Check
		broken bool
	}
	clusters := map[*facts.Cluster]*state{}
	changed := func(p *facts.Pool) {
		s := clusters[p.Cluster]
		if s == nil {
			s = &state{check: own.New()}
			clusters[p.Cluster] = s
		}
		if s.check == nil {
			j.kernel.Fail(fmt.Errorf("invariant %q: its New returned a nil Check", own.Name))
			return
		}
		err := s.check(j.eventOf(p))
		if err != nil && !s.broken {
			j.report(p, verdict{
				metric: record.InvariantViolations, reason: record.Reason(own.Name),
				cause: j.fleet.Moment(), message: err.Error(),
			})
		}
		s.broken = err != nil
	}
	j.fleet.On.PoolChanged.Add(changed)
	j.fleet.On.DrainChanged.Add(func(m *facts.Machine) { changed(m.Pool) })
}

// eventOf copies the facts as they are read, so that a user's code cannot change them.
func (j *Judge) eventOf(changed *facts.Pool) invariant.Event {
	e := invariant.Event{At: j.fleet.Now(), By: j.fleet.Writer(), Pool: publicPool(changed)}
	e.Cluster = func(yield func(invariant.Pool) bool) {
		for _, p := range changed.Cluster.Pools {
			exists := p.Windows || p.Spec != nil || p.Counts.Total > 0
			if (exists || p == changed) && !yield(publicPool(p)) {
				return
			}
		}
	}
	return e
}

func publicPool(p *facts.Pool) invariant.Pool {
	pool := invariant.Pool{
		Name: p.Name, Strategy: p.Strategy, Paused: p.Paused(), Replicas: p.LiveReplicas(),
		MaxUnavailable: p.Budget.Limit.Now, MaxSurge: p.MaxSurge.Now, Unavailable: p.Unavailable, Surge: p.Surge,
		Wanted: p.Wanted.Now.Must,
	}
	if p.Target != nil {
		pool.Target = p.Target.Intent.Must
	}
	pool.Machines = func(yield func(invariant.Machine) bool) {
		for _, m := range p.SortedMachines() {
			if !yield(publicMachine(m)) {
				return
			}
		}
	}
	return pool
}

func publicMachine(m *facts.Machine) invariant.Machine {
	return invariant.Machine{
		Name: m.Name, CreatedAt: m.CreatedAt, Runs: m.Runs.Must, OnTarget: m.OnTarget(), Joined: m.Joined,
		Ready: m.Ready, Cordoned: m.Cordoned, Draining: m.Draining(), Updating: m.Updating, Deleting: m.Deleting,
	}
}
