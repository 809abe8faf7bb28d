package facts

import (
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

// A Machine is a Machine and its Node, or a BYOH instance.
type Machine struct {
	Pool      *Pool
	Name      string
	Set       kube.UID // its MachineSet
	Config    api.Hash // that its node runs, or will boot from
	CreatedAt time.Duration
	Template  *api.MachineTemplate // shared with its siblings
	Runs      Intent               // empty until it has booted

	// CameUp is when the controller that picks nodes could first have known it to be Ready, after it was
	// not. It is zero if it has always been so, and sim.Never while that controller cannot know yet.
	CameUp time.Duration

	Joined          bool // it has had a Node, which may be gone
	Ready, Cordoned bool
	Deleting, Gone  bool
	Updating        bool // in place
	// NodeExists is true while it has a Node.
	NodeExists bool
	// surplus is true once a scale-down has taken it.
	surplus bool

	// These are of a Windows node.
	RebootRequired, Labelled bool
	Version                  string // of the WMCO that configured it

	// Hold is the disruption budget that its drain waits for, and Pin one for which the autoscaler has kept it. Each may be nil.
	Hold, Pin *Hold

	// drainDeadline is when its drain times out, or zero.
	drainDeadline time.Duration
	// chosenAt is when the in-place upgrader or WMCO began to decide that its node should go down.
	chosenAt time.Duration
	// busyUntil is when the last phase ends that is a step of the pool's progress; see [Fleet.Working].
	busyUntil time.Duration
	drain     drain
}

// drain is reset when the node takes pods again.
type drain struct {
	end         time.Duration // when its last pod goes
	begun       bool
	interrupted bool // the node has been terminated, rebooted or updated since
}

// Available reports whether the machine's node takes pods.
func (m *Machine) Available() bool { return m.Ready && !m.Cordoned && !m.Deleting }

// Draining reports whether pods are being evicted from its node.
func (m *Machine) Draining() bool { return m.drain.begun && !m.drain.interrupted && !m.Drained() }

// DrainBegun reports whether a drain has begun since its node last took pods.
func (m *Machine) DrainBegun() bool { return m.drain.begun }

// Drained reports whether its last pod has been evicted.
func (m *Machine) Drained() bool { return m.drain.begun && m.drain.end <= m.Pool.fleet.Now() }

// Counts sum up a pool's machines. They are kept as machines change, since a
// recount for each write would make a pool's cost quadratic.
type Counts struct {
	Total         int32
	Staying       int32 // not being deleted
	Nodes         int32 // staying and joined
	Available     int32
	Arrived       int32 // staying, joined and on the target
	Outdated      int32 // off the target, joined or not
	OutdatedNodes int32 // off the target and joined
	Unwanted      int32 // staying nodes that lack a wanted input which must roll
	Updating      int32 // in place
}

// Unwanted reports whether the machine is a staying node that lacks a wanted input which must roll.
func (m *Machine) Unwanted() bool {
	return m.Joined && !m.Deleting && m.Runs.Must != m.Pool.Wanted.Now.Must
}

// count adds a machine to the counts if n is 1, and takes it out if n is -1.
func (p *Pool) count(m *Machine, n int32) {
	c, onTarget := &p.Counts, m.OnTarget()
	add := func(counter *int32, holds bool) {
		if holds {
			*counter += n
		}
	}
	c.Total += n
	add(&c.Staying, !m.Deleting)
	add(&c.Nodes, m.Joined && !m.Deleting)
	add(&c.Available, m.Available())
	add(&c.Arrived, onTarget && m.Joined && !m.Deleting)
	add(&c.Outdated, !onTarget)
	add(&c.OutdatedNodes, !onTarget && m.Joined)
	add(&c.Unwanted, m.Unwanted())
	add(&c.Updating, m.Updating)
}

// recount follows a change of the target or of what is wanted, which bears on every machine.
func (p *Pool) recount() {
	p.Counts = Counts{}
	for _, m := range p.Machines {
		p.count(m, 1)
	}
}

func (p *Pool) addMachine(m *Machine, template api.MachineTemplate) {
	if p.lastTemplate == nil || *p.lastTemplate != template {
		p.lastTemplate = new(template)
	}
	if p.Machines == nil {
		p.Machines = make(map[string]*Machine, p.InitialReplicas)
	}
	m.Pool, m.CreatedAt, m.Template = p, p.fleet.Now(), p.lastTemplate
	p.Machines[m.Name] = m
	p.count(m, 1)
	send(p.fleet, &p.fleet.On.MachineChanged, m)
}

func (p *Pool) removeMachine(m *Machine) {
	p.count(m, -1)
	delete(p.Machines, m.Name)
	m.Gone = true
	if m.Hold != nil {
		m.release()
	}
	if m.surplus {
		p.surplusGone()
	}
	if m.NodeExists {
		p.noteOrphanedNode(m.Name, true)
	}
	send(p.fleet, &p.fleet.On.MachineChanged, m)
	p.update()
}

// noteOrphanedNode notes whether a Node that has no Machine exists.
func (p *Pool) noteOrphanedNode(name string, exists bool) {
	_, known := p.OrphanedNodes[name]
	switch {
	case !exists:
		delete(p.OrphanedNodes, name)
	case p.OrphanedNodes == nil:
		p.OrphanedNodes = map[string]Moment{name: p.fleet.Moment()}
	case !known:
		p.OrphanedNodes[name] = p.fleet.Moment()
	}
}

// edit is the only way to change what the counts depend on.
func (m *Machine) edit(change func()) {
	p := m.Pool
	p.count(m, -1)
	change()
	p.count(m, 1)
	send(p.fleet, &p.fleet.On.MachineChanged, m)
	p.update()
}

// machine returns nil if the Machine has gone.
func (f *Fleet) machine(key kube.Key) *Machine { return f.pool(key.Scope).Machines[key.Name] }

// Runs notes the config that a machine has booted or rebooted into.
func (f *Fleet) Runs(key kube.Key, config kube.Map) {
	m := f.machine(key)
	if m == nil {
		return
	}
	p := m.Pool
	runs := p.Target.Intent // sharing its strings makes them quick to compare
	if values := p.builtFrom(config, m.Template); values != p.Target.Values {
		runs = p.intentOf(values)
	}
	m.edit(func() { m.Runs = runs })
}

// Drains notes that a controller has begun to evict a node's pods, the last of which goes at end.
func (f *Fleet) Drains(key kube.Key, by spec.Controller, end time.Duration) {
	if m := f.machine(key); m != nil {
		m.drain = drain{begun: true, end: end}
		f.writer = by
		send(f, &f.On.DrainChanged, m)
		f.writer = ""
	}
}

// Uncordoned notes that a node takes pods again.
func (f *Fleet) Uncordoned(key kube.Key) {
	if m := f.machine(key); m != nil {
		m.drain = drain{}
		send(f, &f.On.DrainChanged, m)
	}
}

// Interrupts notes that whatever pods a node still has are about to die: it is being terminated, rebooted or updated.
func (f *Fleet) Interrupts(key kube.Key) {
	m := f.machine(key)
	if m == nil || m.drain.interrupted {
		return
	}
	m.drain.interrupted = true
	send(f, &f.On.DrainChanged, m)
	if m.Joined && m.Ready {
		send(f, &f.On.Interrupted, m)
	}
}

// Considers notes that WMCO is about to ask its policy whether a node may go down. Its
// reconciles take so long that their start says little about what they have read.
func (f *Fleet) Considers(key kube.Key) {
	if m := f.machine(key); m != nil {
		m.chosenAt = f.Now()
	}
}
