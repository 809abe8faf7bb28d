package outline

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/scenarios/result"
)

// A Table is a header and rows, whose first cell names them.
type Table struct {
	Header []string
	Rows   [][]Cell
	// Caption says how to read the table, and what was left out.
	Caption string
}

// A Cell is a figure and its qualification.
type Cell struct {
	Phrase
	Aside string
}

// Full returns the figure with its qualification.
func (c Cell) Full() string {
	if c.Aside == "" {
		return c.Text
	}
	return c.Text + " " + c.Aside
}

// Stacked returns a narrower table, in which asides have a row of their own under their figures.
func (t Table) Stacked() Table {
	var rows [][]Cell
	for _, row := range t.Rows {
		figures, asides := make([]Cell, len(row)), make([]Cell, len(row))
		for i, cell := range row {
			figures[i].Phrase, asides[i] = cell.Phrase, quiet(cell.Aside)
		}
		rows = append(rows, figures)
		if slices.ContainsFunc(asides, func(c Cell) bool { return c.Text != "" }) {
			rows = append(rows, asides)
		}
	}
	t.Rows = rows
	return t
}

func plain(text string) Cell { return Cell{Phrase: Phrase{Text: text}} }
func quiet(text string) Cell { return Cell{Phrase: Phrase{text, Quiet}} }

func value(m record.Metric, x float64) string {
	if m.IsSeconds() {
		return human.Seconds(x)
	}
	return human.Number(x)
}

func signed(m record.Metric, x float64) string {
	if x > 0 {
		return "+" + value(m, x)
	}
	return value(m, x)
}

// MostSideBySide is the most variants that [Comparison] gives a column each.
const MostSideBySide = 8

// Occurs reports whether a metric is ever above zero.
func Occurs(s *result.ScenarioResult, m record.Metric) bool {
	return slices.ContainsFunc(s.Variants, func(v result.VariantResult) bool { return v.Metrics[m].Max > 0 })
}

// Known reports whether a variant has a figure for a metric. A result of an earlier release lacks the newer
// ones. Those of the first release are always measured, so one that Go code leaves out is zero.
func Known(v *result.VariantResult, m record.Metric) bool {
	return v.Seeds > 0 && m <= record.Events || v.Measured(m)
}

// unmeasured reports whether seeds ran without measuring a metric.
func unmeasured(s *result.ScenarioResult, m record.Metric) bool {
	return slices.ContainsFunc(s.Variants, func(v result.VariantResult) bool { return v.Seeds > 0 && !Known(&v, m) })
}

// isHarm tells the metrics that have findings, and the sum of the violations, from the costs.
func isHarm(m record.Metric) bool { return m.HasFindings() || m == record.Violations }

// setbacks are the costs of campaigns and workloads that a reader must hear of whenever they occur.
var setbacks = []record.Metric{record.FailedPools, record.UnstartedPools, record.WorkloadOutageSeconds}

// isLesserHarm reports whether a metric is bad news though no violation.
func isLesserHarm(m record.Metric) bool {
	return m.HasFindings() && !m.IsViolation() || slices.Contains(setbacks, m)
}

// differs reports whether the variants' means lie more than a fiftieth apart, and times more than a second.
func differs(s *result.ScenarioResult, m record.Metric) bool {
	first := s.Variants[0].Metrics[m].Mean
	return slices.ContainsFunc(s.Variants, func(v result.VariantResult) bool {
		apart := math.Abs(v.Metrics[m].Mean - first)
		return apart > first/50 && (apart > 1 || !m.IsSeconds())
	})
}

func sameMeans(s *result.ScenarioResult, a, b record.Metric) bool {
	return !slices.ContainsFunc(s.Variants, func(v result.VariantResult) bool { return v.Metrics[a].Mean != v.Metrics[b].Mean })
}

// missed reports whether an expectation on a metric failed.
func missed(s *result.ScenarioResult, m record.Metric) bool {
	return slices.ContainsFunc(s.Variants, func(v result.VariantResult) bool {
		return slices.ContainsFunc(v.Expectations, func(e result.ExpectationResult) bool { return !e.Passed && e.Metric == m })
	})
}

// addsNothing reports whether a metric would only repeat what another row says.
func addsNothing(s *result.ScenarioResult, m record.Metric) bool {
	switch m {
	case record.PeakClusterUnavailable:
		return sameMeans(s, m, record.PeakUnavailable)
	case record.FinishSeconds:
		unfinished := slices.ContainsFunc(s.Variants, func(v result.VariantResult) bool { return !Finishes(s, &v) })
		return !spreadOut(s) && !unfinished
	case record.PeakRollingPools:
		several := slices.ContainsFunc(s.Variants, func(v result.VariantResult) bool { return v.Metrics[m].Max > 1 })
		return !several || !spreadOut(s)
	}
	return false
}

