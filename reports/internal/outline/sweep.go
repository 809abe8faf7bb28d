package outline

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/scenarios/result"
)

// A Sweep is what a report says of a scenario whose variants are the points of a sweep.
type Sweep struct {
	// Answer names the best point, and Remarks qualify it. Both are empty unless a metric was minimized.
	Answer  Phrase
	Remarks []string
	// Table has a row for each point. Its first Labels columns hold words, and so does its last.
	Table  Table
	Labels int
	// Best is the best point's row, or -1.
	Best int
}

// IsSweep reports whether every variant sets the same swept keys. Only Go code can make some do and others not.
func IsSweep(s *result.ScenarioResult) bool {
	return len(s.Variants) > 0 && !comparesEngines(s) && !slices.ContainsFunc(s.Variants, func(v result.VariantResult) bool {
		return len(v.Sweep) == 0 || len(v.Sweep) != len(s.Variants[0].Sweep)
	})
}

// comparesEngines is true of a sweep of the engine alone. Its reader wants every metric side by side, as for variants.
func comparesEngines(s *result.ScenarioResult) bool {
	swept := s.Variants[0].Sweep
	return s.Ranking == nil && len(swept) == 1 && swept[0].Key == "engine"
}

// SweepOf words one scenario of a result. It returns nil unless that is a sweep.
func SweepOf(r *result.Result, s *result.ScenarioResult) *Sweep {
	if !IsSweep(s) {
		return nil
	}
	sweep := &Sweep{Answer: Answer(s), Remarks: rankingRemarks(s, r.Plan), Best: Best(s)}
	t, bases := &sweep.Table, len(Bases(s))
	t.Header = []string{"#"}
	if bases > 1 {
		t.Header = append(t.Header, "variant")
	}
	for _, point := range s.Variants[0].Sweep {
		t.Header = append(t.Header, point.Key)
	}
	sweep.Labels = len(t.Header)
	if r.Plan != nil {
		t.Header = append(t.Header, "pools rolled")
	}
	columns := sweepColumns(s)
	for _, c := range columns {
		t.Header = append(t.Header, c.heading())
	}
	t.Header = append(t.Header, "result")
	t.Caption = sweepCaption(columns)
	if s.Variants[0].Seeds > 0 && !Occurs(s, record.Violations) {
		t.Caption = "No point has a violation. " + t.Caption
	}

	for i := range s.Variants {
		v := &s.Variants[i]
		row := []Cell{quiet(strconv.Itoa(i + 1))}
		if bases > 1 {
			row = append(row, plain(v.Base))
		}
		for _, point := range v.Sweep {
			row = append(row, plain(point.Value))
		}
		if r.Plan != nil {
			row = append(row, poolsRolled(r.Plan, v))
		}
		for _, c := range columns {
			row = append(row, c.cell(s, v))
		}
		t.Rows = append(t.Rows, append(row, Cell{Phrase: standing(s, v)}))
	}
	return sweep
}

// Bases returns the first point of each variant that the scenario's file has.
func Bases(s *result.ScenarioResult) (firsts []*result.VariantResult) {
	seen := map[string]bool{}
	for i := range s.Variants {
		if v := &s.Variants[i]; !seen[v.Base] {
			seen[v.Base] = true
			firsts = append(firsts, v)
		}
	}
	return firsts
}

// FinishMetric is finish_seconds, or the nearest that a result of the first release has.
func FinishMetric(s *result.ScenarioResult) record.Metric {
	if unmeasured(s, record.FinishSeconds) {
		return record.RolloutSeconds
	}
	return record.FinishSeconds
}

// A sweepColumn shows a metric's mean or, since a limit must hold in every seed, its peak.
type sweepColumn struct {
	metric record.Metric
	peak   bool
}

// shortHeadings holds a word for each metric that every sweep may show, and what the word means.
var shortHeadings = map[record.Metric]struct{ word, meaning string }{
	record.FinishSeconds:     {"finish", "time from the first change until the last pool is done"},
	record.PeakExtraMachines: {"spare", "most machines above replicas at once, fleet-wide"},
	record.PeakUnavailable:   {"down", "most nodes unavailable at once in one pool"},
}

func (c sweepColumn) heading() string { return cmp.Or(shortHeadings[c.metric].word, c.metric.String()) }

func (c sweepColumn) cell(s *result.ScenarioResult, v *result.VariantResult) Cell {
	switch {
	case !Known(v, c.metric):
		return quiet("-")
	case c.metric == FinishMetric(s) && !Finishes(s, v):
		return never(v)
	case c.peak:
		return plain(value(c.metric, v.Metrics[c.metric].Max))
	}
	cell := mean(c.metric, v.Metrics[c.metric])
	cell.Text = pointMean(c.metric, v)
	return cell
}

