package explain

import (
	"cmp"
	"slices"

	"github.com/rollsim/rollsim/model/record"
)

// A kind is what like findings share.
type kind struct {
	metric    record.Metric
	reason    record.Reason
	signature uint64
}

func kindOf(f record.Finding) kind { return kind{f.Metric, f.Reason, f.Signature} }

// Group puts like findings together: violations before blocked pools, and else in order of time.
func Group(findings []record.Finding) [][]record.Finding {
	var groups [][]record.Finding
	index := map[kind]int{}
	for _, violations := range []bool{true, false} {
		for _, f := range findings {
			if f.Metric.IsViolation() != violations {
				continue
			}
			k := kindOf(f)
			if _, seen := index[k]; !seen {
				index[k] = len(groups)
				groups = append(groups, nil)
			}
			groups[index[k]] = append(groups[index[k]], f)
		}
	}
	for _, group := range groups { // those found at the end go by when they began
		slices.SortStableFunc(group, func(a, b record.Finding) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Since, b.Since)) })
	}
	return groups
}

// Left counts, for each group, the findings of another run that are like it. A
// finding that is like none counts for every group of its metric or invariant: a harm that only
// changed its form has not gone.
func Left(groups [][]record.Finding, findings []record.Finding) []int {
	index := map[kind]int{}
	for i, group := range groups {
		index[kindOf(group[0])] = i
	}
	left := make([]int, len(groups))
	for _, f := range findings {
		if i, ok := index[kindOf(f)]; ok {
			left[i]++
			continue
		}
		for i, group := range groups {
			if group[0].Rule() == f.Rule() {
				left[i]++
			}
		}
	}
	return left
}

// Recurs reports whether another run, which has fewer findings of the group's kind, still
// has this one. Names and times shift between runs, so each of that run's findings of the
// metric in the pool is taken for the one that began nearest to it, and a tie for this one.
func Recurs(this record.Finding, group, others []record.Finding) bool {
	return slices.ContainsFunc(others, func(other record.Finding) bool {
		if other.Rule() != this.Rule() || other.Pool != this.Pool {
			return false
		}
		return !slices.ContainsFunc(group, func(sibling record.Finding) bool {
			return sibling.Pool == this.Pool && (sibling.Since-other.Since).Abs() < (this.Since-other.Since).Abs()
		})
	})
}
