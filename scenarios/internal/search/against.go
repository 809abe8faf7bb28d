package search

import (
	"cmp"
	"slices"

	"github.com/rollsim/rollsim/scenarios/internal/explore"
	"github.com/rollsim/rollsim/scenarios/result"
)

// This file keeps the counts of a search against a baseline. They are sums, so that shards merge exactly.

// countComparison counts what both variants showed in one history.
func countComparison(e *result.Exploration, verdict *explore.Verdict) {
	for _, kind := range verdict.Baseline {
		row := comparisonOf(kind)
		row.Baseline = 1
		addComparison(e, row)
	}
	for _, v := range verdict.Violations {
		row := comparisonOf(v.Kind)
		switch v.Novelty {
		case explore.Shared:
			row.Shared = 1
		case explore.Rare:
			row.Rare = 1
		case explore.Steady:
			row.Steady = 1
		}
		addComparison(e, row)
	}
}

func comparisonOf(kind explore.Kind) result.Comparison {
	return result.Comparison{Metric: kind.Metric, Reason: kind.Reason, Pools: string(kind.Pool)}
}

func findComparison(e *result.Exploration, row result.Comparison) (int, bool) {
	return slices.BinarySearchFunc(e.Comparisons, row, func(a, b result.Comparison) int {
		return cmp.Or(cmp.Compare(a.Metric, b.Metric), cmp.Compare(b.Pools, a.Pools), cmp.Compare(a.Reason, b.Reason))
	})
}

func addComparison(e *result.Exploration, add result.Comparison) {
	i, known := findComparison(e, add)
	if !known {
		e.Comparisons = slices.Insert(e.Comparisons, i, add)
		return
	}
	row := &e.Comparisons[i]
	row.Baseline += add.Baseline
	row.Shared += add.Shared
	row.Rare += add.Rare
	row.Steady += add.Steady
}

// dropLuck takes the runs that are left out from each discovery, and drops those that then have none.
// It comes last, since any history may show that the baseline has a kind of finding too.
func dropLuck(e *result.Exploration) {
	for i := range e.Discoveries {
		d := &e.Discoveries[i]
		if at, compared := findComparison(e, comparisonOf(kindOf(d))); compared {
			row := &e.Comparisons[at]
			d.Runs = row.Shared + row.Rare + row.Steady - row.LeftOut()
		}
	}
	e.Discoveries = slices.DeleteFunc(e.Discoveries, func(d result.Discovery) bool { return d.Runs == 0 })
}
