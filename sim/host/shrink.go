package host

import (
	"slices"
	"time"

	"github.com/rollsim/rollsim/sim/host/internal/fault"
	"github.com/rollsim/rollsim/sim/host/internal/shrink"
)

// A shrunk fault lasts the first of shorterLengths that still fails, and strikes the
// first of its earliestSites that does.
var shorterLengths = []time.Duration{100 * time.Millisecond, time.Second, 10 * time.Second}

const earliestSites = 5

// shrink returns the simplest run that it finds to fail in the same stage.
func (s *search) shrink(best outcome) outcome {
	fails := func(strikes []fault.Strike) bool {
		o := s.run(fault.Plan{Seed: best.plan.Seed, Strikes: strikes}, keepWrites)
		same := o.err != nil && o.stage == best.stage
		if same {
			best = o
		}
		return same
	}
	shrink.List(best.plan.Strikes, fails)

	// One fault may be there only to cause the retry that another strikes.
	if strikes := best.plan.Strikes; len(strikes) > 1 {
		_ = slices.ContainsFunc(strikes, func(strike fault.Strike) bool {
			for n := range min(strike.Site.N-1, earliestSites) {
				if strike.Site.N = n + 1; fails([]fault.Strike{strike}) {
					return true
				}
			}
			return false
		})
	}

	for i := 0; i < len(best.plan.Strikes); i++ { //nolint:intrange // A shorter fault can leave later ones unreached.
		for _, length := range shorterLengths {
			strikes := slices.Clone(best.plan.Strikes)
			if length >= strikes[i].For {
				break
			}
			if strikes[i].For = length; fails(strikes) {
				break
			}
		}
	}
	return best
}
