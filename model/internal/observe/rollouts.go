package observe

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

// fleeting is how long a target must stand, if it disrupts no node, to count as a rollout.
const fleeting = time.Minute

// An intent is the inputs that must reach existing nodes, and those that may.
type intent struct{ must, may kube.Map }

// A target is what a pool's workload has been aimed at.
type target struct {
	template api.MachineTemplate
	values   kube.Map
	intent   intent
	set      act
	until    time.Duration // when it was superseded

	initial   bool // the pool started with it
	counted   bool // as a rollout
	unwanted  bool // its inputs were never asked for
	needless  bool // they are those of the target before
	blamed    bool
	reached   bool
	reachedAt time.Duration
	recorded  bool // the pool has said that it is reached
}

// rollouts follows targets: spurious and missed rollouts, and completion.
type rollouts struct {
	wanted       history[intent]
	wantedAct    act
	instanceType string
	target       *target
	earlier      []*target
	upgrading    bool // the in-place upgrader has a target that it has not reached
	missed       watchdog
	lowest       int32 // outstanding work
}

// intentOf leaves out what the pool's strategy never brings to a node.
func (p *pool) intentOf(values kube.Map) intent {
	keep := func(must spec.MustRoll) kube.Map {
		return values.Filter(func(name string) bool {
			in := p.catalog.Input(name)
			if in == nil {
				return must == spec.Must // WMCO's version
			}
			return in.MustRoll == must && (p.strategy != api.InPlace || in.Feeds != api.TemplateHash)
		})
	}
	return intent{keep(spec.Must), keep(spec.Either)}
}

// builtFrom combines a payload's inputs with those of a machine template.
func (p *pool) builtFrom(payload kube.Map, t *api.MachineTemplate) kube.Map {
	return payload.Filter(func(name string) bool { return p.catalog.Describe(name).Feeds != api.TemplateHash }).Merge(t.InfraInputs)
}

// Want tells the observer what the scenario now wants a pool's nodes to be built from.
func (o *Observer) Want(scope *kube.Scope, values kube.Map) {
	p := o.pool(scope)
	p.moveSurge(values.Get(api.InputInstanceType))
	p.lowest = -1
	if p.wanted.set(p.intentOf(values), o) {
		p.wantedAct = o.act()
		p.missed.set(p, p.missed.active && p.missed.barked, p) // a new wish gets patience of its own
		p.recount()
	}
	if p.windows && (p.target == nil || p.target.intent != p.wanted.now) {
		p.aim(api.MachineTemplate{}, values)
	}
	p.update()
}

func (p *pool) onTarget(m *machine) bool {
	switch t := p.target; {
	case t == nil:
		return true
	case p.windows:
		return m.runs.must == t.intent.must || !m.joined
	case p.strategy == api.InPlace:
		return m.config == t.template.UserData || m.deleting // nothing updates a node that is leaving
	default:
		return m.template.Matches(&t.template)
	}
}

// aim notes a new target.
func (p *pool) aim(template api.MachineTemplate, values kube.Map) {
	t := &target{template: template, values: values, intent: p.intentOf(values), set: p.act()}
	if old := p.target; old != nil && p.begun {
		p.retire(old)
		p.earlier = append(p.earlier, old)
	}
	switch previous := p.previous(); {
	case previous == nil:
		t.counted, t.initial = true, true
	case !p.windows && p.same(&previous.template, &template) || p.windows && previous.intent == t.intent:
		// It is back from a fleeting excursion, and goes on as if there had been none.
		t.counted, t.initial, t.needless, t.blamed, t.unwanted = true, previous.initial, previous.needless, previous.blamed, previous.unwanted
	default:
		t.needless = previous.intent == t.intent && p.target.intent == t.intent
		t.unwanted = !p.windows && !p.wasWanted(t.intent.must)
	}
	if p.object != nil {
		t.recorded = p.object.Marks.Current == template.UserData && (p.object.Marks.CurrentTemplate == template.Infra || p.strategy == api.InPlace)
	}
	// A pool that flaps between targets makes no progress by it.
	if !slices.ContainsFunc(p.earlier, func(e *target) bool { return p.same(&e.template, &template) }) {
		p.lowest = -1
	}
	p.target = t
	p.recount()
	p.drawAll()
}

func (p *pool) same(a, b *api.MachineTemplate) bool {
	return a.Matches(b) || p.strategy == api.InPlace && a.UserData == b.UserData
}

// previous returns the last target that amounted to anything.
func (p *pool) previous() *target {
	for _, t := range slices.Backward(p.earlier) {
		if t.counted {
			return t
		}
	}
	return nil
}

// wasWanted goes input by input, since they reach the operator through separate caches.
func (p *pool) wasWanted(must kube.Map) bool {
	return !slices.ContainsFunc(must.Differences(p.wanted.now.must), func(name string) bool {
		for wanted := range p.wanted.since(p.cluster.horizon()) {
			if wanted.must.Get(name) == must.Get(name) {
				return false
			}
		}
		return true
	})
}

