package facts

import (
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/sim/kube"
)

// A Budget is a limit on unavailable nodes: a pool's own, or one that a Windows cluster's sets share.
type Budget struct {
	Pools []*Pool
	Limit History[int32]
	// Unavailable and Surge are the sums over its pools.
	Unavailable, Surge int32
	// Labels counts the nodes that have WMCO's upgrade label.
	Labels int32
	// HeldDrains counts the nodes whose drain waits for a disruption budget.
	HeldDrains int32
	// Losses is oldest first.
	Losses []Loss
}

// A Loss is an available node going down by no rollout's doing.
type Loss struct {
	*Machine
	At time.Duration
}

// Quiet reports whether every node under the budget is serving, and there are no others.
func (b *Budget) Quiet() bool {
	for _, p := range b.Pools {
		if p.Counts.Available < p.Size() || p.Counts.Total > p.Counts.Available {
			return false
		}
	}
	return true
}

// availability is how many nodes a pool is short of, and how many it has to spare.
type availability struct {
	Budget *Budget
	// Delivered is the most nodes that the pool has had available, up to its replicas. The nodes
	// that a scale-up has yet to bring are not among them, and so are not unavailable.
	Delivered int32
	// Unavailable is Delivered less the available nodes.
	Unavailable int32
	// Surge counts the machines above replicas, but for those that a scale-down has yet to take.
	Surge int32
	// MachineLimit is replicas plus max surge. When either is lowered, it falls only as the surplus goes.
	MachineLimit int32

	// Needed is how many nodes the user or the pods ask for, as far as that has reached the workload.
	// It is above replicas when the autoscaler has lowered those only to be rid of some machines.
	Needed History[int32]
	// LastGiveUp is when it last did so.
	LastGiveUp Moment

	ownBudget Budget
	demand    History[int32] // the autoscaler's
	autoscale api.Autoscale  // the range on its workload
	// surplus counts the machines that a scale-down has taken, and that have yet to go.
	surplus int32
	// unsurged is replicas, and the machines that a scale-down has yet to take.
	unsurged int32
	// setReplicas is the sum of its MachineSets' replicas.
	setReplicas int32
	// leaving is how many more nodes a scale-down may take. Machines that have not joined go besides.
	leaving int32
}

// ReplicasOf returns the replicas of one of the pool's MachineSets, or zero if it has gone.
func (p *Pool) ReplicasOf(set kube.UID) int32 {
	all, _ := api.MachineSets.List(p.fleet.server.Outside(), p.Scope) // a list from outside cannot fail
	if i := slices.IndexFunc(all, func(s *api.MachineSet) bool { return s.UID == set }); i >= 0 {
		return all[i].Spec.Replicas
	}
	return 0
}

// LiveReplicas is the workload's replicas, or zero for a pool that is being deleted.
func (p *Pool) LiveReplicas() int32 {
	if !p.Live() {
		return 0
	}
	return p.Replicas.Now
}

func (p *Pool) scale(replicas int32) {
	before := p.Replicas.Now
	if !p.Replicas.set(p.fleet, replicas) {
		return
	}
	p.setLeaving(p.leaving + before - replicas)
	// An autoscaler that gives up on machines and asks for them again may do so for ever, which is no progress.
	newNeed := p.Needed.set(p.fleet, p.needed(replicas))
	if newNeed || p.fleet.writer != objects.AutoscalerController {
		p.restartProgress()
	}
	if replicas < min(before, p.Needed.Now) {
		p.LastGiveUp = p.fleet.Moment()
	}
}

// Demanded is the size that the autoscaler should give the pool. It is zero unless the workload is autoscaled.
func (p *Pool) Demanded() int32 { return p.autoscale.Clamp(p.demand.Now) }

// needed takes new replicas at their word, unless the autoscaler has gone below any demand that it could have seen.
func (p *Pool) needed(replicas int32) int32 {
	if p.fleet.writer != objects.AutoscalerController {
		return replicas
	}
	needed := p.Needed.Now
	for demand := range p.demand.Since(p.viewOf(demandReader, p.fleet.server.ReconcileStart())) {
		needed = min(needed, demand)
	}
	return max(replicas, min(needed, p.autoscale.Max))
}

// takeAsSurplus books the deletion of a machine to a scale-down, if one has yet to take as many.
func (m *Machine) takeAsSurplus() {
	if p := m.Pool; p.unsurged-p.surplus > p.LiveReplicas() {
		m.surplus = true
		p.surplus++
	}
}

// surplusGone keeps the place that a scale-down has freed from hiding a surge machine.
func (p *Pool) surplusGone() {
	p.surplus--
	p.unsurged--
}

// setLeaving keeps the count within the nodes that are above replicas.
func (p *Pool) setLeaving(nodes int32) { p.leaving = max(0, min(nodes, p.Counts.Nodes-p.Replicas.Now)) }

func (p *Pool) updateAvailability() {
	c, replicas := &p.Counts, p.LiveReplicas()
	deleting := c.Total - c.Staying
	p.Delivered = min(replicas, max(p.Delivered, c.Available))
	p.unsurged = max(replicas, min(p.unsurged, max(c.Total, p.setReplicas)))
	p.MachineLimit = max(replicas+p.MaxSurge.Now, min(p.MachineLimit, max(c.Staying, p.setReplicas)+deleting))

	unavailable := max(0, p.Delivered-c.Available)
	p.Budget.Unavailable += unavailable - p.Unavailable
	p.Cluster.Unavailable += unavailable - p.Unavailable
	p.Unavailable = unavailable

	surge := max(0, c.Total-p.unsurged)
	p.Budget.Surge += surge - p.Surge
	p.Surge = surge
}

// lose notes that a node is about to go down by no rollout's doing.
func (m *Machine) lose() {
	if b := m.Pool.Budget; m.Available() {
		b.Losses = append(b.Losses, Loss{m, m.Pool.fleet.Now()})
	}
}
