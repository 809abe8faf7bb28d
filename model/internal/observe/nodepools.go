package observe

import (
	"fmt"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// watchNodePools turns the writes to HyperShift's and Cluster API's objects into facts about pools.
func (o *Observer) watchNodePools() {
	api.NodePools.Observe(o.server, func(e kube.Event[api.NodePool]) { o.pool(e.Object().Scope).onNodePool(e) })
	api.MachineDeployments.Observe(o.server, func(e kube.Event[api.MachineDeployment]) {
		if d := e.New; d != nil && (e.Old == nil || e.Old.Generation != d.Generation) {
			surge, unavailable := d.Spec.Limits()
			o.pool(d.Scope).onWorkload(&d.Spec.WorkloadSpec, surge, unavailable)
		}
		if e.Old == nil || e.New == nil {
			o.pool(e.Object().Scope).setWorkloadGone(e.New == nil)
		}
	})
	api.MachineSets.Observe(o.server, func(e kube.Event[api.MachineSet]) { o.pool(e.Object().Scope).onSet(e) })
	api.Machines.Observe(o.server, func(e kube.Event[api.Machine]) {
		if e.Old == nil || e.New == nil || e.Old.Deleting != e.New.Deleting {
			o.pool(e.Object().Scope).onMachine(e)
		}
	})
	api.Nodes.Observe(o.server, func(e kube.Event[api.Node]) {
		p := o.pool(e.Object().Scope)
		if m := p.machines[e.Object().Name]; m != nil {
			p.onNode(m, e)
		}
	})
}

func (p *pool) onNodePool(e kube.Event[api.NodePool]) {
	old, pool := e.Old, e.New
	p.object, p.strategy = pool, e.Object().Spec.Strategy
	if old != nil && pool != nil {
		if old.Marks.Current != pool.Marks.Current || old.Marks.CurrentTemplate != pool.Marks.CurrentTemplate || old.Status.Version != pool.Status.Version {
			p.judgeCompletion(pool.Marks)
		}
		if old.Generation == pool.Generation && old.Status.Invalid == pool.Status.Invalid {
			return
		}
	}
	p.lowest = -1
	p.measureConfigs()
	p.measureSecrets()
	p.update()
}

func (p *pool) onWorkload(spec *api.WorkloadSpec, surge, unavailable int32) {
	p.scale(spec.Replicas)
	p.maxSurge.set(surge, p.Observer)
	p.budget.limit.set(unavailable, p.Observer)
	if t := &spec.Template; p.target == nil || !p.same(&p.target.template, t) {
		if p.target != nil {
			p.pair(p.target.template.UserData).unnamed = p.act()
		}
		p.aim(*t, p.builtFrom(p.pair(t.UserData).data.Config, t))
		p.measureSecrets()
	}
	p.update()
}

func (p *pool) setWorkloadGone(gone bool) {
	p.workloadGone = gone
	p.measureSecrets()
}

func (p *pool) onSet(e kube.Event[api.MachineSet]) {
	if (e.Old == nil || e.New == nil) && p.strategy == api.InPlace {
		defer p.setWorkloadGone(e.New == nil)
	}
	if e.Old != nil {
		p.asked -= e.Old.Spec.Replicas
	}
	if e.New != nil {
		p.asked += e.New.Spec.Replicas
	}
	names := func(s *api.MachineSet) (hashes [2]api.Hash) {
		if s != nil && s.Spec.Replicas > 0 {
			hashes = [...]api.Hash{s.Spec.Template.UserData, s.Marks.Current}
		}
		return hashes
	}
	if before, after := names(e.Old), names(e.New); before != after {
		for i := range after {
			p.refer(after[i], 1)
			p.refer(before[i], -1)
		}
	}
	if s := e.New; s != nil && s.Marks.Target != 0 && (e.Old == nil || e.Old.Generation != s.Generation || e.Old.Marks != s.Marks) {
		p.upgrading = s.Marks.Target != s.Marks.Current // the progress mark outlives an upgrade that is reverted
		p.onWorkload(&s.Spec, 0, s.Marks.MaxUnavailable)
	}
}

func (p *pool) onMachine(e kube.Event[api.Machine]) {
	object := e.Object()
	m := p.machines[object.Name]
	switch {
	case e.Old == nil:
		m = &machine{name: object.Name, set: object.Spec.SetUID, template: object.Spec.Template, config: object.Spec.Template.UserData}
		p.addMachine(m)
		p.refer(m.config, 1)
		p.update()
		if p.begun {
			p.judgeCreation(m)
		}
	case e.New == nil:
		p.removeMachine(m)
		p.refer(m.template.UserData, -1)
	default:
		set := api.MachineSets.Get(p.server.Outside(), kube.Key{Scope: p.scope, Name: object.Spec.Set})
		byController := p.server.Writer() == "machineset" && set != nil && !set.Deleting && p.live()
		if byController && object.Status.Remediate {
			p.metrics[record.Remediations]++
			p.remediation, byController = p.act(), false
		}
		p.onDeletion(m, byController && !p.scalesDown(m) && !p.onTarget(m))
	}
}

// scalesDown reports whether a scale-down explains a MachineSet's deletion of a machine.
func (p *pool) scalesDown(m *machine) bool {
	if m.joined && p.leaving > 0 {
		p.leaving--
		return true
	}
	return p.replicas.now == 0 || p.strategy != api.Replace // no other strategy deletes for a rollout
}

func (p *pool) onDeletion(m *machine, forRollout bool) {
	wasAvailable := m.available()
	if !forRollout {
		p.lose(m)
	} else if m.joined {
		p.disrupt(m)
	}
	m.denied.set(p, false, m)
	p.edit(m, func() { m.deleting = true })
	p.leaving = max(0, min(p.leaving, p.counts.nodes-p.replicas.now))
	if forRollout && wasAvailable {
		p.judgeDisruption(m, p.cluster.horizon())
	}
}

// Runs hears of the config that a machine has booted or rebooted into.
func (o *Observer) Runs(machine kube.Key, config kube.Map) {
	p := o.pool(machine.Scope)
	m := p.machines[machine.Name]
	if m == nil {
		return
	}
	var runs intent
	if values := p.builtFrom(config, &m.template); values == p.target.values {
		runs = p.target.intent // sharing its strings makes them quick to compare
	} else {
		runs = p.intentOf(values)
	}
	p.edit(m, func() { m.runs = runs })
}

func (p *pool) onNode(m *machine, e kube.Event[api.Node]) {
	node := e.New
	if node == nil {
		p.onNodeGone(m)
		return
	}
	if !node.Status.Ready {
		p.lose(m)
	} else if !m.ready && !node.Spec.Unschedulable && (m.joined || p.strategy != api.InPlace) {
		m.cameUp = p.now() // a new node counts only for the planner, since the upgrader picks none that it has not seen
	}
	if e.Old != nil && e.Old.Marks.Settled() && !node.Marks.Settled() {
		m.horizon = p.cluster.horizon()
	}
	drained := node.Spec.Unschedulable && !m.cordoned && p.server.Writer() == "drainer" && !m.deleting
	wasAvailable := m.available()
	if drained {
		p.disrupt(m)
	}
	p.edit(m, func() {
		m.joined, m.ready, m.cordoned = true, node.Status.Ready, node.Spec.Unschedulable
		m.config, m.updating = node.Marks.Current, !node.Marks.Settled()
	})
	if drained && wasAvailable {
		p.judgeDisruption(m, m.horizon)
	}
}

func (p *pool) onNodeGone(m *machine) {
	if !m.deleting {
		p.lose(m)
		p.Obstacle(kube.Key{Scope: p.scope, Name: m.name}, sim.Never, fmt.Sprintf("its user: the Node of machine %s was deleted", m.name))
	}
	p.edit(m, func() { m.ready, m.cordoned, m.updating, m.labelled = false, false, false, false })
}
