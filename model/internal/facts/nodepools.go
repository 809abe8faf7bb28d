package facts

import (
	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// watchNodePools turns the writes to HyperShift's and Cluster API's objects into facts about pools.
func (f *Fleet) watchNodePools() {
	watch(f, api.NodePools, (*Pool).onNodePool)
	watch(f, api.MachineDeployments, (*Pool).onDeployment)
	watch(f, api.MachineSets, (*Pool).onSet)
	watch(f, api.Machines, (*Pool).onMachine)
	watch(f, api.Nodes, (*Pool).onNode)
	watch(f, objects.Demands, func(p *Pool, e kube.Event[objects.Demand]) { p.demand.set(f, e.Object().Spec.Nodes) })
}

func (p *Pool) onNodePool(e kube.Event[api.NodePool]) {
	old, pool := e.Old, e.New
	p.NodePool, p.Strategy = pool, e.Object().Spec.Strategy
	p.Spec = nil
	if pool != nil {
		p.Spec = &pool.Spec
	}
	if old != nil && pool != nil {
		if old.Marks.Current != pool.Marks.Current || old.Marks.CurrentTemplate != pool.Marks.CurrentTemplate ||
			old.Status.Version != pool.Status.Version {
			p.record(pool.Marks)
		}
		if old.Generation == pool.Generation && old.Status.Invalid == pool.Status.Invalid {
			return
		}
	}
	if !p.Live() {
		p.DeletedPaused = e.Object().Spec.Paused
		p.retire()
	}
	p.restartProgress()
	p.updateCopies()
	p.updateSecrets()
	p.update()
}

func (p *Pool) onDeployment(e kube.Event[api.MachineDeployment]) {
	p.WorkloadPaused = e.New != nil && e.New.Marks.Paused
	p.WorkloadDeleting = e.New != nil && e.New.Deleting
	p.autoscale = e.Object().Marks.Autoscale
	if d := e.New; d != nil && p.Plain {
		p.onPlainDeployment(e.Old, d)
	} else if d != nil && (e.Old == nil || e.Old.Generation != d.Generation) {
		surge, unavailable := d.Spec.Limits()
		p.onWorkload(&d.Spec.WorkloadSpec, surge, unavailable)
	}
	if e.Old == nil || e.New == nil {
		p.setWorkloadGone(e.New == nil)
	}
}

func (p *Pool) onWorkload(spec *api.WorkloadSpec, surge, unavailable int32) {
	p.scale(spec.Replicas)
	p.MaxSurge.set(p.fleet, surge)
	p.Budget.Limit.set(p.fleet, unavailable)
	if t := &spec.Template; p.Target == nil || !p.sameTarget(&p.Target.Template, t) {
		if p.Target != nil {
			p.Pair(p.Target.Template.UserData).NamingChanged = p.fleet.Moment()
		}
		p.setTarget(*t, p.builtFrom(p.Pair(t.UserData).data.Config, t))
		p.updateSecrets()
	}
	p.update()
}

func (p *Pool) setWorkloadGone(gone bool) {
	p.WorkloadGone = gone
	p.updateSecrets()
}

func (p *Pool) onSet(e kube.Event[api.MachineSet]) {
	p.noteSetHistory(e)
	if e.Old != nil {
		p.setReplicas -= e.Old.Spec.Replicas
	}
	if e.New != nil {
		p.setReplicas += e.New.Spec.Replicas
	}
	if p.Strategy == api.InPlace {
		p.WorkloadPaused = e.New != nil && e.New.Marks.Paused
		p.WorkloadDeleting = e.New != nil && e.New.Deleting
		p.autoscale = e.Object().Marks.Autoscale
	}
	if before, after := hashesNamedBy(e.Old), hashesNamedBy(e.New); before != after {
		for i := range after {
			p.refer(after[i], 1)
			p.refer(before[i], -1)
		}
	}
	// Only an in-place pool's set has a target of its own, and it is then the pool's workload.
	s := e.New
	if s != nil && s.Marks.Target != 0 && (e.Old == nil || e.Old.Generation != s.Generation || e.Old.Marks != s.Marks) {
		p.Upgrading = s.Marks.Target != s.Marks.Current // the set's own mark outlives an upgrade that is reverted
		p.onWorkload(&s.Spec, 0, s.Marks.MaxUnavailable)
	}
	if p.Strategy == api.InPlace && (e.Old == nil || s == nil) {
		p.setWorkloadGone(s == nil)
	}
}

// hashesNamedBy returns the config that a set gives new machines and, in place, the one that its nodes run.
func hashesNamedBy(s *api.MachineSet) [2]api.Hash {
	if s == nil || s.Spec.Replicas == 0 {
		return [2]api.Hash{}
	}
	return [2]api.Hash{s.Spec.Template.UserData, s.Marks.Current}
}

func (p *Pool) onMachine(e kube.Event[api.Machine]) {
	switch {
	case e.Old == nil:
		spec := &e.New.Spec
		m := &Machine{Name: e.New.Name, Set: spec.SetUID, Config: spec.Template.UserData}
		if p.Strategy != api.InPlace && !e.New.Status.Ready {
			m.CameUp = sim.Never
		}
		p.addMachine(m, spec.Template)
		p.refer(m.Config, 1)
		p.update()
		send(p.fleet, &p.fleet.On.MachineCreated, m)
	case e.New == nil:
		m := p.Machines[e.Old.Name]
		p.removeMachine(m)
		p.refer(m.Template.UserData, -1)
	case e.New.Deleting && !e.Old.Deleting:
		m := p.Machines[e.New.Name]
		m.onDeletion(p.accountForDeletion(m, e.New))
	case e.New.Status.Ready != e.Old.Status.Ready && p.Strategy != api.InPlace:
		// Cluster API goes by the Machine's condition, and the in-place upgrader by the Node's.
		m := p.Machines[e.New.Name]
		m.CameUp = sim.Never
		if e.New.Status.Ready {
			m.CameUp = p.fleet.Now()
		}
	}
}

// accountForDeletion counts a Machine's deletion as a repair or against a scale-down, if it is either.
func (p *Pool) accountForDeletion(m *Machine, object *api.Machine) Purpose {
	set := api.MachineSets.Get(p.fleet.server.Outside(), kube.Key{Scope: p.Scope, Name: object.Spec.Set})
	switch {
	case p.fleet.writer != objects.MachineSetController, set == nil, set.Deleting, !p.Live():
		return ByRequest
	case object.Status.Remediate && p.repairs(set):
		p.Repairs++
		p.LastRepair = p.fleet.Moment()
		return ForRepair
	}
	m.takeAsSurplus()
	switch {
	case m.Joined && p.leaving > 0:
		p.leaving--
	case p.Strategy == api.Replace && p.Replicas.Now > 0 && !m.OnTarget(): // no other strategy deletes for a rollout
		return ForRollout
	}
	return AsSurplus
}

// repairs reports whether a set is one that auto-repair acts through: an old one leaves its machines to the rollout.
func (p *Pool) repairs(set *api.MachineSet) bool {
	d := api.MachineDeployments.Get(p.fleet.server.Outside(), p.Scope.Key())
	return d == nil || d.Marks.Revision == set.Marks.Revision
}

func (m *Machine) onDeletion(purpose Purpose) {
	p, f := m.Pool, m.Pool.fleet
	wasAvailable := m.Available()
	if purpose != ByRequest {
		send(f, &f.On.Removing, Removal{m, purpose})
	}
	if purpose != ForRollout {
		m.lose()
	} else if m.Joined {
		m.disrupt()
	}
	m.edit(func() { m.Deleting = true })
	p.setLeaving(p.leaving)
	if purpose == ForRollout && wasAvailable {
		send(f, &f.On.TakenDown, m)
	}
}

func (p *Pool) onNode(e kube.Event[api.Node]) {
	m, node := p.Machines[e.Object().Name], e.New
	switch {
	case m == nil:
		p.noteOrphanedNode(e.Object().Name, node != nil)
		return
	case node == nil:
		m.onNodeGone()
		return
	case !node.Status.Ready:
		m.lose()
	case p.Strategy == api.InPlace && m.Joined && !m.Ready && !node.Spec.Unschedulable:
		// A new node does not count, since the upgrader picks none that it has not seen.
		m.CameUp = p.fleet.Now()
	}
	if e.Old != nil && e.Old.Marks.Settled() && !node.Marks.Settled() {
		m.chosenAt = p.fleet.server.ReconcileStart()
	}
	forUpdate := node.Spec.Unschedulable && !m.Cordoned && !m.Deleting && p.fleet.writer == objects.DrainerController
	wasAvailable := m.Available()
	if forUpdate {
		m.disrupt()
	}
	m.edit(func() {
		m.Joined, m.NodeExists = true, true
		m.Ready, m.Cordoned = node.Status.Ready, node.Spec.Unschedulable
		m.Config, m.Updating = node.Marks.Current, !node.Marks.Settled()
	})
	if forUpdate && wasAvailable {
		send(p.fleet, &p.fleet.On.TakenDown, m)
	}
}

func (m *Machine) onNodeGone() {
	if p := m.Pool; !m.Deleting {
		m.lose()
		p.fleet.Obstruct(kube.Key{Scope: p.Scope, Name: m.Name}, sim.Never, Obstruction{Reason: record.NodeDeleted})
	}
	m.NodeExists = false
	m.edit(func() { m.Ready, m.Cordoned, m.Updating, m.Labelled = false, false, false, false })
}
