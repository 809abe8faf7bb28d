package main

import (
	"errors"
	"slices"

	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/policies"
)

var maxDeleting = policies.Param[int]{
	Name:    "max_deleting",
	Default: 1,
	Summary: "Machines of one pool that may be on their way out at once",
	Check: func(n int) error {
		if n < 1 {
			return errors.New("must be at least 1, or no rollout could finish")
		}
		return nil
	},
}

var gentle = policies.Policy{
	Point:      policies.Planner,
	Name:       "gentle",
	Summary:    "Cluster API's planner, with a limit on deletions",
	Parameters: []policies.Parameter{maxDeleting},
	Install: func(set *policy.Set, params policies.Params) {
		installGuarded(set, params)
		newGuarded := set.Planner
		set.Planner = func() policy.Planner {
			return gentlePlanner{upstream: newGuarded(), maxDeleting: int32(maxDeleting.Get(params))}
		}
	},
}

// installGuarded installs the built-in planner that ours builds on.
func installGuarded(set *policy.Set, params policies.Params) {
	planners := policies.Builtin().Policies(policies.Planner)
	i := slices.IndexFunc(planners, func(p policies.Policy) bool { return p.Name == "guarded" })
	planners[i].Install(set, params)
}

type gentlePlanner struct {
	upstream    policy.Planner
	maxDeleting int32
}

// Plan takes upstream's plan, and postpones the scale-downs that are over the limit.
func (g gentlePlanner) Plan(s *policy.Scaling) {
	g.upstream.Plan(s)
	room := g.maxDeleting
	for _, set := range s.Sets {
		room -= max(0, set.Status-set.Spec) // Machines that are still being deleted
	}
	for i := range s.Sets {
		set := &s.Sets[i]
		if set.Target < set.Spec {
			cut := min(set.Spec-set.Target, max(0, room))
			set.Target = set.Spec - cut
			room -= cut
		}
	}
}
