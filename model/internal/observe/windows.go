package observe

import (
	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim/kube"
)

// wmcoInput is the name under which WMCO's version counts as an input that must roll.
const wmcoInput = "wmco"

// WantWindows is Want for every set of a Windows cluster.
func (o *Observer) WantWindows(cluster *kube.Scope, values kube.Map, version string, maxParallel int) {
	o.clusters[cluster.ID()].budget.limit.set(int32(maxParallel), o)
	for _, scope := range cluster.Children() {
		wanted := values
		if set := api.WindowsSets.Get(o.server.Outside(), scope.Key()); set != nil && set.Marks.BYOH {
			wanted = kube.Map{} // its user, and no user data, gives such an instance its key
		}
		o.Want(scope, wanted.With(wmcoInput, version))
	}
}

// watchWindows turns the writes to the Machine API's and WMCO's objects into facts about sets.
func (o *Observer) watchWindows() {
	api.WindowsSets.Observe(o.server, func(e kube.Event[api.WindowsSet]) {
		if p := o.pool(e.Object().Scope); e.New != nil {
			p.scale(e.New.Spec.Replicas)
			p.update()
		}
	})
	api.WindowsMachines.Observe(o.server, func(e kube.Event[api.WindowsMachine]) { o.pool(e.Object().Scope).onWindowsMachine(e) })
	api.WindowsNodes.Observe(o.server, func(e kube.Event[api.WindowsNode]) { o.pool(e.Object().Scope).onWindowsNode(e) })
}

func (p *pool) onWindowsMachine(e kube.Event[api.WindowsMachine]) {
	switch m := p.machines[e.Object().Name]; {
	case e.Old == nil:
		p.addMachine(&machine{name: e.New.Name})
		p.update()
	case e.New == nil:
		p.removeMachine(m)
	case e.New.Deleting && !m.deleting:
		p.onDeletion(m, p.server.Writer() == string(policy.WindowsMachineHost))
	}
}

func (p *pool) onWindowsNode(e kube.Event[api.WindowsNode]) {
	if was, is := e.Old != nil && e.Old.Marks.Upgrading, e.New != nil && e.New.Marks.Upgrading; is && !was {
		p.budget.labels.add(1)
		p.raise(record.PeakUpgradeLabels, int64(p.budget.labels.now))
	} else if was && !is {
		p.budget.labels.add(-1)
	}
	node, m := e.New, p.machines[e.Object().Name]
	if m == nil && node != nil && node.Marks.BYOH {
		m = &machine{name: node.Name}
		p.addMachine(m)
	}
	switch {
	case m == nil:
		return
	case node == nil:
		p.onNodeGone(m)
		return
	case !node.Status.Ready:
		p.lose(m)
	case !m.ready && m.joined && !node.Spec.Unschedulable:
		m.cameUp = p.now()
	}
	writer := policy.Host(p.server.Writer())
	cordons, wasAvailable := node.Spec.Unschedulable && !m.cordoned && !m.deleting && m.joined && writer != "", m.available()
	if cordons && writer != policy.RebootHost {
		p.disrupt(m)
	}
	p.edit(m, func() {
		m.ready, m.cordoned = node.Status.Ready, node.Spec.Unschedulable
		m.rebootRequired, m.labelled = node.Marks.RebootRequired, node.Marks.Upgrading
		if version := node.Marks.Version; version != "" && version != m.version {
			var booted kube.Map
			if machine := api.WindowsMachines.Get(p.server.Outside(), node.Key); machine != nil {
				booted = machine.Status.BootedFrom
			}
			m.joined, m.version, m.runs = true, version, p.intentOf(booted.With(wmcoInput, version))
		}
	})
	if cordons && wasAvailable {
		p.judgeDisruption(m, p.cluster.horizon())
	}
}
