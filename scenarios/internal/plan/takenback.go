package plan

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/sim/kube"
)

// takenBack returns, by pool, the inputs that changes move and then leave as they were at the start.
// A rollout for one of those ends well, and has achieved nothing.
func takenBack(world *spec.World) map[string][]string {
	// A large fleet has a change for each pool, so those that name their target are looked up.
	byTarget := map[string][]int{}
	for i, c := range world.Changes {
		target := cmp.Or(c.Pools, c.Clusters)
		if strings.ContainsAny(target, `*?[\`) {
			target = ""
		}
		byTarget[target] = append(byTarget[target], i)
	}
	var all map[string][]string
	for i := range world.Clusters {
		cluster := &world.Clusters[i]
		for _, pool := range cluster.Pools {
			name := cluster.Name + "/" + pool.Name
			var changes []*spec.Change
			for _, index := range slices.Sorted(slices.Values(slices.Concat(byTarget[""], byTarget[cluster.Name], byTarget[name]))) {
				if c := &world.Changes[index]; matches(c.Clusters, cluster.Name) && matches(c.Pools, name) {
					changes = append(changes, c)
				}
			}
			if len(changes) < 2 {
				continue
			}
			start := world.Operator.Merge(cluster.Inputs).Merge(pool.Inputs)
			if inputs := restored(changes, cluster.Platform, cmp.Or(pool.Release, cluster.Release), start); inputs != nil {
				if all == nil {
					all = map[string][]string{}
				}
				all[name] = inputs
			}
		}
	}
	return all
}

func matches(glob, name string) bool {
	ok, _ := path.Match(glob, name) // the loader has refused a malformed glob
	return ok || glob == "" || glob == "*"
}

// restored plays one pool's changes, and returns the inputs that differ from the start on the way but not at the end.
func restored(changes []*spec.Change, platform api.Platform, release api.Release, start kube.Map) []string {
	slices.SortStableFunc(changes, func(a, b *spec.Change) int { return cmp.Compare(a.At, b.At) })
	start = start.With(api.InputRelease, release.String())
	values := start
	var moved []string
	for _, c := range changes {
		if !c.Where.Holds(platform, release, values) {
			continue
		}
		for _, v := range c.Set {
			values = values.With(v.Name, v.Value)
		}
		if next, err := document.ParseRelease(values.Get(api.InputRelease)); err == nil {
			release = next
		}
		moved = append(moved, start.Differences(values)...)
	}
	slices.Sort(moved)
	moved = slices.DeleteFunc(slices.Compact(moved), func(input string) bool { return start.Get(input) != values.Get(input) })
	if len(moved) == 0 {
		return nil
	}
	return moved
}
