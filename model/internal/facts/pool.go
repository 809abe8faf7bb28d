package facts

import (
	"maps"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim/kube"
)

// A Pool is the truth about one NodePool, plain MachineDeployment or Windows set.
type Pool struct {
	Index           int    // in the fleet's Pools
	Name            string // "CLUSTER/POOL"
	Scope           *kube.Scope
	Cluster         *Cluster
	Windows         bool
	InitialReplicas int32

	// NodePool is nil before it is created, once it has gone, and for any other kind of pool.
	NodePool *api.NodePool
	// Spec is what its user asks of it: the NodePool's, or a plain pool's until it is deleted.
	Spec     *api.NodePoolSpec
	Strategy api.Strategy // outlasts the NodePool
	// Replicas and MaxSurge are those of its workload: the MachineDeployment, or the only MachineSet.
	Replicas, MaxSurge History[int32]
	// WorkloadGone is true from a deletion of the workload until it is created again.
	WorkloadGone bool
	// WorkloadDeleting is true while only its finalizer keeps the workload.
	WorkloadDeleting bool
	// DeletedPaused is true if its user deleted the pool without lifting its pause. It outlasts the NodePool.
	DeletedPaused bool

	Machines map[string]*Machine
	Counts   Counts
	Pods     PodCosts
	// OrphanedNodes holds the Nodes that have no Machine, by name, with when they lost it.
	OrphanedNodes map[string]Moment

	// LastChange is the last write or event that bore on the pool.
	LastChange Moment
	// Progress is when its outstanding work last reached a new low.
	Progress time.Duration

	// WorkloadPaused is true while the workload has Cluster API's pause annotation.
	WorkloadPaused bool

	plain
	availability
	setHistory
	targets
	secrets
	guestCopies
	obstacles

	fleet        *Fleet
	lastTemplate *api.MachineTemplate // of its newest machine
	delays       delays               // those that bear on it alone
	// leastWork is that low. It is negative after a change, which starts the count afresh.
	leastWork int32
}

// Live reports whether the pool exists and is meant to go on doing so.
func (p *Pool) Live() bool { return p.Windows || p.Spec != nil && (p.Plain || !p.NodePool.Deleting) }

// Paused reports whether the pool's user has told the operator to leave it alone.
func (p *Pool) Paused() bool { return p.Spec != nil && p.Spec.Paused }

// Refused reports whether the operator refuses the pool's spec.
func (p *Pool) Refused() bool { return p.NodePool != nil && p.NodePool.Status.Invalid != "" }

// Halted reports whether the operator owes the pool nothing until its user acts, or a topology until its turn comes.
func (p *Pool) Halted() bool { return p.Paused() || p.Refused() || p.AwaitsVersion() }

// Size is how many nodes the pool should have. A smaller number in the spec counts at once.
func (p *Pool) Size() int32 {
	switch {
	case !p.Live():
		return 0
	case p.Windows || p.Spec.Autoscale.Enabled():
		return p.Replicas.Now
	}
	return min(p.Replicas.Now, p.Spec.Replicas)
}

// SortedMachines returns the machines by name, for whatever must not depend on a map's order.
func (p *Pool) SortedMachines() []*Machine {
	machines := make([]*Machine, 0, len(p.Machines))
	for _, name := range slices.Sorted(maps.Keys(p.Machines)) {
		machines = append(machines, p.Machines[name])
	}
	return machines
}

// update runs after anything has changed.
func (p *Pool) update() {
	if !p.fleet.begun {
		return
	}
	p.LastChange = p.fleet.Moment()
	p.updateAvailability()
	p.updateProgress()
	send(p.fleet, &p.fleet.On.PoolChanged, p)
}

func (p *Pool) restartProgress() { p.leastWork = -1 }

// updateProgress takes only a new low for progress, so that a loop which replaces machines makes none.
func (p *Pool) updateProgress() {
	f, c, size := p.fleet, &p.Counts, p.Size()
	missing := max(0, size-c.Arrived)
	surplus := max(0, c.Total-c.Outdated-size)
	givenUp := p.Needed.Now - p.Replicas.Now // by the autoscaler, which will ask for them again
	if work := c.Outdated + missing + surplus + givenUp; p.leastWork < 0 || work < p.leastWork {
		p.leastWork = work
		p.Progress, f.Progress = f.Now(), max(f.Progress, f.Now())
	}
	if t := p.Target; t != nil && !t.Reached && !t.Retired && c.Outdated == 0 && missing == 0 {
		t.Reached, t.ReachedAt = true, f.Now()
		send(f, &f.On.TargetReached, p)
	}
}
