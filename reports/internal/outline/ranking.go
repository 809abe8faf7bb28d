package outline

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/scenarios/result"
)

// Best returns the index of the best point of a sweep, or -1 if it has none.
func Best(s *result.ScenarioResult) int {
	if s.Ranking == nil || s.Ranking.Best == "" {
		return -1
	}
	return indexOf(s, s.Ranking.Best)
}

// BestFirst returns the variants in their order, but for the best point, which leads.
func BestFirst(s *result.ScenarioResult) (variants []*result.VariantResult) {
	best := Best(s)
	for i := range s.Variants {
		if i == best {
			variants = slices.Insert(variants, 0, &s.Variants[i])
		} else {
			variants = append(variants, &s.Variants[i])
		}
	}
	return variants
}

func indexOf(s *result.ScenarioResult, name string) int {
	return slices.IndexFunc(s.Variants, func(v result.VariantResult) bool { return v.Name == name })
}

// Shortfall says why a point is not to be chosen, or is empty. A ranking knows more than the runs, if there was a plan.
func Shortfall(s *result.ScenarioResult, v *result.VariantResult) result.Shortfall {
	if s.Ranking != nil {
		for _, e := range s.Ranking.Excluded {
			if e.Variant == v.Name {
				return e.Reason
			}
		}
	}
	return v.Shortfall()
}

// Finishes reports whether every pool got to the end of its rollout in every seed.
func Finishes(s *result.ScenarioResult, v *result.VariantResult) bool {
	reason := Shortfall(s, v)
	return reason != result.Halted && reason != result.Unfinished
}

// PointName names a point by its row and its settings: "#3 (pool.max_surge=4)".
func PointName(s *result.ScenarioResult, i int) string {
	v := &s.Variants[i]
	var settings []string
	if len(Bases(s)) > 1 {
		settings = append(settings, v.Base)
	}
	for _, point := range v.Sweep {
		settings = append(settings, point.Key+"="+point.Value)
	}
	return fmt.Sprintf("#%d (%s)", i+1, strings.Join(settings, ", "))
}

// Answer says in one sentence which point is best. It is empty unless a metric was minimized.
func Answer(s *result.ScenarioResult) Phrase {
	if s.Ranking == nil {
		return Phrase{}
	}
	best, qualified := Best(s), len(s.Variants)-len(s.Ranking.Excluded)
	switch {
	case qualified == 0:
		return Phrase{"No point qualifies: " + exclusions(s.Ranking) + ".", Bad}
	case best < 0:
		return Phrase{"The best point is not known until the shards are merged.", Wary}
	}
	v, metric := &s.Variants[best], s.Ranking.Metric
	lead, tone := "Best", Good
	if v.Seeds < v.PlannedSeeds {
		lead, tone = "Best so far", Wary
	}
	among := fmt.Sprintf("the lowest of the %s points that finish and meet every expectation", human.Count(qualified))
	if qualified == 1 {
		among = "the only point that finishes and meets every expectation"
	}
	return Phrase{fmt.Sprintf("%s: %s, with %s %s, %s.", lead, PointName(s, best), metric, pointMean(metric, v), among), tone}
}

func exclusions(ranking *result.Ranking) string {
	count := map[result.Shortfall]int{}
	for _, e := range ranking.Excluded {
		count[e.Reason]++
	}
	var clauses []string
	add := func(reason result.Shortfall, one, several string) {
		if n := count[reason]; n == 1 {
			clauses = append(clauses, "1 "+one)
		} else if n > 1 {
			clauses = append(clauses, human.Count(n)+" "+several)
		}
	}
	add(result.MissedExpectation, "misses an expectation", "miss an expectation")
	add(result.Unfinished, "does not finish", "do not finish")
	add(result.Halted, "is halted", "are halted")
	return human.List(clauses, len(clauses))
}

// rankingRemarks says how far the answer can be trusted.
func rankingRemarks(s *result.ScenarioResult, plan *result.Plan) (remarks []string) {
	best := Best(s)
	if best < 0 {
		return nil
	}
	v, ranking := &s.Variants[best], s.Ranking
	add := func(holds bool, remark string) {
		if holds {
			remarks = append(remarks, remark)
		}
	}
	add(!Occurs(s, record.Rollouts), "No pool rolls at any point, so the sweep has no upgrade to compare.")
	add(len(ranking.Tied) > 0, "It ties with "+rowNumbers(s, ranking.Tied)+
		". A tie goes to the earlier finish, then to fewer spare machines, then to the first listed.")
	add(len(ranking.WithinNoise) > 0, "Its lead over "+rowNumbers(s, ranking.WithinNoise)+
		" is within the seeds' noise (a paired 95% interval includes zero). More --seeds may tell them apart.")
	add(v.Seeds == 1 && len(s.Variants)-len(ranking.Excluded) > 1, "One seed cannot tell a lead from noise: run more with --seeds.")
	add(slices.ContainsFunc(v.Pools, func(p result.PoolResult) bool { return p.SetAside }),
		"The finish times leave out the pools that their users hold back at every point.")
	add(len(ranking.Excluded) > 0, "Of the other points, "+exclusions(ranking)+".")
	add(v.Metrics[record.Violations].Max > 0, "It has violations that no expectation forbids: "+tally(v, mostKinds)+".")
	add(len(v.Expectations) == 0,
		"No expectation limits the choice. The scenario, or a plan's --change, can give one: expect.peak_extra_machines.max = 50.")
	add(plan != nil && !plan.Known(), "Some of the plan's answers are unknown, so these figures rest on guesses.")
	return remarks
}

func rowNumbers(s *result.ScenarioResult, names []string) string {
	var numbers []string
	for _, name := range names {
		numbers = append(numbers, "#"+strconv.Itoa(indexOf(s, name)+1))
	}
	return human.List(numbers, 8)
}

// Featured narrows the plan of a sweep to one point, the best or else the first, and says which.
// It returns any other result as it is, with no heading.
func Featured(r *result.Result) (narrowed *result.Result, heading string) {
	if r.Plan == nil || len(r.Scenarios) != 1 || !IsSweep(&r.Scenarios[0]) {
		return r, ""
	}
	s, plan, one := r.Scenarios[0], *r.Plan, *r
	i := Best(&s)
	if i >= 0 {
		heading = "The plan of the best point, " + PointName(&s, i) + ", follows."
	} else {
		i = 0
		heading = "The plan of the first point, " + PointName(&s, i) + ", follows. For another's, give its values with --set in place of --sweep."
	}
	s.Variants, s.Ranking = s.Variants[i:i+1], nil
	plan.Variants = slices.DeleteFunc(slices.Clone(plan.Variants), func(p result.VariantPlan) bool { return p.Name != s.Variants[0].Name })
	one.Scenarios, one.Plan = []result.ScenarioResult{s}, &plan
	return &one, heading
}

// rankedConclusion sums up a result whose every scenario is ranked.
func rankedConclusion(r *result.Result) Phrase {
	if len(r.Scenarios) == 1 {
		return Answer(&r.Scenarios[0])
	}
	var without []string
	for i := range r.Scenarios {
		if Answer(&r.Scenarios[i]).Tone == Bad {
			without = append(without, r.Scenarios[i].Name)
		}
	}
	switch {
	case len(without) > 0:
		return Phrase{"No point qualifies in " + human.List(without, 5) + ".", Bad}
	case Caveat(r) != "":
		return Phrase{"Every scenario has a point that qualifies so far.", Wary}
	}
	return Phrase{"Every scenario has a point that qualifies.", Good}
}
