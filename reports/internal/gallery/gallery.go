// Package gallery chooses the plots of a scenario, and gives them their data and their words.
package gallery

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/reports/internal/chart"
	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/reports/internal/outline"
	"github.com/rollsim/rollsim/reports/internal/safe"
	"github.com/rollsim/rollsim/scenarios/result"
)

// A Plot is a figure, and a file name without an extension that is unique in its scenario.
type Plot struct {
	Name   string
	Figure *chart.Figure
}

// nothingToDraw stands in for a plot that would be all zeros. It still has a file, so that a script or link that names the plot works for any outcome.
func (g gallery) nothingToDraw(name, subject, why string) Plot {
	return Plot{name, chart.Blank(g.title(subject), why+" in "+g.seeds+", so there is nothing to draw.")}
}

// More variants or curves than this would not be legible.
const (
	mostRows   = 24
	mostCurves = 12
)

type gallery struct {
	s     *result.ScenarioResult
	ran   []*result.VariantResult // those with a seed
	seeds string
}

// Plots returns a scenario's plots. The replays may be those of other scenarios too.
func Plots(s *result.ScenarioResult, replays []result.Replay, partial bool) []Plot {
	g := gallery{s: s, seeds: outline.Seeds(s)}
	if partial {
		g.seeds += " (a partial result)"
	}
	for i := range s.Variants {
		if s.Variants[i].Seeds > 0 {
			g.ran = append(g.ran, &s.Variants[i])
		}
	}
	if len(g.ran) == 0 {
		return nil
	}
	var plots []Plot
	if outline.HasFront(s) {
		plots = append(plots, g.front())
	}
	plots = append(plots, g.violations(), g.rolloutTime(), g.harmAndCost())
	for i := range g.ran[0].Sweep {
		plots = append(plots, g.sweep(i))
	}
	return append(plots, g.replays(replays)...)
}

// Variant returns how a variant is drawn. All points of a sweep have their base's colour.
func Variant(s *result.ScenarioResult, name, base string) chart.Variant {
	var bases []string
	for i := range s.Variants {
		if b := s.Variants[i].Base; b == base {
			break
		} else if !slices.Contains(bases, b) {
			bases = append(bases, b)
		}
	}
	return chart.Variant{Name: name, Colour: len(bases)}
}

func (g gallery) title(subject string) string { return g.s.Name + ": " + subject }

// rows returns the variants that get a row, and a remark if that is not all of them.
func (g gallery) rows() (shown []*result.VariantResult, variants []chart.Variant, remark string) {
	shown = g.ran[:min(len(g.ran), mostRows)]
	for _, v := range shown {
		variants = append(variants, Variant(g.s, g.rowName(v), v.Base))
	}
	if len(shown) < len(g.ran) {
		remark = fmt.Sprintf(" These are the first %d of %s.", len(shown), human.Plural(len(g.ran), "variant"))
	}
	return shown, variants, remark
}

// rowName gives a point of a sweep its number in the table and its values, since its keys would crowd those out.
func (g gallery) rowName(v *result.VariantResult) string {
	if !outline.IsSweep(g.s) {
		return v.Name
	}
	var words []string
	if len(outline.Bases(g.s)) > 1 {
		words = append(words, v.Base)
	}
	for _, point := range v.Sweep {
		words = append(words, point.Value)
	}
	row := slices.IndexFunc(g.s.Variants, func(other result.VariantResult) bool { return other.Name == v.Name })
	return fmt.Sprintf("#%d (%s)", row+1, strings.Join(words, ", "))
}

// measure takes a metric from each variant, of which some may be nil.
func measure(name string, m record.Metric, variants []*result.VariantResult) chart.Measure {
	r := chart.Measure{Name: name}
	if m.IsSeconds() {
		r.Unit = chart.Seconds
	}
	for _, v := range variants {
		e := chart.Estimate{Mean: math.NaN()}
		if v != nil {
			sum := v.Metrics[m]
			if m == record.InvariantViolations {
				sum = outline.SummaryOf(v, name)
			}
			e = chart.Estimate{Mean: sum.Mean, Low: sum.Mean, High: sum.Mean}
			if sum.Interval != nil {
				e.Low, e.High = sum.Interval.Low, sum.Interval.High
			}
		}
		r.Values = append(r.Values, e)
	}
	return r
}

func (g gallery) violations() Plot {
	shown, variants, remark := g.rows()
	var measures []chart.Measure
	for _, rule := range outline.Broken(g.s.Variants...) {
		m, builtIn := record.ParseMetric(rule)
		if !builtIn {
			m = record.InvariantViolations
		}
		measures = append(measures, measure(rule, m, shown))
	}
	caption := "Means over " + g.seeds + ", with 95% intervals where seeds differ. Every other kind of violation is zero."
	if len(measures) == 0 {
		return g.nothingToDraw("violations", "violations by variant", "No violation")
	}
	return Plot{"violations", chart.Bars(g.title("violations by variant"), caption+remark, variants, measures)}
}

