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
	first  *result.Miss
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
	for i := range c.subjects {
		s, values := &c.subjects[i], &o.Metrics
		if s.pool >= 0 {
			values = &o.Pools[s.pool].Metrics
		}
		got := values.Float(c.wanted.Metric)
		if got < c.wanted.Min || c.wanted.Max != nil && got > *c.wanted.Max {
			if s.misses++; s.first == nil {
				s.first = &result.Miss{Seed: seed, Pool: s.name, Got: got}
			}
		}
	}
}

// finish judges the seeds that ran. Those that did not count as met, so that a
// shard fails only if the whole must.
func (c *check) finish(ran, planned int) result.ExpectationResult {
	r := c.wanted
	r.Passed, r.Met = true, ran
	for _, s := range c.subjects {
		if s.first == nil {
			continue
		}
		passed := float64(planned-s.misses)/float64(planned) >= r.Share
		if r.Miss == nil || r.Passed && !passed || r.Passed == passed && s.first.Seed < r.Miss.Seed {
			r.Passed, r.Met, r.Miss = passed, ran-s.misses, s.first
		}
	}
	return r
}