// spreadOut reports whether the whole took notably longer than its longest rollout, as it does in a campaign.
func spreadOut(s *result.ScenarioResult) bool {
	const slack = 60 // seconds, for controllers to notice a change
	return slices.ContainsFunc(s.Variants, func(v result.VariantResult) bool {
		return v.Metrics[record.FinishSeconds].Mean > 1.1*v.Metrics[record.RolloutSeconds].Mean+slack
	})
}

// choose returns the metrics that get a row, and how many are left out as zero or as lesser. A
// brief table has the harms and the main costs, and fills up with costs in which variants differ.
func choose(s *result.ScenarioResult, brief bool) (shown []record.Metric, zero, lesser int) {
	const briefRows = 11
	main := []record.Metric{record.Rollouts, record.NodesDisrupted, record.RolloutSeconds, record.PeakUnavailable, record.PeakSurge}
	main = append(main, record.PeakClusterUnavailable, record.FinishSeconds, record.PeakWorkloadUnavailable)
	main = append(main, setbacks...)
	var optional []record.Metric
	for _, m := range record.Metrics() {
		switch {
		case m == record.Reconciles || m == record.Events:
		case unmeasured(s, m): // nothing is known of it, not even that it is zero
		case m == record.InvariantViolations && !Occurs(s, m): // most programs have no invariant to speak of
		case m != record.Violations && !Occurs(s, m):
			zero++
		case missed(s, m):
			shown = append(shown, m)
		case brief && addsNothing(s, m):
			lesser++
		case !brief || isHarm(m) || m == record.PeakUpgradeLabels || slices.Contains(main, m):
			shown = append(shown, m)
		default:
			optional = append(optional, m)
		}
	}
	for _, m := range optional {
		if len(shown) < briefRows && (len(s.Variants) == 1 || differs(s, m)) {
			shown = append(shown, m)
		} else {
			lesser++
		}
	}
	slices.Sort(shown)
	// A harm that a later release added still belongs with its like: above the sum, or above the costs.
	rank := func(m record.Metric) int { return slices.Index([]bool{m.IsViolation(), isHarm(m), true}, true) }
	slices.SortStableFunc(shown, func(a, b record.Metric) int { return rank(a) - rank(b) })
	return shown, zero, lesser
}

// Comparison sets the variants side by side, violations first. It leaves out the rows that are
// all zero and, if brief, the lesser costs.
func Comparison(s *result.ScenarioResult, brief bool) Table {
	t := Table{Header: []string{"mean per run"}}
	for _, v := range s.Variants {
		t.Header = append(t.Header, v.Name)
	}
	if onEngine(s) {
		cells := []Cell{quiet("engine")}
		for _, v := range s.Variants {
			cells = append(cells, quiet(cmp.Or(v.Engine, engine.Model)))
		}
		t.Rows = append(t.Rows, cells)
	}
	row := func(label Cell, m record.Metric, rule string, cell func(record.Metric, result.Summary) Cell) {
		cells := []Cell{label}
		for _, v := range s.Variants {
			if !Known(&v, m) {
				cells = append(cells, quiet("-"))
			} else if m == record.FinishSeconds && !Finishes(s, &v) {
				cells = append(cells, never(&v))
			} else {
				cells = append(cells, cell(m, SummaryOf(&v, rule)))
			}
		}
		t.Rows = append(t.Rows, cells)
	}
	shown, zero, lesser := choose(s, brief)
	for _, m := range shown {
		for _, rule := range rowsOf(s, m) {
			row(plain(rule), m, rule, mean)
		}
		if m == record.RolloutSeconds && s.Variants[0].Seeds > 1 {
			row(quiet("  p95"), m, m.String(), p95)
		}
		if (m == record.Violations || m == record.RolloutSeconds) && len(s.Variants) > 1 && Occurs(s, m) {
			row(quiet("  against the first"), m, m.String(), difference)
		}
	}
	t.Caption = notShown(zero, lesser)
	return t
}

func onEngine(s *result.ScenarioResult) bool {
	return slices.ContainsFunc(s.Variants, func(v result.VariantResult) bool { return v.Engine != "" })
}

func notShown(zero, lesser int) string {
	text := fmt.Sprintf("Not shown: %d metrics that are always zero", zero)
	if lesser > 0 {
		text += ", and " + human.Plural(lesser, "minor one")
	}
	return text + "."
}