// retire closes the books on a target that is superseded, or is the last.
func (p *pool) retire(t *target) {
	t.until = p.now()
	if t.until-t.set.at >= fleeting {
		p.countRollout(t)
	}
	if !t.reached && t.counted && !t.initial && p.strategy != api.OnDelete {
		p.raise(record.RolloutSeconds, (t.until - t.set.at).Milliseconds())
	}
	if t.reached && !t.recorded && !t.initial && p.object != nil && p.object.Status.Updating() && !p.halted() {
		p.raise(record.CompletionLagSeconds, (t.until - t.reachedAt).Milliseconds())
	}
}

func (p *pool) countRollout(t *target) {
	if !t.counted {
		t.counted = true
		p.metrics[record.Rollouts]++
		p.causes = append(p.causes, p.differences(t)...)
	}
}

// differences names the inputs by which a target departs from the one before.
func (p *pool) differences(t *target) []string {
	for _, previous := range slices.Backward(p.earlier) {
		if previous.counted && previous != t {
			all := previous.values.Differences(t.values)
			hashed := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return p.catalog.Describe(name).Feeds == 0 })
			if len(hashed) == 0 {
				return all
			}
			return hashed
		}
	}
	return nil
}

// disrupt notes that a node is being replaced or updated for the present target.
func (p *pool) disrupt(m *machine) {
	t := p.target
	p.metrics[record.NodesDisrupted]++
	if t.unwanted || m.runs == t.intent {
		p.metrics[record.SpuriousDisruptions]++
	}
	p.countRollout(t)
	if t.blamed || !t.unwanted && !t.needless {
		return
	}
	t.blamed = true
	why := "the way that its hash is computed"
	if names := p.differences(t); len(names) > 0 {
		why = strings.Join(names, ", ")
	}
	format := "Node %s was taken down for a new target that differs only in %s, which should not reach existing nodes."
	if t.unwanted {
		format = "Node %s was taken down for a target that nobody asked for; it differs in %s."
	}
	p.report(record.SpuriousRollouts, p.name, t.set, fmt.Sprintf(format, m.name, why))
}

func (p *pool) measureProgress() {
	t, c := p.target, &p.counts
	outstanding := c.outdated + max(0, p.size()-c.arrived) + max(0, c.total-c.outdated-p.size())
	if p.lowest < 0 || outstanding < p.lowest {
		p.lowest, p.advanced, p.progress = outstanding, p.now(), p.now()
	}
	if t != nil && !t.reached && c.outdated == 0 && c.arrived >= p.size() {
		t.reached, t.reachedAt = true, p.now()
		if !t.initial && p.live() {
			p.raise(record.RolloutSeconds, (t.reachedAt - t.set.at).Milliseconds())
		}
	}
}

// watchForMissed watches for unwanted inputs on which no controller is working.
func (p *pool) watchForMissed() {
	t, c := p.target, &p.counts
	var behind bool
	switch {
	case t == nil || !p.live() || p.halted() || p.strategy == api.OnDelete || c.staying == 0:
	case p.windows:
		behind = c.unwanted > 0 && p.budget.quiet() // otherwise it may be waiting for its turn
	case t.intent.must != p.wanted.now.must:
		behind = true
	case p.strategy == api.InPlace:
		behind = c.unwanted > 0 && !p.upgrading && c.busy == 0 && p.budget.quiet()
	default:
		behind = c.unwanted > 0 && c.outdated == 0
	}
	p.missed.set(p, behind, p)
}

// bark reports a missed rollout.
func (p *pool) bark(w *watchdog) {
	var names []string
	behind := w.since
	if t := p.target; t.intent.must != p.wanted.now.must {
		names, behind = t.intent.must.Differences(p.wanted.now.must), p.wantedAct
	}
	for _, m := range p.machines {
		if m.joined && !m.deleting && m.runs.must != p.wanted.now.must {
			names = append(names, m.runs.must.Differences(p.wanted.now.must)...)
			if p.windows && m.createdAt < p.wantedAct.at {
				behind = p.wantedAct // it was passed over from the start
			}
		}
	}
	slices.Sort(names)
	p.report(record.MissedRollouts, p.name, behind,
		fmt.Sprintf("The change of %s has not reached the nodes, and no controller is working on it.", strings.Join(slices.Compact(names), ", ")))
}

// judgeCompletion hears that the pool has recorded a target as reached.
func (p *pool) judgeCompletion(marks api.NodePoolMarks) {
	t := p.target
	if t == nil {
		return
	}
	// A stale cache may show an earlier target as complete, which it then was.
	for _, e := range slices.Backward(p.earlier) {
		if e.until >= p.cluster.horizon() && e.reached && e.template.UserData == marks.Current &&
			(e.template.Infra == marks.CurrentTemplate || p.strategy == api.InPlace) && !t.reached {
			return
		}
	}
	if t.recorded && t.reached {
		return
	}
	switch c := &p.counts; {
	case t.reached:
		p.raise(record.CompletionLagSeconds, (p.now() - t.reachedAt).Milliseconds())
	case t.recorded:
	case c.outdatedNodes > 0 && p.strategy != api.OnDelete:
		p.report(record.PrematureCompletions, p.name, p.act(),
			fmt.Sprintf("The pool recorded its target as reached with %s still off it.", plural(c.outdatedNodes, "node")))
	case c.arrived+c.outdatedNodes < p.size():
		p.report(record.PrematureCompletions, p.name, p.act(),
			fmt.Sprintf("The pool recorded its target as reached when %d of %s had joined.", c.arrived, plural(p.size(), "node")))
	}
	t.recorded = true
}
