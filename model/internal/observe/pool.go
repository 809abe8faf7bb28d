package observe

import (
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim/kube"
)

// A pool is the truth about one NodePool or Windows set.
type pool struct {
	*Observer
	scope   *kube.Scope
	name    string
	initial int32
	windows bool
	cluster *cluster
	metrics record.Values
	causes  []string
	last    act // the last write that bore on it

	object   *api.NodePool // nil before it is created and once it has gone, and for Windows
	strategy api.Strategy
	// workloadGone is true once somebody has deleted what named the target, until it is back.
	workloadGone bool
	replicas     history[int32] // the workload's
	maxSurge     history[int32]

	machines map[string]*machine
	counts   counts
	level    *record.Level // the last in the timeline

	rollouts
	availability
	secrets
	configs
	obstacles
}

// A machine is a Machine and its Node, or a BYOH instance.
type machine struct {
	pool      *pool
	name      string
	set       kube.UID
	createdAt time.Duration
	template  api.MachineTemplate
	config    api.Hash // that its node runs, or will boot from
	runs      intent
	version   string // of the WMCO that configured it

	joined                    bool // it has had a Node
	ready, cordoned, deleting bool
	updating                  bool          // in place
	horizon                   time.Duration // the upgrader's, when it chose the node
	cameUp                    time.Duration // when it last became available by itself
	rebootRequired, labelled  bool
	denied                    watchdog
	deniedWhat                string
	lane                      lane
}

func (m *machine) available() bool { return m.ready && !m.cordoned && !m.deleting }

// counts are kept as machines change, since a recount for each write would make a pool quadratic.
type counts struct {
	total, staying int32 // staying ones are not being deleted
	nodes          int32 // staying and joined
	available      int32
	arrived        int32 // staying, joined and on the target
	outdated       int32 // off the target, joined or not
	outdatedNodes  int32
	unwanted       int32 // nodes whose must_roll inputs are not the wanted ones
	busy           int32 // being updated in place
}

func (p *pool) count(m *machine, n int32) {
	c, onTarget := &p.counts, p.onTarget(m)
	add := func(counter *int32, holds bool) {
		if holds {
			*counter += n
		}
	}
	c.total += n
	add(&c.staying, !m.deleting)
	add(&c.nodes, m.joined && !m.deleting)
	add(&c.available, m.available())
	add(&c.arrived, onTarget && m.joined && !m.deleting)
	add(&c.outdated, !onTarget)
	add(&c.outdatedNodes, !onTarget && m.joined)
	add(&c.unwanted, m.joined && !m.deleting && m.runs.must != p.wanted.now.must)
	add(&c.busy, m.updating)
}

func (p *pool) recount() {
	p.counts = counts{}
	for _, m := range p.machines {
		p.count(m, 1)
	}
}

func (p *pool) addMachine(m *machine) {
	if p.machines == nil {
		p.machines = make(map[string]*machine, p.initial)
	}
	m.pool, m.createdAt, p.machines[m.name] = p, p.now(), m
	p.count(m, 1)
	p.draw(m)
}

func (p *pool) removeMachine(m *machine) {
	p.count(m, -1)
	delete(p.machines, m.name)
	m.denied.set(p, false, m)
	m.lane.enter(p, m.name, "")
	p.update()
}

// edit changes a machine, and brings the pool up to date.
func (p *pool) edit(m *machine, change func()) {
	p.count(m, -1)
	change()
	p.count(m, 1)
	p.draw(m)
	p.update()
}

// update runs after anything has changed.
func (p *pool) update() {
	if !p.begun {
		return
	}
	p.last = p.act()
	p.measureAvailability()
	p.measureProgress()
	for _, sibling := range p.budget.pools {
		sibling.watchForMissed()
	}
	p.drawLevel()
}

// live reports whether the pool exists and is meant to go on doing so.
func (p *pool) live() bool { return p.windows || p.object != nil && !p.object.Deleting }

// halted reports whether the pool's user has told the operator, or forced it, to leave it alone.
func (p *pool) halted() bool {
	return p.object != nil && (p.object.Spec.Paused || p.object.Status.Invalid != "")
}

// size is how many nodes the pool should have. A smaller number in the spec counts at once.
func (p *pool) size() int32 {
	switch {
	case !p.live():
		return 0
	case p.windows || p.object.Spec.Autoscale.Enabled():
		return p.replicas.now
	}
	return min(p.replicas.now, p.object.Spec.Replicas)
}

// An integral sums a count over time.
type integral struct {
	value int32
	since time.Duration
}

func (i *integral) set(p *pool, metric record.Metric, value int32) {
	now := p.now()
	p.metrics[metric] += int64(i.value) * (now.Milliseconds() - i.since.Milliseconds())
	i.value, i.since = value, now
}

func (p *pool) raise(metric record.Metric, value int64) {
	p.metrics[metric] = max(p.metrics[metric], value)
}
