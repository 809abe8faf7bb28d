package facts

import (
	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

// WMCOInput is the name under which WMCO's version counts as an input that must roll.
const WMCOInput = "wmco"

// WantWindows is Want for every set of a Windows cluster.
func (f *Fleet) WantWindows(cluster *kube.Scope, values kube.Map, version string, maxParallel int) {
	f.clusters[cluster.ID()].sharedBudget.Limit.set(f, int32(maxParallel))
	for _, scope := range cluster.Children() {
		wanted := values
		if set := api.WindowsSets.Get(f.server.Outside(), scope.Key()); set != nil && set.Marks.BYOH {
			wanted = kube.Map{} // its user, and no user data, gives such an instance its key
		}
		f.Want(scope, wanted.With(WMCOInput, version))
	}
}

// watchWindows turns the writes to the Machine API's and WMCO's objects into facts about sets.
func (f *Fleet) watchWindows() {
	watch(f, api.WindowsSets, (*Pool).onWindowsSet)
	watch(f, api.WindowsMachines, (*Pool).onWindowsMachine)
	watch(f, api.WindowsNodes, (*Pool).onWindowsNode)
}

func (p *Pool) onWindowsSet(e kube.Event[api.WindowsSet]) {
	if e.New != nil {
		p.scale(e.New.Spec.Replicas)
		p.update()
	}
}

func (p *Pool) onWindowsMachine(e kube.Event[api.WindowsMachine]) {
	switch m := p.Machines[e.Object().Name]; {
	case e.Old == nil:
		p.addMachine(&Machine{Name: e.New.Name}, api.MachineTemplate{})
		p.update()
	case e.New == nil:
		p.removeMachine(m)
	case e.New.Deleting && !m.Deleting:
		purpose := ByRequest
		switch p.fleet.writer {
		case spec.Controller(policy.WindowsMachineHost):
			purpose = ForRollout
		case objects.MachineSetController:
			purpose = AsSurplus
			m.takeAsSurplus()
		}
		m.onDeletion(purpose)
	}
}

func (p *Pool) onWindowsNode(e kube.Event[api.WindowsNode]) {
	p.countLabel(e)
	m, node := p.Machines[e.Object().Name], e.New
	if m == nil && node != nil && node.Marks.BYOH {
		m = &Machine{Name: node.Name}
		p.addMachine(m, api.MachineTemplate{})
	}
	switch {
	case m == nil:
		p.noteOrphanedNode(e.Object().Name, node != nil)
		return
	case node == nil:
		m.onNodeGone()
		return
	case !node.Status.Ready:
		m.lose()
	case !m.Ready && m.Joined && !node.Spec.Unschedulable:
		m.CameUp = p.fleet.Now()
	}
	writer := policy.Host(p.fleet.writer)
	cordons := node.Spec.Unschedulable && !m.Cordoned && !m.Deleting && m.Joined && writer != ""
	wasAvailable := m.Available()
	if cordons && writer != policy.RebootHost {
		m.disrupt()
	}
	m.edit(func() { m.readWindowsNode(node) })
	if cordons && wasAvailable {
		send(p.fleet, &p.fleet.On.TakenDown, m)
	}
}

func (p *Pool) countLabel(e kube.Event[api.WindowsNode]) {
	had := e.Old != nil && e.Old.Marks.Upgrading
	has := e.New != nil && e.New.Marks.Upgrading
	switch {
	case has && !had:
		p.Budget.Labels++
		send(p.fleet, &p.fleet.On.Labelled, p)
	case had && !has:
		p.Budget.Labels--
	}
}

// readWindowsNode takes a node to have joined once it reports a version, and not when it registers.
func (m *Machine) readWindowsNode(node *api.WindowsNode) {
	m.NodeExists = true
	m.Ready, m.Cordoned = node.Status.Ready, node.Spec.Unschedulable
	m.RebootRequired, m.Labelled = node.Marks.RebootRequired, node.Marks.Upgrading
	version := node.Marks.Version
	if version == "" || version == m.Version {
		return
	}
	var booted kube.Map
	if machine := api.WindowsMachines.Get(m.Pool.fleet.server.Outside(), node.Key); machine != nil {
		booted = machine.Status.BootedFrom
	}
	m.Joined, m.Version = true, version
	m.Runs = m.Pool.intentOf(booted.With(WMCOInput, version))
}
