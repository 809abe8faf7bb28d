package outline

import (
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/scenarios/result"
)

// Headline is the verdict on a whole result in one sentence, given the names of the checks beside
// its expectations that it failed.
func Headline(r *result.Result, failedChecks []string) string {
	var clauses []string
	conclusion := Conclusion(r)
	if conclusion.Text != "" {
		clauses = append(clauses, strings.TrimSuffix(conclusion.Text, "."))
	}
	ranked := len(r.Scenarios) > 0 && r.Scenarios[0].Ranking != nil
	switch {
	case r.Plan != nil && len(r.Scenarios) == 1:
		clauses = append(clauses, planClauses(r)...)
	case !ranked:
		clauses = append(clauses, harmClause(r))
	}
	for _, check := range failedChecks {
		clauses = append(clauses, "the check that "+check+" failed")
	}
	if len(clauses) == 0 {
		return ""
	}
	sentence := strings.Join(clauses, "; ") + "."
	if conclusion.Tone == Bad || len(failedChecks) > 0 {
		return "FAILED: " + strings.ToLower(sentence[:1]) + sentence[1:]
	}
	return strings.ToUpper(sentence[:1]) + sentence[1:]
}

// planClauses gives the first line of a plan's answer, since "all met" alone would hide what is unknown or refused.
func planClauses(r *result.Result) []string {
	featured, heading := Featured(r)
	if len(featured.Plan.Variants) == 0 {
		return nil
	}
	first := &featured.Plan.Variants[0]
	clause := VariantPlanOf(featured, first).Answer[0].Text
	if len(featured.Plan.Variants) > 1 || heading != "" && Best(&r.Scenarios[0]) < 0 {
		clause = "with " + first.Name + ", " + clause
	}
	return []string{clause}
}

// harmClause says who has violations, since a scenario may expect some and "all met" would then mislead.
func harmClause(r *result.Result) string {
	var ran int
	var violating, harming []string
	for _, s := range r.Scenarios {
		for _, v := range s.Variants {
			ran += min(v.Seeds, 1)
			switch Verdict(&v, 1).Tone {
			case Bad:
				violating = append(violating, v.Name)
			case Wary:
				harming = append(harming, v.Name)
			}
		}
	}
	who := func(names []string) string {
		if len(r.Scenarios) > 1 || len(names) > 3 {
			return human.Count(len(names)) + " of " + human.Plural(ran, "variant")
		}
		return human.List(names, len(names))
	}
	switch {
	case ran == 0:
		return "no seed ran"
	case len(violating) > 0:
		return "violations in " + who(violating) + brokenRules(r)
	case len(harming) > 0:
		return "no violation, but blocked pools or other harm in " + who(harming)
	}
	return "no violation in any seed"
}

func brokenRules(r *result.Result) string {
	if len(r.Scenarios) > 1 {
		return ""
	}
	return " (" + human.List(Broken(r.Scenarios[0].Variants...), mostKinds) + ")"
}

// FailedFirst returns a result's scenarios, those that failed before the rest.
func FailedFirst(r *result.Result) []*result.ScenarioResult {
	var failed, passed []*result.ScenarioResult
	for i := range r.Scenarios {
		if s := &r.Scenarios[i]; Alone(s).Tone == Bad {
			failed = append(failed, s)
		} else {
			passed = append(passed, s)
		}
	}
	return slices.Concat(failed, passed)
}

// Alone is the [Conclusion] of one scenario.
func Alone(s *result.ScenarioResult) Phrase {
	return Conclusion(&result.Result{Scenarios: []result.ScenarioResult{*s}})
}

// Overview gives each scenario a row.
func Overview(r *result.Result) Table {
	t := Table{Header: []string{"scenario", "result", "variants with violations"}}
	for _, s := range FailedFirst(r) {
		var violating int
		for _, v := range s.Variants {
			violating += min(v.Metrics[record.Violations].Affected.Seeds, 1)
		}
		t.Rows = append(t.Rows, []Cell{plain(s.Name), {Phrase: Alone(s)}, plain(human.Count(violating) + " of " + human.Count(len(s.Variants)))})
	}
	return t
}

// PolicyTable gives a row to each variant of the scenario's file, since the points of a sweep share their policies.
func PolicyTable(s *result.ScenarioResult) Table {
	t := Table{Header: []string{"variant", "policies and parameters"}, Caption: "Whatever is not named is as upstream has it."}
	for _, v := range Bases(s) {
		t.Rows = append(t.Rows, []Cell{plain(v.Base), plain(Policies(v))})
	}
	return t
}
