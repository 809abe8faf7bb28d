package explore

import (
	"context"
	"iter"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/document"
)

// maxShrinkRuns bounds the work of shrinking one case.
const maxShrinkRuns = 3000

// passes each yield simpler versions of a case. Those that remove most come first.
var passes = []func(Case) iter.Seq[Case]{fewerSteps, smallerFleet, defaultTimings, plainerSteps, rounderTimes}

// Shrink returns the simplest case that it can reach which still shows a kind of
// violation, and one no less novel. If ctx ends, that is the simplest so far.
func Shrink(ctx context.Context, registry policies.Registry, c Case, found Violation) (Case, Violation) {
	if c.compares() && !c.Once {
		// Comparing many seeds at each step is slow, and seldom leads elsewhere than comparing one.
		quick, inOneSeed := c, found
		quick.Once = true
		inOneSeed.Novelty = Rare
		quick, _ = shrink(ctx, registry, quick, inOneSeed)
		quick.Once = false
		if still := quick.stillShows(ctx, registry, &found); still != nil {
			return quick, *still
		}
	}
	return shrink(ctx, registry, c, found)
}

func shrink(ctx context.Context, registry policies.Registry, c Case, found Violation) (Case, Violation) {
	runs := 0
	for improved := true; improved; {
		improved = false
		for _, pass := range passes {
			// After a success the pass starts again, past the candidates that have just failed.
			for skip, again := 0, true; again; {
				again = false
				position := 0
				for candidate := range pass(c) {
					position++
					if position <= skip {
						continue
					}
					runs++
					if runs > maxShrinkRuns || ctx.Err() != nil {
						return c, found
					}
					if still := candidate.stillShows(ctx, registry, &found); still != nil {
						c, found = candidate, *still
						skip = position - 1
						again, improved = true, true
						break
					}
				}
			}
		}
	}
	return c, found
}

// stillShows returns nil if the case has no such violation, or cannot run.
func (c *Case) stillShows(ctx context.Context, registry policies.Registry, found *Violation) *Violation {
	verdict, err := c.runFor(ctx, registry, func(kind Kind) bool { return kind == found.Kind })
	if err != nil {
		return nil
	}
	if still := verdict.find(found.Kind); still != nil && still.Novelty >= found.Novelty {
		return still
	}
	return nil
}

// without yields a list less each of its items in turn.
func without[T any](list []T) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for i := range list {
			if !yield(slices.Concat(list[:i], list[i+1:])) {
				return
			}
		}
	}
}

// A candidates collects simpler versions of a case. Each edit gets a copy whose lists it may change.
type candidates struct {
	base Case
	all  []func(*Case)
}

func (c *candidates) try(when bool, edit func(*Case)) {
	if when {
		c.all = append(c.all, edit)
	}
}

func (c *candidates) seq(yield func(Case) bool) {
	for _, edit := range c.all {
		next := c.base
		next.Changes, next.Faults = slices.Clone(next.Changes), slices.Clone(next.Faults)
		next.Clusters, next.Windows = slices.Clone(next.Clusters), slices.Clone(next.Windows)
		for i := range next.Clusters {
			next.Clusters[i].Pools = slices.Clone(next.Clusters[i].Pools)
		}
		for i := range next.Windows {
			next.Windows[i].Sets = slices.Clone(next.Windows[i].Sets)
		}
		edit(&next)
		if !yield(next) {
			return
		}
	}
}

func fewerSteps(base Case) iter.Seq[Case] {
	c := &candidates{base: base}
	c.try(base.Takeover > 0, func(n *Case) { n.Takeover = 0 })
	c.try(len(base.Faults) > 1, func(n *Case) { n.Faults = nil })
	for faults := range without(base.Faults) {
		c.try(true, func(n *Case) { n.Faults = faults })
	}
	for changes := range without(base.Changes) {
		c.try(true, func(n *Case) { n.Changes = changes })
	}
	// A change and the one that undoes it, or that needs it, may only go together.
	for i := range base.Changes {
		for j := range i {
			c.try(true, func(n *Case) { n.Changes = slices.Delete(slices.Delete(n.Changes, i, i+1), j, j+1) })
		}
	}
	return c.seq
}

func plainerSteps(base Case) iter.Seq[Case] {
	c := &candidates{base: base}
	for i, change := range base.Changes {
		edit := func(when bool, edit func(*document.Change)) {
			c.try(when, func(n *Case) { edit(&n.Changes[i]) })
		}
		edit(change.Clusters+change.Pools != "", func(n *document.Change) { n.Clusters, n.Pools = "", "" })
		edit(change.Paced(), func(n *document.Change) { n.Campaign = spec.Campaign{} })
		edit(change.Window != nil, func(n *document.Change) { n.Window = nil })
		edit(change.Where.Labels != spec.Labels{}, func(n *document.Change) { n.Where.Labels = spec.Labels{} })
		edit(change.Times > 0, func(n *document.Change) { n.Every, n.Times = 0, 0 })
		edit(change.Times > 3, func(n *document.Change) { n.Times /= 2 })
		edit(change.Times > 2, func(n *document.Change) { n.Times-- })
		upgrades := change.Operator != "" || change.WMCO != "" || change.ControlPlane != api.Release{}
		if inputs := len(change.Set) + len(change.Unset); upgrades && inputs > 0 || inputs > 1 {
			for values := range without(change.Set) {
				edit(true, func(n *document.Change) { n.Set = values })
			}
			for names := range without(change.Unset) {
				edit(true, func(n *document.Change) { n.Unset = names })
			}
			edit(upgrades, func(n *document.Change) { n.Operator, n.WMCO, n.ControlPlane = "", "", api.Release{} })
		}
		simplest(c, triedChangeKeys, func(n *Case) *document.Change { return &n.Changes[i] })
	}
	for i, fault := range base.Faults {
		edit := func(when bool, edit func(*document.Fault)) { c.try(when, func(n *Case) { edit(&n.Faults[i]) }) }
		edit(fault.Clusters+fault.Pools != "", func(n *document.Fault) { n.Clusters, n.Pools = "", "" })
		edit(fault.Rate != nil, func(n *document.Fault) { n.Rate = nil })
		edit(fault.Reachable, func(n *document.Fault) { n.Reachable = false })
		edit(fault.Applied, func(n *document.Fault) { n.Applied = false })
		edit(fault.Error != "", func(n *document.Fault) { n.Error = "" })
		edit(fault.Count != nil && *fault.Count > 1, func(n *document.Fault) { n.Count = new(1) })
		edit(fault.Skip > 0, func(n *document.Fault) { n.Skip = 0 })
		edit(fault.AfterWrites > 1, func(n *document.Fault) { n.AfterWrites = 1 })
		edit(fault.Down > 0, func(n *document.Fault) { n.Down = 0 })
		omit(c, triedFaultKeys, func(n *Case) *document.Fault { return &n.Faults[i] })
		simplest(c, triedFaultKeys, func(n *Case) *document.Fault { return &n.Faults[i] })
		// Naming what a fault strikes makes its explanation shorter.
		if fault.Kind == spec.APIErrors || fault.Kind == spec.CacheLag {
			for _, process := range spec.Processes() {
				edit(fault.Process == "" && fault.Controller == "", func(n *document.Fault) { n.Process = process })
			}
			for _, resource := range spec.Resources() {
				edit(fault.Resource == "", func(n *document.Fault) { n.Resource = resource })
			}
		}
	}
	return c.seq
}
