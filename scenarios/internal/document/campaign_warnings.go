package document

import (
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
)

// warnOfCampaigns points out each where that asks about something which a campaign may be
// in the middle of changing. Selectors are resolved once for all seeds, and so cannot follow it.
func (c *compiler) warnOfCampaigns() {
	world := c.out.World
	if !slices.ContainsFunc(world.Changes, func(change spec.Change) bool { return change.Paced() }) {
		return
	}
	all := newCampaigns(world.Changes)
	warn := func(t Table, asker *spec.Change, index int) {
		if all.mayOverlap(asker, index) {
			c.warn(t, "where", "a campaign changes what this asks about, and is taken to have reached all its pools "+
				"as soon as it could begin; select by labels or names, or wait for it with after")
		}
	}
	for i := range world.Changes {
		warn(c.origins[spec.InChanges][i], &world.Changes[i], i)
	}
	for i := range world.Faults {
		warn(c.origins[spec.InFaults][i], &spec.Change{At: world.Faults[i].At, Selector: world.Faults[i].Selector}, -1)
	}
}

// campaigns holds the order of a world's changes, which the model has checked. It knows them by index.
type campaigns struct {
	changes           []spec.Change
	awaits, followers [][]int
	// setters holds the paced changes that set each input. A control plane's release counts as the input "release".
	setters map[string][]int
}

func newCampaigns(changes []spec.Change) *campaigns {
	c := &campaigns{changes, make([][]int, len(changes)), make([][]int, len(changes)), map[string][]int{}}
	named := map[string]int{}
	for i := range changes {
		named[changes[i].Name] = i
	}
	for i := range changes {
		change := &changes[i]
		if !change.Paced() {
			continue
		}
		for _, name := range change.After {
			c.awaits[i], c.followers[named[name]] = append(c.awaits[i], named[name]), append(c.followers[named[name]], i)
		}
		for _, v := range change.Set {
			c.setters[v.Name] = append(c.setters[v.Name], i)
		}
		if change.ControlPlane != (api.Release{}) {
			c.setters[api.InputRelease] = append(c.setters[api.InputRelease], i)
		}
	}
	return c
}

// mayOverlap reports whether a campaign may be changing what a change, or a fault with the index -1, asks about.
func (c *campaigns) mayOverlap(asker *spec.Change, index int) bool {
	asked := slices.Clone(asker.Where.Inputs)
	if asker.Where.Release.String() != "" {
		asked = append(asked, spec.Value{Name: api.InputRelease})
	}
	asked = slices.DeleteFunc(asked, func(v spec.Value) bool { return c.setters[v.Name] == nil })
	if len(asked) == 0 {
		return false
	}
	ordered := make([]bool, len(c.changes)) // the asker, and those that come before or after it
	if index >= 0 {
		ordered[index] = true
		markReached(ordered, c.awaits, index)
		markReached(ordered, c.followers, index)
	}
	return slices.ContainsFunc(asked, func(v spec.Value) bool {
		return slices.ContainsFunc(c.setters[v.Name], func(i int) bool { return !ordered[i] && mayMeet(&c.changes[i], asker) })
	})
}

// markReached marks all that edges lead to from one change.
func markReached(marked []bool, edges [][]int, from int) {
	for _, to := range edges[from] {
		if !marked[to] {
			marked[to] = true
			markReached(marked, edges, to)
		}
	}
}

// mayMeet reports whether a campaign may have begun by the asker's time, in pools whose labels it may share.
func mayMeet(campaign, asker *spec.Change) bool {
	mayHaveBegun := campaign.At <= asker.At && len(campaign.After) == 0 || campaign.At < asker.At || len(asker.After) > 0
	theirs, ours := campaign.Where.Labels, asker.Where.Labels
	return mayHaveBegun && theirs.Over(ours) == ours.Over(theirs)
}
