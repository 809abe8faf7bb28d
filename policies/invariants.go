package policies

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/invariant"
	"github.com/rollsim/rollsim/model/record"
)

// WithInvariants returns a registry that also holds these invariants, which every run of a scenario
// that is loaded with it then checks. [Registry.Err] reports a mistake in any of them.
//
// An invariant's name is a key of a scenario's expectations, beside the metrics. So it is made of
// lower-case letters, digits, "_" and "-", and is no metric's and no other invariant's.
func (r Registry) WithInvariants(more ...invariant.Invariant) Registry {
	r.invariants = slices.Clone(r.invariants)
	for _, own := range more {
		if err := r.checkInvariant(own); err != nil {
			r.err = errors.Join(r.err, fmt.Errorf("cannot register the invariant %q: %w", own.Name, err))
			continue
		}
		r.invariants = append(r.invariants, own)
	}
	return r
}

// Invariants lists the invariants, in the order in which they were added.
func (r Registry) Invariants() []invariant.Invariant { return slices.Clone(r.invariants) }

func (r Registry) checkInvariant(own invariant.Invariant) error {
	if own.New == nil {
		return errors.New("it has no New")
	}
	// A search names its files with "-" for "_", so two names must differ by more than that.
	dashed := strings.NewReplacer("_", "-").Replace
	taken := []string{"share", "pools"} // the other keys of an expect table
	for _, m := range record.Metrics() {
		taken = append(taken, dashed(m.String()))
	}
	for _, other := range r.invariants {
		taken = append(taken, dashed(other.Name))
	}
	return checkKey(dashed(own.Name), taken)
}
