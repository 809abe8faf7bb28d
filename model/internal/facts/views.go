package facts

import (
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim/kube"
)

// A view is given as a time: whatever happened before it, the controller knew.
// Whatever has happened since, it may have missed.

// viewOf returns the view that a controller's cache gave it at some time. A restart
// does not age it, since a process fills its caches before it does anything.
func (p *Pool) viewOf(c Controller, t time.Duration) time.Duration {
	t = p.rewind(c, t, 0, func(d *delaySeries) bool { return d.cause == kube.Outage })
	view := t - p.fleet.usualLag
	for d := range p.delaysTo(c) {
		if d.cause == kube.LateEvent {
			view = min(view, d.start(t, 0))
		}
	}
	return view
}

// viewThrough returns the view behind what a controller had written by some time. Besides
// a late cache, that allows for work which it had yet to do.
func (p *Pool) viewThrough(c Controller, t time.Duration) time.Duration {
	relay := p.fleet.usualRelay
	t = p.rewind(c, t, relay, func(d *delaySeries) bool { return d.cause != kube.LateEvent })
	return p.viewOf(c, t-relay)
}

// rewind goes back from some time to the last before which none of the chosen delays had held for as long as free.
func (p *Pool) rewind(c Controller, t, free time.Duration, chosen func(*delaySeries) bool) time.Duration {
	for {
		before := t
		for d := range p.delaysTo(c) {
			if chosen(d) {
				t = d.start(t, free)
			}
		}
		if t == before {
			return t
		}
	}
}

// SetsView is the view behind what a MachineSet is doing now. In a NodePool, news of a Node goes by way
// of its Machine and its set's status to the planner, whose answer the set then carries out.
func (p *Pool) SetsView() time.Duration {
	t := p.fleet.server.ReconcileStart()
	if p.Windows {
		return p.viewThrough(MachineAPI, t)
	}
	for _, c := range [...]Controller{SetController, DeploymentController, SetController, nodeReader} {
		t = p.viewThrough(c, t)
	}
	return t
}

// PickersView is the view on which a controller has decided that the machine's node should go down.
func (m *Machine) PickersView() time.Duration {
	switch p := m.Pool; {
	case p.Windows:
		return p.viewOf(windowsPicker, m.chosenAt)
	case p.Strategy == api.InPlace && !m.Deleting:
		return p.viewOf(nodePicker, m.chosenAt)
	}
	return m.Pool.SetsView()
}

// MirrorsView is the running mirror's view of which copy is wanted. It has that from the operator.
func (p *Pool) MirrorsView() time.Duration {
	return p.viewThrough(sourceWriter, p.viewOf(Mirror, p.fleet.server.ReconcileStart()))
}

// operatorsViewOfInputs is that of the running reconcile. Some inputs reach it in core ConfigMaps,
// which nobody writes at the start of a control plane's upgrade.
func (p *Pool) operatorsViewOfInputs() time.Duration {
	t := p.viewOf(inputsReader, p.fleet.server.ReconcileStart())
	forUpgrade := func(d *delaySeries) bool { return d.controller == Operator.Name && d.imposed && d.trigger == nil }
	return p.rewind(Operator, t, 0, forUpgrade)
}