// pointMean keeps the minutes of a time, since points that wait for the same window finish within one hour.
func pointMean(m record.Metric, v *result.VariantResult) string {
	if m.IsSeconds() {
		return human.Elapsed(v.Metrics[m].Mean)
	}
	return value(m, v.Metrics[m].Mean)
}

// sweepColumns chooses time and spare machines, what was minimized, and whichever harm or limit sets points apart.
func sweepColumns(s *result.ScenarioResult) (columns []sweepColumn) {
	metrics := []record.Metric{FinishMetric(s), record.PeakExtraMachines}
	add := func(m record.Metric, wanted bool) {
		if wanted && !slices.Contains(metrics, m) {
			metrics = append(metrics, m)
		}
	}
	add(record.PeakUnavailable, Occurs(s, record.PeakUnavailable))
	if s.Ranking != nil {
		add(s.Ranking.Metric, true)
	}
	for _, v := range s.Variants {
		for _, e := range v.Expectations {
			add(e.Metric, !e.Passed && e.Pools == "" && !e.Metric.IsViolation())
		}
	}
	for _, m := range record.Metrics() {
		add(m, (m == record.Violations || isLesserHarm(m)) && Occurs(s, m))
	}
	for _, m := range metrics {
		minimized := s.Ranking != nil && s.Ranking.Metric == m
		columns = append(columns, sweepColumn{m, slices.Contains(peaks, m) && !minimized})
	}
	return columns
}

var peaks = []record.Metric{
	record.PeakUnavailable, record.PeakSurge, record.PeakExtraMachines, record.PeakUpgradeLabels,
	record.PeakClusterUnavailable, record.PeakRollingPools, record.PeakWorkloadUnavailable,
}

func sweepCaption(columns []sweepColumn) string {
	var sentences, worst []string
	for _, c := range columns {
		if short, ok := shortHeadings[c.metric]; ok {
			sentences = append(sentences, fmt.Sprintf("%q is the %s (%s).", short.word, short.meaning, c.metric))
		}
		if c.peak {
			worst = append(worst, c.heading())
		}
	}
	figures := "Figures are means over the seeds."
	if len(worst) > 0 {
		figures = "Figures are means over the seeds, but the worst seed's for " + human.List(worst, len(worst)) + "."
	}
	return strings.Join(append([]string{figures}, sentences...), " ")
}

func poolsRolled(plan *result.Plan, v *result.VariantResult) Cell {
	i := slices.IndexFunc(plan.Variants, func(p result.VariantPlan) bool { return p.Name == v.Name })
	if i < 0 {
		return quiet("-")
	}
	count := map[result.Rolls]int{}
	for _, pool := range plan.Variants[i].Pools {
		count[pool.Rolls]++
	}
	cell := plain(human.Count(count[result.RollsYes]))
	if unknown := count[result.RollsUnknown]; unknown > 0 {
		cell.Tone, cell.Aside = Wary, "+"+human.Count(unknown)+" unknown"
	}
	return cell
}

// standing says how a point fared.
func standing(s *result.ScenarioResult, v *result.VariantResult) Phrase {
	ranking := cmp.Or(s.Ranking, &result.Ranking{})
	tone := Wary
	if s.Ranking == nil && !v.Passed {
		tone = Bad // it fails the whole run
	}
	var faults []string
	switch Shortfall(s, v) {
	case result.Halted:
		faults = append(faults, "halted")
	case result.Unfinished:
		faults = append(faults, "does not finish")
	}
	if missed := missedRules(v); len(missed) > 0 {
		faults = append(faults, "misses "+human.List(missed, 2))
	}
	switch {
	case tone == Bad:
		return Phrase{"FAILED: " + strings.Join(faults, "; "), tone}
	case len(faults) > 0:
		return Phrase{strings.Join(faults, "; "), tone}
	case v.Name == ranking.Best:
		return Phrase{"best", Good}
	case slices.Contains(ranking.Tied, v.Name):
		return Phrase{"ties with the best", Good}
	case slices.Contains(ranking.WithinNoise, v.Name):
		return Phrase{"within noise of the best", Good}
	case s.Ranking != nil && v.Seeds == v.PlannedSeeds:
		return Phrase{"qualifies", Quiet}
	}
	return Status(v)
}

func missedRules(v *result.VariantResult) (rules []string) {
	for _, e := range v.Expectations {
		if !e.Passed && !slices.Contains(rules, e.Rule()) {
			rules = append(rules, e.Rule())
		}
	}
	return rules
}

// HasFront reports whether a sweep has a point to plot by its finish time: one that took some time, and finished.
func HasFront(s *result.ScenarioResult) bool {
	finish := FinishMetric(s)
	return IsSweep(s) && slices.ContainsFunc(s.Variants, func(v result.VariantResult) bool {
		return v.Metrics[finish].Mean > 0 && Finishes(s, &v)
	})
}