// Key explains the table's asides, or is empty if it has none.
func (t Table) Key() string {
	var parts []string
	for _, key := range [][2]string{{"(", "(%) is the share of seeds affected"}, {"±", "± is a paired 95% interval"}} {
		if slices.ContainsFunc(slices.Concat(t.Rows...), func(c Cell) bool { return strings.HasPrefix(c.Aside, key[0]) }) {
			parts = append(parts, key[1])
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return strings.Join(parts, "; ") + "."
}

func mean(m record.Metric, sum result.Summary) Cell {
	cell := plain(value(m, sum.Mean))
	if (isHarm(m) || slices.Contains(setbacks, m)) && sum.Max > 0 {
		cell.Tone = Bad
		if !m.IsViolation() && m != record.Violations {
			cell.Tone = Wary
		}
		if sum.Affected.Share < 1 {
			cell.Aside = "(" + human.Percent(sum.Affected.Share) + ")"
		}
	}
	return cell
}

// never stands in for the finish time of a variant that does not finish, which is only the length of the run.
func never(v *result.VariantResult) Cell {
	var share float64
	for _, m := range []record.Metric{record.UnstartedPools, record.Blocked, record.Stuck, record.MissedRollouts} {
		share = max(share, v.Metrics[m].Affected.Share)
	}
	cell := Cell{Phrase: Phrase{"never", Wary}}
	if share > 0 && share < 1 {
		cell.Aside = "(" + human.Percent(share) + ")"
	}
	return cell
}

func p95(m record.Metric, sum result.Summary) Cell { return quiet(value(m, sum.P95)) }

func difference(m record.Metric, sum result.Summary) Cell {
	d := sum.Difference
	if d == nil {
		return quiet("")
	}
	cell := quiet(signed(m, d.Mean))
	if d.Interval != nil && d.Interval.High > d.Interval.Low {
		cell.Aside = "±" + value(m, max(d.Interval.High-d.Mean, d.Mean-d.Interval.Low))
	}
	return cell
}

// ByVariant gives each variant a row, for when there are too many to stand side by side.
func ByVariant(s *result.ScenarioResult) Table {
	t := Table{Header: []string{"mean per run", "violations", "rollout", "nodes", "surge", "expect"}}
	for _, v := range s.Variants {
		row := []Cell{plain(v.Name)}
		for _, m := range []record.Metric{record.Violations, record.RolloutSeconds, record.NodesDisrupted, record.PeakSurge} {
			if !Known(&v, m) {
				row = append(row, quiet("-"))
			} else {
				row = append(row, mean(m, v.Metrics[m]))
			}
		}
		t.Rows = append(t.Rows, append(row, Cell{Phrase: Status(&v)}))
	}
	t.Caption = "The columns are rollout_seconds, nodes_disrupted and peak_surge."
	return t
}

// Statistics gives every figure of each metric that occurs, in a row for each variant.
func Statistics(s *result.ScenarioResult) Table {
	t := Table{
		Header:  []string{"metric", "variant", "mean", "p50", "p95", "range", "seeds affected", "against the first"},
		Caption: "Brackets hold 95% intervals. Differences are paired by seed.",
	}
	for _, m := range record.Metrics() {
		if m != record.Violations && !Occurs(s, m) {
			continue
		}
		for _, rule := range rowsOf(s, m) {
			t.Rows = append(t.Rows, statisticsRows(s, m, rule)...)
		}
	}
	return t
}

func statisticsRows(s *result.ScenarioResult, m record.Metric, rule string) (rows [][]Cell) {
	label := rule
	for _, v := range s.Variants {
		if !Known(&v, m) {
			continue
		}
		sum := SummaryOf(&v, rule)
		format := func(x float64) string { return value(m, x) }
		against := plain("")
		if d := sum.Difference; d != nil {
			against = estimate(d.Mean, d.Interval, func(x float64) string { return signed(m, x) })
		}
		rows = append(rows, []Cell{
			plain(label), plain(v.Name), estimate(sum.Mean, sum.Interval, format),
			plain(format(sum.P50)), plain(format(sum.P95)),
			plain(format(sum.Min) + " to " + format(sum.Max)),
			estimate(sum.Affected.Share, &sum.Affected.Interval, human.Percent), against,
		})
		label = ""
	}
	return rows
}

func estimate(x float64, interval *result.Interval, format func(float64) string) Cell {
	cell := plain(format(x))
	if interval != nil && interval.High > interval.Low {
		cell.Aside = "[" + format(interval.Low) + ", " + format(interval.High) + "]"
	}
	return cell
}
