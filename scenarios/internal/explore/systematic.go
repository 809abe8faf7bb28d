package explore

import (
	"context"
	"slices"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/sim"
)

// A Census lists every single failure of a scenario as it is written. A run is the
// same up to its first fault, so the nth call of one is the nth call of all.
type Census struct {
	Base          Case
	Calls, Writes int
}

// NewCensus runs the scenario as written. Of two variants, it covers the calls and writes of each.
func NewCensus(ctx context.Context, registry policies.Registry, base Case) (Census, error) {
	census := Census{Base: base}
	for i := range base.Variants {
		variant, err := base.side(registry, i)
		if err != nil {
			return census, err
		}
		verdict, err := variant.run(ctx, runSeed)
		if err != nil {
			return census, err
		}
		census.Calls = max(census.Calls, verdict.Outcome.Calls)
		census.Writes = max(census.Writes, int(verdict.Outcome.Metrics[record.APIWrites]))
	}
	return census, nil
}

// Len counts the cases: the scenario itself, each call as failed and as applied
// but failed, and each write as the last before a crash. A crash after a live read
// loses no more than one after the write before it.
func (c Census) Len() int { return 1 + 2*c.Calls + c.Writes }

// Case returns the ith.
func (c Census) Case(i int) Case {
	if i == 0 {
		return c.Base
	}
	var fault document.Fault
	fault.For = sim.Never
	if n := i - 1; n < 2*c.Calls {
		fault.Name, fault.Kind = "one-call", spec.APIErrors
		fault.Skip, fault.Count = n/2, new(1)
		fault.Applied = n%2 == 1
	} else {
		fault.Name, fault.Kind = "one-crash", spec.Restart
		fault.AfterWrites = n - 2*c.Calls + 1
	}
	one := c.Base
	one.Once = true                                                 // one variant's nth call is not the other's, whose turn comes in another case
	one.Faults = slices.Concat([]document.Fault{fault}, one.Faults) // first, so that it counts every call
	return one
}
