package run

import (
	"path"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/result"
)

// A check holds runs to one expectation.
type check struct {
	wanted   result.ExpectationResult
	subjects []subject
}

// A subject is something that must meet an expectation on its own: the fleet, or one pool.
type subject struct {
	pool   int // in an outcome's pools, or -1 for the fleet
	name   string
	misses int
	first  *result.Miss // nil while there are no misses
}

func newCheck(wanted result.ExpectationResult, pools []result.PoolResult) check {
	if wanted.Pools == "" {
		return check{wanted, []subject{{pool: -1}}}
	}
	c := check{wanted: wanted}
	for i := range pools {
		if matched, _ := path.Match(wanted.Pools, pools[i].Name); matched { // the loader has checked the glob
			c.subjects = append(c.subjects, subject{pool: i, name: pools[i].Name})
		}
	}
	return c
}

func (c *check) add(seed uint64, o *record.Outcome) {
	breaches := breachesByPool(o, c.wanted.Invariant)
	for i := range c.subjects {
		s := &c.subjects[i]
		values := &o.Metrics
		if s.pool >= 0 {
			values = &o.Pools[s.pool].Metrics
		}
		got := values.Float(c.wanted.Metric)
		if c.wanted.Invariant != "" {
			got = float64(breaches[s.name])
		}
		if got < c.wanted.Min || c.wanted.Max != nil && got > *c.wanted.Max {
			s.misses++
			if s.first == nil {
				s.first = &result.Miss{Seed: seed, Pool: s.name, Got: got}
			}
		}
	}
}

// countBreaches counts the findings of one invariant.
func countBreaches(o *record.Outcome, invariant string) int64 {
	var n int64
	for i := range o.Findings {
		if o.Findings[i].Invariant() == invariant {
			n++
		}
	}
	return n
}

// breachesByPool is countBreaches for each pool, and under "" for the fleet. It is nil if no invariant is named.
func breachesByPool(o *record.Outcome, invariant string) map[string]int64 {
	if invariant == "" {
		return nil
	}
	counts := map[string]int64{}
	for i := range o.Findings {
		if f := &o.Findings[i]; f.Invariant() == invariant {
			counts[f.Pool]++
		}
	}
	counts[""] = countBreaches(o, invariant)
	return counts
}

// finish judges the seeds that ran. Those that did not count as met, so that a
// shard fails only if the whole must.
func (c *check) finish(ran, planned int) result.ExpectationResult {
	r := c.wanted
	r.Passed = true
	r.Met = ran
	for _, s := range c.subjects {
		if s.first == nil {
			continue
		}
		passed := float64(planned-s.misses)/float64(planned) >= r.Share
		// The result tells of a subject that fails, if there is one, and of those the first to miss.
		failsAlone := r.Passed && !passed
		if r.Miss == nil || failsAlone || r.Passed == passed && s.first.Seed < r.Miss.Seed {
			r.Passed = passed
			r.Met = ran - s.misses
			r.Miss = s.first
		}
	}
	return r
}