func (g gallery) rolloutTime() Plot {
	if !outline.Occurs(g.s, record.RolloutSeconds) {
		return g.nothingToDraw("rollout-time", "rollout time", "No rollout")
	}
	shown, variants, remark := g.rows()
	samples := make([]chart.Samples, len(shown))
	for i, v := range shown {
		sum := v.Metrics[record.RolloutSeconds]
		samples[i].P50, samples[i].P95 = sum.P50, sum.P95
		for j := range v.Runs {
			samples[i].Values = append(samples[i].Values, v.Runs[j].Metrics.Float(record.RolloutSeconds))
		}
	}
	caption := "A histogram of " + g.seeds + ", over a box from the first to the third quartile, the median and the range. Zero means no rollout."
	return Plot{"rollout-time", chart.Spread(g.title("rollout time"), caption+remark, "the longest rollout of a run", variants, samples)}
}

func (g gallery) harmAndCost() Plot {
	if !outline.Occurs(g.s, record.Violations) {
		return g.nothingToDraw("harm-cost", "harm against cost", "No violation")
	}
	var shown []*result.VariantResult
	var variants []chart.Variant
	for _, v := range g.ran[:min(len(g.ran), 10*mostRows)] {
		if variant := Variant(g.s, v.Base, v.Base); variant.Colour < mostRows {
			shown, variants = append(shown, v), append(variants, variant)
		}
	}
	caption := "Means over " + g.seeds + ", with 95% intervals. Lower left is better; symbols that coincide are nested."
	if len(shown) < len(g.ran) {
		caption += fmt.Sprintf(" These are %d of %s.", len(shown), human.Plural(len(g.ran), "variant"))
	}
	costs := []chart.Measure{
		measure("rollout time", record.RolloutSeconds, shown),
		measure("nodes disrupted", record.NodesDisrupted, shown),
		measure("API writes", record.APIWrites, shown),
	}
	costs = slices.DeleteFunc(costs, func(cost chart.Measure) bool { return cost.Name != "API writes" && cost.IsZero() })
	harm := measure("violations per run", record.Violations, shown)
	return Plot{"harm-cost", chart.Scatter(g.title("harm against cost"), caption, variants, harm, costs)}
}

// sweep draws a curve along one key for each variant and each setting of the other keys.
func (g gallery) sweep(axis int) Plot {
	key := g.ran[0].Sweep[axis].Key
	finish := outline.FinishMetric(g.s)
	drawn := slices.DeleteFunc([]record.Metric{record.Violations, finish, record.PeakExtraMachines}, func(m record.Metric) bool {
		return !outline.Occurs(g.s, m) || m == finish && !outline.HasFront(g.s)
	})
	if len(drawn) == 0 {
		return g.nothingToDraw(numbered("sweep", axis, key), "sweep of "+key, "No violation, finished rollout or spare machine")
	}
	var values, names []string
	points := map[string]map[string]*result.VariantResult{}
	var curves []chart.Curve
	dashes := map[string]int{}
	for _, v := range g.ran {
		if axis >= len(v.Sweep) { // only Go code can leave a variant out of a sweep
			continue
		}
		name := v.Base
		for i, point := range v.Sweep {
			if i != axis {
				name += " " + point.Key + "=" + point.Value
			}
		}
		if points[name] == nil {
			names, points[name] = append(names, name), map[string]*result.VariantResult{}
			curves = append(curves, chart.Curve{Variant: Variant(g.s, name, v.Base), Dash: dashes[v.Base]})
			dashes[v.Base]++
		}
		value := v.Sweep[axis].Value
		points[name][value] = v
		if !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	caption := "Means over " + g.seeds + ", with 95% intervals. Values are evenly spaced, in the order given."
	if len(curves) > mostCurves {
		// Every variant keeps its first curves.
		each := max(1, mostCurves/len(dashes))
		curves = slices.DeleteFunc(curves, func(c chart.Curve) bool { return c.Dash >= each || c.Colour >= mostCurves })
		caption += fmt.Sprintf(" These are %d of %s.", len(curves), human.Plural(len(names), "curve"))
	}
	for i, curve := range curves {
		along := make([]*result.VariantResult, len(values))
		for j, value := range values {
			along[j] = points[curve.Name][value]
		}
		for _, m := range drawn {
			curves[i].Measures = append(curves[i].Measures, g.measureAlong(m, along))
		}
	}
	return Plot{numbered("sweep", axis, key), chart.Sweep(g.title("sweep of "+key), caption, key, values, curves)}
}

// measureAlong gives no finish time to a point that does not finish.
func (g gallery) measureAlong(m record.Metric, points []*result.VariantResult) chart.Measure {
	along := measure(m.String(), m, points)
	for i, v := range points {
		if v != nil && m == outline.FinishMetric(g.s) && !outline.Finishes(g.s, v) {
			along.Values[i].Mean = math.NaN()
		}
	}
	return along
}

// numbered returns a file name that is unique by its number, whatever the slug.
func numbered(kind string, index int, name string) string {
	return strings.TrimSuffix(fmt.Sprintf("%s-%d-%s", kind, index+1, safe.Slug(name)), "-")
}
