// Package planner holds Cluster API's ways of scaling a MachineDeployment's sets.
package planner

import (
	"slices"

	"github.com/rollsim/rollsim/model/policy"
)

// Guarded is Cluster API v1.13.4's planRollingUpdate. It allows for scale-downs
// that are still under way, and assumes that each takes an available machine.
type Guarded struct{}

// Plan grows the current set, then cuts the old ones.
func (Guarded) Plan(s *policy.Scaling) {
	if growCurrent(s); s.OnDelete {
		followDeletions(s)
		return
	}
	current, floor := &s.Sets[s.Current], s.Replicas-s.MaxUnavailable
	budget, available := -floor-max(0, current.Spec-current.Available), int32(0)
	for _, set := range s.Sets {
		budget += set.Spec - max(0, set.Status-min(set.Spec, set.Target))
		available += set.Available
	}
	for _, onlyUnavailable := range [...]bool{true, false} {
		for set := range oldSets(s) {
			cut := set.Target
			if onlyUnavailable {
				cut -= set.Available
			}
			if cut = min(cut, budget); cut <= 0 {
				continue
			}
			target := set.Target - cut
			if set.Available > 0 && set.Status > target {
				target = min(set.Target, max(target, set.Status-max(0, available-floor)))
				available -= min(set.Available, max(0, set.Status-target))
			}
			budget -= set.Target - target
			set.Target = target
		}
	}
	breakDeadlock(s)
}

// breakDeadlock takes one replica from an old set with an unavailable machine,
// when nothing else is moving.
func breakDeadlock(s *policy.Scaling) {
	moving := slices.ContainsFunc(s.Sets, func(set policy.SetCounts) bool { return set.Target != set.Spec || set.Spec != set.Status })
	if current := s.Sets[s.Current]; moving || current.Available != current.Status {
		return
	}
	for set := range oldSets(s) {
		if set.Available < set.Status {
			set.Target--
			return
		}
	}
}
