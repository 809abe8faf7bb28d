package result

import (
	"slices"

	"github.com/rollsim/rollsim/model/record"
)

// A Ranking says which point of a sweep has the lowest mean of a metric, among those that qualify.
// It names points by [VariantResult.Name], and lists them in the order of the variants.
type Ranking struct {
	Metric record.Metric `json:"metric"`
	// Best is empty if no point qualifies, and in a shard, which has too few of the seeds to choose.
	// Of points with equal means it is the first to finish, then the one with the fewest spare machines.
	Best string `json:"best,omitempty"`
	// Tied holds the other qualifying points whose mean equals the best's.
	Tied []string `json:"tied,omitempty"`
	// WithinNoise holds those with a higher mean that the seeds cannot tell from the best: the 95%
	// interval of their difference, seed by seed, includes zero. A single seed gives no interval, and puts none here.
	WithinNoise []string `json:"within_noise,omitempty"`
	// Excluded holds the points that do not qualify.
	Excluded []Exclusion `json:"excluded,omitempty"`
}

// An Exclusion is a point that cannot be the best, and the gravest reason why.
type Exclusion struct {
	Variant string    `json:"variant"`
	Reason  Shortfall `json:"reason"`
}

// A Shortfall is a reason not to choose a variant, however good its figures look.
type Shortfall string

// The shortfalls, gravest first.
const (
	Halted            Shortfall = "halted"     // in some seed, a change never reached a pool
	Unfinished        Shortfall = "unfinished" // in some seed, a pool ended blocked, stuck or unreached, or missed its rollout
	MissedExpectation Shortfall = "missed-expectation"
)

// Shortfall returns the gravest reason not to choose the variant, or "" if there is none.
func (v *VariantResult) Shortfall() Shortfall {
	occurs := func(m record.Metric) bool { return v.Metrics[m].Max > 0 }
	switch {
	case occurs(record.UnstartedPools):
		return Halted
	case v.leavesPoolsWaiting(), occurs(record.Stuck), occurs(record.MissedRollouts):
		return Unfinished
	case !v.Passed:
		return MissedExpectation
	}
	return ""
}

// leavesPoolsWaiting reports whether a campaign never reached a pool, or one ended blocked and was not set aside.
func (v *VariantResult) leavesPoolsWaiting() bool {
	anySetAside := false
	for i := range v.Pools {
		p := &v.Pools[i]
		if p.End != nil && p.End.Unreached || !p.SetAside && p.Metrics[record.Blocked].Max > 0 {
			return true
		}
		anySetAside = anySetAside || p.SetAside
	}
	return !anySetAside && v.Metrics[record.Blocked].Max > 0
}

// passed lets the points of a ranked sweep fail, since they were tried to find out which would.
func (s *ScenarioResult) passed() bool {
	if s.Ranking != nil {
		return len(s.Ranking.Excluded) < len(s.Variants)
	}
	return !slices.ContainsFunc(s.Variants, func(v VariantResult) bool { return !v.Passed })
}
