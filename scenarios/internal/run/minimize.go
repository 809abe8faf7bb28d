package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/internal/stats"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/result"
)

// ParseMetric returns the metric that a user's word spells, or an error that names the nearest.
func ParseMetric(word string) (record.Metric, error) {
	var names []string
	for _, m := range record.Metrics() {
		names = append(names, m.String())
	}
	name, err := text.Choose("metric", word, names)
	metric, _ := record.ParseMetric(name)
	return metric, err
}

// Minimize gives each scenario of a result its ranking.
func Minimize(r *result.Result, metric record.Metric) error {
	if r == nil {
		return errors.New("the result is nil")
	}
	for i := range r.Scenarios {
		if err := checkRankable(&r.Scenarios[i], metric); err != nil {
			return fmt.Errorf("scenario %q: %w", r.Scenarios[i].Name, err)
		}
	}
	for i := range r.Scenarios {
		s := &r.Scenarios[i]
		s.Ranking = &result.Ranking{Metric: metric}
		held := heldThroughout(s, metric)
		setAside(s, held, r.Shard.Count > 1)
		var qualified []*result.VariantResult
		for j := range s.Variants {
			v := &s.Variants[j]
			if reason := shortfall(v, r.Plan, held); reason != "" {
				s.Ranking.Excluded = append(s.Ranking.Excluded, result.Exclusion{Variant: v.Name, Reason: reason})
			} else if v.Seeds > 0 {
				qualified = append(qualified, v)
			}
		}
		if len(qualified) > 0 && r.Shard.Count <= 1 {
			rank(s.Ranking, qualified, len(held) > 0)
		}
	}
	return nil
}

func checkRankable(s *result.ScenarioResult, metric record.Metric) error {
	for i := range s.Variants {
		switch v := &s.Variants[i]; {
		case len(v.Sweep) == 0:
			return errors.New("it was run with no sweep, so it has no points to choose from")
		case v.Seeds > 0 && !v.Measured(metric):
			return fmt.Errorf("the release that ran it did not measure %s", metric)
		case len(v.Runs) != v.Seeds:
			return errors.New("its runs were not kept: set KeepRuns")
		}
	}
	return nil
}

// shortfall also asks the plan, which knows from the dumps of pools that will stop short though they finished in the run.
func shortfall(v *result.VariantResult, plan *result.Plan, held []string) result.Shortfall {
	reason := v.Shortfall()
	if plan == nil || reason == result.Halted {
		return reason
	}
	blocked := func(pool result.PoolPlan) bool { return pool.Blocked != "" && !slices.Contains(held, pool.Name) }
	for _, planned := range plan.Variants {
		if planned.Name == v.Name && slices.ContainsFunc(planned.Pools, blocked) {
			return result.Unfinished
		}
	}
	return reason
}

func rank(ranking *result.Ranking, points []*result.VariantResult, withoutHeld bool) {
	best := slices.MinFunc(points, func(a, b *result.VariantResult) int {
		by := func(m record.Metric) int { return cmp.Compare(a.Metrics[m].Mean, b.Metrics[m].Mean) }
		return cmp.Or(by(ranking.Metric), by(record.FinishSeconds), by(record.PeakExtraMachines))
	})
	ranking.Best = best.Name
	for _, v := range points {
		switch {
		case v == best:
		case v.Metrics[ranking.Metric].Mean == best.Metrics[ranking.Metric].Mean:
			ranking.Tied = append(ranking.Tied, v.Name)
		case withinNoise(v, best, ranking.Metric, withoutHeld):
			ranking.WithinNoise = append(ranking.WithinNoise, v.Name)
		}
	}
}

// withinNoise pairs runs by their place, since all variants count their seeds from the same first.
func withinNoise(v, best *result.VariantResult, metric record.Metric, withoutHeld bool) bool {
	var differences stats.Moments
	for i := range min(len(v.Runs), len(best.Runs)) {
		differences.Add(rankedValue(&v.Runs[i], metric, withoutHeld) - rankedValue(&best.Runs[i], metric, withoutHeld))
	}
	low, _, ok := differences.Interval(unitOf(metric))
	return ok && low <= 0
}

// minimized words what a scenario was ranked by, as it continues "ran with".
func minimized(s *result.ScenarioResult) string {
	if s.Ranking == nil {
		return "no --minimize"
	}
	return "--minimize " + s.Ranking.Metric.String()
}
