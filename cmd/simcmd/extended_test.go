package simcmd

import (
	"fmt"
	"time"

	"github.com/rollsim/rollsim/model/invariant"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/policies"
)

// surgeOf is a planner that overrules a pool's max_surge.
type surgeOf struct {
	policy.Planner
	machines int32
}

func (p surgeOf) Plan(s *policy.Scaling) {
	s.MaxSurge = min(s.MaxSurge, p.machines)
	p.Planner.Plan(s)
}

// extendedRegistry returns what the stories' mysim has.
func extendedRegistry() policies.Registry {
	surge := policies.Param[int]{Name: "surge", Default: 1, Summary: "Most spare machines"}
	capped := policies.Policy{
		Point: policies.Planner, Name: "capped",
		Parameters: []policies.Parameter{surge, policies.Param[time.Duration]{Name: "patience", Default: time.Minute}},
		Install: func(set *policy.Set, params policies.Params) {
			policies.Builtin().Policies(policies.Planner)[1].Install(set, params)
			guarded := set.Planner()
			set.Planner = func() policy.Planner { return surgeOf{guarded, int32(surge.Get(params))} }
		},
	}
	surgeBelow := func(name string, limit int32) invariant.Invariant {
		check := func(e invariant.Event) error {
			for pool := range e.Cluster {
				if pool.Surge >= limit {
					return fmt.Errorf("%s has %d spare machines", pool.Name, pool.Surge)
				}
			}
			return nil
		}
		return invariant.Invariant{Name: name, Summary: "Few spare machines", New: func() invariant.Check { return check }}
	}
	return policies.Builtin().With(capped).
		WithInvariants(surgeBelow("one_spare", 2), surgeBelow("two_spares", 3), surgeBelow("any_spares", 99))
}
