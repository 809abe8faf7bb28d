package script

import (
	"time"

	"github.com/rollsim/rollsim/model/spec"
)

// A few lines can repeat a change very often, so these bound the work of resolving it.
const (
	maxRepeats    = 100_000
	maxSelections = 10_000_000 // repeats, times the clusters and pools that each must look at
	maxSteps      = 1_000_000
)

// lastTime returns when a change begins for the last time.
func lastTime(c *spec.Change) time.Duration { return c.At + time.Duration(max(0, c.Times-1))*c.Every }

func (r *resolver) checkRepeats() error {
	fleet := len(r.Clusters) + len(r.Pools)
	most := min(maxRepeats, maxSelections/fleet)
	repeats := 0
	for i := range r.Changes {
		repeats += max(0, r.Changes[i].Times-1)
		if repeats > most {
			return changeError(i, "times", "%d repeats are more than the limit of %d for this fleet", repeats, most)
		}
	}
	return nil
}
