package reports

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/rollsim/rollsim/scenarios/result"
	"github.com/rollsim/rollsim/sim/kube"
)

// Go code may build or edit what a report is given. These checks refuse what no run could have produced.

func checkResult(r *result.Result) error {
	if r == nil {
		return errors.New("the result is nil")
	}
	for _, s := range r.Scenarios {
		for _, v := range s.Variants {
			unexplained := func(e result.ExpectationResult) bool { return !e.Passed && e.Miss == nil }
			if slices.ContainsFunc(v.Expectations, unexplained) {
				return fmt.Errorf("scenario %q, variant %q: a failed expectation has no first miss", s.Name, v.Name)
			}
			if !allFinite(&v) {
				return fmt.Errorf("scenario %q, variant %q: a figure is NaN or infinite", s.Name, v.Name)
			}
		}
	}
	if r.Plan == nil || len(r.Scenarios) != 1 {
		return nil
	}
	for _, p := range r.Plan.Variants {
		planned := func(v result.VariantResult) bool { return v.Name == p.Name }
		if !slices.ContainsFunc(r.Scenarios[0].Variants, planned) {
			return fmt.Errorf("the plan has a variant %q, which the result lacks", p.Name)
		}
	}
	return nil
}

// allFinite covers the figures that plots draw. A PNG with any other would never be finished.
func allFinite(v *result.VariantResult) bool {
	var total float64
	add := func(s result.Summary) {
		total += s.Mean + s.P50 + s.P95
		if s.Interval != nil {
			total += s.Interval.Low + s.Interval.High
		}
	}
	for _, s := range v.Metrics {
		add(s)
	}
	for _, own := range v.Invariants {
		add(own.Violations)
	}
	return !math.IsNaN(total) && !math.IsInf(total, 0)
}

func checkReplay(r result.Replay) error {
	if r.Scenario == nil || r.Variant == nil || r.Outcome == nil || r.Outcome.Trace == nil {
		return errors.New("a replay needs a Scenario, a Variant and an Outcome with a Trace")
	}
	for _, m := range r.Outcome.Trace.Marks {
		if m.Fault && (r.Variant.World == nil || m.Index < 0 || m.Index >= len(r.Variant.World.Faults)) {
			return fmt.Errorf("the replay's trace has the fault %q, which its World lacks", m.Label)
		}
	}
	return nil
}

func checkExplanation(e *result.Explanation) error {
	if e == nil {
		return errors.New("the explanation is nil")
	}
	if err := checkReplay(e.Replay); err != nil {
		return err
	}
	var links []result.Link
	if e.Story != nil {
		links = slices.Concat(e.Story.Events, e.Story.Fate)
	}
	for _, g := range e.Groups {
		if len(g.Findings) == 0 {
			return errors.New("the explanation has a group with no finding")
		}
		links = append(links, g.Chain...)
	}
	absent := func(id kube.StepID) bool { return id < 0 || int(id) >= len(e.Outcome.Trace.Steps) }
	for _, link := range links {
		if absent(link.Step) || slices.ContainsFunc(link.Skipped, absent) {
			return errors.New("the explanation names a step that its trace lacks")
		}
	}
	return nil
}

var errNoExploration = errors.New("the exploration is nil")
