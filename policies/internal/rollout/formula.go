package rollout

import (
	"fmt"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
)

// hash computes one of upstream's hashes under a formula that departs from upstream's.
//
// An input that the formula drops moves the hash even while it is unset. A real pool has a value for
// nearly every input, and a scenario gives only those that change. A policy's own omissions, such as
// the version from a hash that never had it, are no departure, and are given as omitted.
func hash(c *policy.Config, which api.Feeds, f policy.Formula, omitted ...string) api.Hash {
	ignored := omitted
	if len(f.Ignore) > 0 { // most formulas ignore nothing, and every reconcile comes here
		ignored = slices.Concat(f.Ignore, omitted)
	}
	h := c.Hash(which, policy.Formula{Ignore: ignored, Add: f.Add})
	var dropped []string
	for _, name := range f.Ignore {
		if c.Describe(name).Feeds&which != 0 && !slices.Contains(omitted, name) && !slices.Contains(dropped, name) {
			dropped = append(dropped, name)
		}
	}
	if dropped == nil {
		return h
	}
	slices.Sort(dropped)
	return api.HashOf(fmt.Sprint(h, dropped))
}
