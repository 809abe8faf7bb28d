package document

import (
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
)

// warnOfCampaigns points out each where that asks about something which a campaign may be
// in the middle of changing. Selectors are resolved once for all seeds, and so cannot follow it.
func (c *compiler) warnOfCampaigns() {
	var paced []*spec.Change
	world := c.out.World
	named := map[string]*spec.Change{}
	for i := range world.Changes {
		named[world.Changes[i].Name] = &world.Changes[i]
		if world.Changes[i].Paced() {
			paced = append(paced, &world.Changes[i])
		}
	}
	warn := func(t Table, asker *spec.Change) {
		if asker.Where.Release.String() == "" && len(asker.Where.Inputs) == 0 {
			return
		}
		before := map[*spec.Change]bool{}
		addAwaited(before, asker, named)
		for _, other := range paced {
			mayHaveBegun := other.At <= asker.At && len(other.After) == 0 || other.At < asker.At || len(asker.After) > 0
			if before[other] || !mayHaveBegun || !changesAnswer(other, &asker.Where) {
				continue
			}
			if follows := addAwaited(map[*spec.Change]bool{}, other, named)[asker]; !follows {
				c.warn(t, "where", "a campaign changes what this asks about, and is taken to have reached all its pools "+
					"as soon as it could begin; select by labels or names, or wait for it with after")
				return
			}
		}
	}
	for i := 0; i < len(world.Changes) && paced != nil; i++ {
		warn(c.origins[spec.InChanges][i], &world.Changes[i])
	}
	for i := 0; i < len(world.Faults) && paced != nil; i++ {
		warn(c.origins[spec.InFaults][i], &spec.Change{At: world.Faults[i].At, Selector: world.Faults[i].Selector})
	}
}

// addAwaited adds a change to a set, with all that it waits for, and returns the set.
func addAwaited(set map[*spec.Change]bool, change *spec.Change, named map[string]*spec.Change) map[*spec.Change]bool {
	if !set[change] {
		set[change] = true
		for _, name := range change.After {
			addAwaited(set, named[name], named)
		}
	}
	return set
}

// changesAnswer reports whether a change sets something that a condition asks about, in pools whose labels it may share.
func changesAnswer(change *spec.Change, where *spec.Where) bool {
	if theirs := change.Where.Labels; theirs.Over(where.Labels) != where.Labels.Over(theirs) {
		return false
	}
	asksRelease := where.Release.String() != ""
	asked := func(set spec.Value) bool {
		return asksRelease && set.Name == api.InputRelease ||
			slices.ContainsFunc(where.Inputs, func(v spec.Value) bool { return v.Name == set.Name })
	}
	return asksRelease && change.ControlPlane != api.Release{} || slices.ContainsFunc(change.Set, asked)
}
