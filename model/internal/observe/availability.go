package observe

import (
	"fmt"
	"time"

	"github.com/rollsim/rollsim/model/record"
)

// A budget is a limit on unavailable nodes: a pool's own, or a Windows cluster's.
type budget struct {
	pools                      []*pool
	limit                      history[int32]
	unavailable, surge, labels gauge
	exceeded                   bool            // an episode is open
	losses                     []time.Duration // when nodes went down by no rollout's doing
}

// availability follows how many nodes a pool is short of, and how many it has to spare.
type availability struct {
	budget    *budget
	ownBudget budget
	// promised is the size that the pool has delivered. Nodes that a scale-up has yet
	// to bring are not unavailable.
	promised int32
	// allowed is the size before surge. Machines that a scale-down has yet to take are not surge.
	allowed int32
	// ceiling is replicas plus surge, but follows them down only as the sets do.
	ceiling int32
	asked   int32 // the sum of its MachineSets' replicas
	// leaving is how many more nodes a scale-down may take. Machines that have not joined go besides.
	leaving            int32
	unavailable, surge integral
	surged             bool // an episode is open
}

// quiet reports whether every node under the budget is serving.
func (b *budget) quiet() bool {
	for _, p := range b.pools {
		if p.counts.available < p.size() || p.counts.total > p.counts.available {
			return false
		}
	}
	return true
}

func (p *pool) scale(replicas int32) {
	if before := p.replicas.now; p.replicas.set(replicas, p.Observer) {
		p.leaving = max(0, min(p.leaving+before-replicas, p.counts.nodes-replicas))
		p.lowest = -1
	}
}

func (p *pool) measureAvailability() {
	c, b, size := &p.counts, p.budget, p.replicas.now
	if !p.live() {
		size = 0
	}
	p.promised = min(size, max(p.promised, c.available))
	p.allowed = max(size, min(p.allowed, max(c.total, p.asked)))
	p.ceiling = max(size+p.maxSurge.now, min(p.ceiling, max(c.staying, p.asked)+c.total-c.staying))
	unavailable, surge := max(0, p.promised-c.available), max(0, c.total-p.allowed)
	if delta := unavailable - p.unavailable.value; delta != 0 {
		b.unavailable.add(delta)
		p.unavailable.set(p, record.UnavailableNodeSeconds, unavailable)
		p.raise(record.PeakUnavailable, int64(unavailable))
	}
	if delta := surge - p.surge.value; delta != 0 {
		b.surge.add(delta)
		p.extra.add(delta)
		p.spare().add(delta)
		p.surge.set(p, record.SurgeNodeSeconds, surge)
		p.raise(record.PeakSurge, int64(surge))
	}
	b.exceeded = b.exceeded && b.unavailable.now > b.limit.now
	p.surged = p.surged && c.total > size+p.maxSurge.now
}

func (p *pool) spare() *gauge {
	g := p.byType[p.instanceType]
	if g == nil {
		g = &gauge{}
		p.byType[p.instanceType] = g
	}
	return g
}

// moveSurge books the pool's spare machines under the instance type that it now wants.
func (p *pool) moveSurge(instanceType string) {
	if instanceType != p.instanceType && p.surge.value > 0 {
		p.spare().add(-p.surge.value)
		defer func() { p.spare().add(p.surge.value) }()
	}
	p.instanceType = instanceType
}

// lose notes that an available node goes down by no rollout's doing.
func (p *pool) lose(m *machine) {
	if m.available() {
		p.budget.losses = append(p.budget.losses, p.now())
	}
}

// judgeDisruption hears that a controller has just taken an available node out of
// service, on a view of the world no older than horizon.
func (p *pool) judgeDisruption(m *machine, horizon time.Duration) {
	b := p.budget
	if b.exceeded || b.unavailable.now <= b.limit.now || m.cameUp > 0 && m.cameUp >= horizon {
		return // in the last case, the controller may have taken it for unavailable
	}
	allowed := int32(0)
	for limit := range b.limit.since(horizon) {
		allowed = max(allowed, limit)
	}
	for i := len(b.losses) - 1; i >= 0 && b.losses[i] >= horizon; i-- {
		allowed++
	}
	for _, sibling := range b.pools {
		least := sibling.promised
		for replicas := range sibling.replicas.since(horizon) {
			least = min(least, replicas)
		}
		allowed += min(sibling.unavailable.value, sibling.promised-least)
	}
	if b.unavailable.now > allowed {
		b.exceeded = true
		p.report(record.ParallelUpgradeViolations, m.name, p.act(),
			fmt.Sprintf("Taking this node out of service left %s unavailable, with a limit of %d.", plural(b.unavailable.now, "node"), b.limit.now))
	}
}

// judgeCreation hears of a Cluster API Machine that has just been created.
func (p *pool) judgeCreation(m *machine) {
	total := p.counts.total
	if p.surged || total <= p.replicas.now+p.maxSurge.now {
		return
	}
	var replicas, surge, unseen int32
	horizon := p.cluster.horizon()
	for n := range p.replicas.since(horizon) {
		replicas = max(replicas, n)
	}
	for n := range p.maxSurge.since(horizon) {
		surge = max(surge, n)
	}
	// The planner learns of another set's machines only from that set's status.
	for _, other := range p.machines {
		if other.set != m.set && other.createdAt >= horizon && other.createdAt > 0 {
			unseen++
		}
	}
	if total-unseen > max(replicas+surge, p.ceiling) {
		p.surged = true
		p.report(record.SurgeViolations, m.name, p.act(),
			fmt.Sprintf("Creating this machine brought the pool to %d machines, with %s and a surge of %d allowed.",
				total, plural(p.replicas.now, "replica"), p.maxSurge.now))
	}
}
