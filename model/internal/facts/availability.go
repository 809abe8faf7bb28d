package facts

import "time"

// A Budget is a limit on unavailable nodes: a pool's own, or one that a Windows cluster's sets share.
type Budget struct {
	Pools []*Pool
	Limit History[int32]
	// Unavailable and Surge are the sums over its pools.
	Unavailable, Surge int32
	// Labels counts the nodes that have WMCO's upgrade label.
	Labels int32
	// Losses holds when available nodes went down by no rollout's doing, oldest first.
	Losses []time.Duration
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

	ownBudget Budget
	// unsurged is replicas, and the machines that a scale-down has yet to take.
	unsurged int32
	// setReplicas is the sum of its MachineSets' replicas.
	setReplicas int32
	// leaving is how many more nodes a scale-down may take. Machines that have not joined go besides.
	leaving int32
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
	if p.Replicas.set(p.fleet, replicas) {
		p.setLeaving(p.leaving + before - replicas)
		p.restartProgress()
	}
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
	p.Unavailable = unavailable

	surge := max(0, c.Total-p.unsurged)
	p.Budget.Surge += surge - p.Surge
	p.Surge = surge
}

// lose notes that a node is about to go down by no rollout's doing.
func (m *Machine) lose() {
	if b := m.Pool.Budget; m.Available() {
		b.Losses = append(b.Losses, m.Pool.fleet.Now())
	}
}
