package facts

import (
	"slices"
	"sort"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

// shortestRollout is how long a target must stand, if it disrupts no node, to count as a rollout.
const shortestRollout = time.Minute

// An Intent is the inputs that must reach existing nodes, and those that may.
type Intent struct{ Must, May kube.Map }

// A Target is what a pool's workload has been aimed at. A Windows set has no such
// object, so its target is whatever the scenario wants.
type Target struct {
	Template api.MachineTemplate
	Values   kube.Map // every input behind the template
	Intent   Intent
	Set      Moment
	// First is the target itself or, if the pool has come back to an earlier one with no rollout between, that one.
	First *Target

	Initial  bool // the pool started with it
	Counted  bool // as a rollout
	Unwanted bool // it has a value that nobody asked for
	Outdated bool // it has a value that was no longer wanted when it was set, which the operator could not know
	Needless bool // its intent is that of the target before, and it is no restart

	Reached   bool // every node has been on it
	ReachedAt time.Duration
	Recorded  bool // the NodePool, or a plain MachineDeployment, has said that it is reached
	Retired   bool // it has been superseded, or its pool deleted
	RetiredAt time.Duration
}

// Restarts reports whether the target carries a request for a restart that a template predates.
func (t *Target) Restarts(old *api.MachineTemplate) bool {
	return t.Template.RolloutAfter > old.RolloutAfter
}

// targets is what a pool should be, and what it has been aimed at.
type targets struct {
	Wanted       History[Intent]
	WantedSince  Moment
	InstanceType string  // the wanted one
	Target       *Target // nil until it has a workload
	// Upgrading is true while the in-place upgrader has a target that it has not reached.
	Upgrading bool

	retired []*Target // oldest first
	// earlier holds the identity of each of them but the first, which is all that most pools have.
	earlier map[api.MachineTemplate]bool
}

// Want notes what the scenario now wants a pool's nodes to be built from.
func (f *Fleet) Want(scope *kube.Scope, values kube.Map) {
	p := f.pool(scope)
	p.InstanceType = values.Get(api.InputInstanceType)
	p.restartProgress()
	if p.Wanted.set(f, p.intentOf(values)) {
		p.WantedSince = f.Moment()
		send(f, &f.On.WantChanged, p)
		p.recount()
	}
	if p.Windows && (p.Target == nil || p.Target.Intent != p.Wanted.Now) {
		p.setTarget(api.MachineTemplate{}, values)
	}
	p.update()
}

// intentOf leaves out what the pool's strategy never brings to a node.
func (p *Pool) intentOf(values kube.Map) Intent {
	keep := func(must spec.MustRoll) kube.Map {
		return values.Filter(func(name string) bool {
			in := p.fleet.catalog.Input(name)
			if in == nil {
				return must == spec.Must // WMCO's version
			}
			return in.MustRoll == must && (p.Strategy != api.InPlace || in.Feeds != api.TemplateHash)
		})
	}
	return Intent{keep(spec.Must), keep(spec.Either)}
}

// builtFrom combines a payload's inputs with those of a machine template.
func (p *Pool) builtFrom(payload kube.Map, t *api.MachineTemplate) kube.Map {
	if p.Plain {
		return objects.PlainInputs(t)
	}
	inPayload := func(name string) bool { return p.fleet.catalog.Describe(name).Feeds != api.TemplateHash }
	return payload.Filter(inPayload).Merge(t.InfraInputs)
}

// OnTarget reports whether no rollout has yet to replace or update the machine.
func (m *Machine) OnTarget() bool {
	switch p, t := m.Pool, m.Pool.Target; {
	case t == nil:
		return true
	case p.Windows:
		return m.Runs.Must == t.Intent.Must || !m.Joined
	case p.Strategy == api.InPlace:
		return m.Config == t.Template.UserData || m.Deleting // nothing updates a node that is leaving
	default:
		return m.Template.Matches(&t.Template)
	}
}

// Unaimed names the wanted inputs that must roll and that the target lacks.
func (p *Pool) Unaimed() []string { return p.Target.Intent.Must.Differences(p.Wanted.Now.Must) }

// AimedRight reports whether there is no such input.
func (p *Pool) AimedRight() bool { return p.Target.Intent.Must == p.Wanted.Now.Must }

func (p *Pool) setTarget(template api.MachineTemplate, values kube.Map) {
	t := &Target{Template: template, Values: values, Intent: p.intentOf(values), Set: p.fleet.Moment()}
	t.First = t
	if p.Target != nil && p.fleet.begun {
		p.retire()
		p.keepRetired(p.Target)
	}
	switch previous := p.lastRollout(); {
	case previous == nil:
		t.Counted, t.Initial = true, true
	case p.Windows && previous.Intent == t.Intent, !p.Windows && p.sameTarget(&previous.Template, &template):
		// The targets in between amounted to nothing, so it goes on as if there had been none.
		t.First, t.Counted = previous.First, true
		t.Initial, t.Needless = previous.Initial, previous.Needless
		t.Unwanted, t.Outdated = previous.Unwanted, previous.Outdated
	default:
		t.Needless = previous.Intent == t.Intent && p.Target.Intent == t.Intent && !t.Restarts(&previous.Template)
		if !p.Windows && t.Intent.Must != p.Wanted.Now.Must {
			t.Outdated = p.wasWanted(t.Intent.Must)
			t.Unwanted = !t.Outdated
		}
	}
	t.Recorded = p.NodePool != nil && p.names(p.NodePool.Marks, t)
	// A pool that flaps between targets makes no progress by it.
	if !p.wasTarget(template) {
		p.restartProgress()
	}
	p.Target = t
	p.recount()
	send(p.fleet, &p.fleet.On.TargetSet, p)
}

func (p *Pool) keepRetired(t *Target) {
	if p.retired = append(p.retired, t); len(p.retired) == 1 {
		return
	}
	if p.earlier == nil {
		p.earlier = map[api.MachineTemplate]bool{}
	}
	p.earlier[p.identity(t.Template)] = true
}

// wasTarget reports whether a retired target was the same.
func (p *Pool) wasTarget(template api.MachineTemplate) bool {
	return len(p.retired) > 0 && p.sameTarget(&p.retired[0].Template, &template) || p.earlier[p.identity(template)]
}

// identity is equal for two templates exactly if they are the same target.
func (p *Pool) identity(t api.MachineTemplate) api.MachineTemplate {
	if p.Strategy == api.InPlace {
		return api.MachineTemplate{UserData: t.UserData}
	}
	t.InfraInputs = kube.Map{}
	return t
}

// sameTarget knows that an in-place pool's machine template reaches only new machines.
func (p *Pool) sameTarget(a, b *api.MachineTemplate) bool {
	return a.Matches(b) || p.Strategy == api.InPlace && a.UserData == b.UserData
}

// names reports whether a NodePool with these annotations claims to have reached the target.
func (p *Pool) names(marks api.NodePoolMarks, t *Target) bool {
	return marks.Current == t.Template.UserData && (marks.CurrentTemplate == t.Template.Infra || p.Strategy == api.InPlace)
}

// lastRollout returns the last retired target that amounted to anything.
func (p *Pool) lastRollout() *Target {
	for _, t := range slices.Backward(p.retired) {
		if t.Counted {
			return t
		}
	}
	return nil
}

// wasWanted goes input by input, since they reach the operator through separate caches.
func (p *Pool) wasWanted(must kube.Map) bool {
	view := p.templateView
	if !p.Plain {
		view = p.operatorsViewOfInputs()
	}
	unwanted := func(name string) bool {
		for wanted := range p.Wanted.Since(view) {
			if wanted.Must.Get(name) == must.Get(name) {
				return false
			}
		}
		return true
	}
	return !slices.ContainsFunc(must.Differences(p.Wanted.Now.Must), unwanted)
}

// retire ends the time of the present target, if that has not been done.
func (p *Pool) retire() {
	t := p.Target
	if t == nil || t.Retired {
		return
	}
	t.Retired, t.RetiredAt = true, p.fleet.Now()
	if t.RetiredAt-t.Set.At >= shortestRollout {
		p.countRollout()
	}
	send(p.fleet, &p.fleet.On.TargetRetired, p)
}

func (p *Pool) countRollout() {
	if !p.Target.Counted {
		p.Target.Counted = true
		send(p.fleet, &p.fleet.On.RolloutCounted, p)
	}
}

// Causes names the inputs by which the target departs from the rollout before it, and "restart" if it is one.
// Inputs that feed no hash are named only if there are no others.
func (p *Pool) Causes() []string {
	previous := p.lastRollout()
	if previous == nil {
		return nil
	}
	all := previous.Values.Differences(p.Target.Values)
	unhashed := func(name string) bool { return p.fleet.catalog.Describe(name).Feeds == 0 }
	hashed := slices.DeleteFunc(slices.Clone(all), unhashed)
	if p.Target.Restarts(&previous.Template) {
		hashed = append(hashed, "restart")
	}
	if len(hashed) > 0 {
		return hashed
	}
	return all
}

// disrupt notes that a node is about to be replaced or updated for the present target.
func (m *Machine) disrupt() {
	p := m.Pool
	p.countRollout()
	send(p.fleet, &p.fleet.On.Disrupting, m)
}

// record notes that the NodePool's annotations or version have moved on.
func (p *Pool) record(marks api.NodePoolMarks) {
	t := p.Target
	if t == nil || t.Recorded {
		return
	}
	// A stale cache may show an earlier target as complete, which it then was.
	view := p.viewOf(progressReader, p.fleet.server.ReconcileStart())
	recent := p.retired[sort.Search(len(p.retired), func(i int) bool { return p.retired[i].RetiredAt >= view }):]
	if !t.Reached && slices.ContainsFunc(recent, func(old *Target) bool { return old.Reached && p.names(marks, old) }) {
		send(p.fleet, &p.fleet.On.EarlierTargetRecorded, p)
		return
	}
	t.Recorded = true
	send(p.fleet, &p.fleet.On.TargetRecorded, p)
}
