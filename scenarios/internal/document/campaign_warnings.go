package document

import (
	"maps"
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
	// byLabel splits an input's setters by what they select for one label's key, once that has been asked.
	byLabel map[inputAndKey]*split
}

type inputAndKey struct{ input, key string }

// A split holds the changes that select for each value of a label, and those that take any.
type split struct {
	byValue map[string][]int
	others  []int
}

func newCampaigns(changes []spec.Change) *campaigns {
	c := &campaigns{changes, make([][]int, len(changes)), make([][]int, len(changes)), map[string][]int{}, map[inputAndKey]*split{}}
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
		return slices.ContainsFunc(c.settersNear(v.Name, asker.Where.Labels), func(i int) bool { return !ordered[i] && mayMeet(&c.changes[i], asker) })
	})
}

// settersNear returns some of an input's setters, among which are all whose labels do not contradict these.
func (c *campaigns) settersNear(input string, labels spec.Labels) []int {
	fewest := c.setters[input]
	for key, value := range labels.All() {
		if s := c.splitBy(input, key); len(s.byValue[value])+len(s.others) < len(fewest) {
			fewest = slices.Concat(s.byValue[value], s.others)
		}
	}
	return fewest
}

func (c *campaigns) splitBy(input, key string) *split {
	s := c.byLabel[inputAndKey{input, key}]
	if s != nil {
		return s
	}
	s = &split{byValue: map[string][]int{}}
	for _, i := range c.setters[input] {
		if value, ok := maps.Collect(c.changes[i].Where.Labels.All())[key]; ok {
			s.byValue[value] = append(s.byValue[value], i)
		} else {
			s.others = append(s.others, i)
		}
	}
	c.byLabel[inputAndKey{input, key}] = s
	return s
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
