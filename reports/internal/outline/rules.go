package outline

import (
	"slices"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/result"
)

// Broken names the rules that any of the variants broke: metrics, and then invariants.
// These stand in for invariant_violations, whose name would tell the reader less.
func Broken(variants ...result.VariantResult) []string {
	var rules []string
	for _, m := range record.Metrics() {
		if m.IsViolation() && m != record.InvariantViolations {
			rules = append(rules, m.String())
		}
	}
	rules = append(rules, Invariants(variants)...)
	return slices.DeleteFunc(rules, func(rule string) bool {
		return !slices.ContainsFunc(variants, func(v result.VariantResult) bool { return SummaryOf(&v, rule).Max > 0 })
	})
}

// Invariants names those that any of the variants was held to.
func Invariants(variants []result.VariantResult) []string {
	var names []string
	for i := range variants {
		for _, own := range variants[i].Invariants {
			if !slices.Contains(names, own.Name) {
				names = append(names, own.Name)
			}
		}
	}
	return names
}

// SummaryOf returns a variant's figures for the metric or invariant of this name.
func SummaryOf(v *result.VariantResult, rule string) result.Summary {
	if m, ok := record.ParseMetric(rule); ok {
		return v.Metrics[m]
	}
	for _, own := range v.Invariants {
		if own.Name == rule {
			return own.Violations
		}
	}
	return result.Summary{}
}

// rowsOf names the rows that a metric gets in a table: one, or one for each invariant that was broken.
func rowsOf(s *result.ScenarioResult, m record.Metric) []string {
	if m != record.InvariantViolations {
		return []string{m.String()}
	}
	broken := Broken(s.Variants...)
	return slices.DeleteFunc(Invariants(s.Variants), func(name string) bool { return !slices.Contains(broken, name) })
}
