package run

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/result"
)

const (
	// workSlack is the share by which work may grow.
	workSlack = 0.10
	// A time may move by timeSlack of itself, or by a second, since one more API
	// call shifts all that follows by milliseconds.
	timeSlack = 0.01
)

// Compare lists how a result departs from a baseline.
func Compare(baseline, current *result.Result) []string {
	if baseline == nil || current == nil {
		return []string{"there is nothing to compare: the baseline or the result is nil"}
	}
	var lines []string
	pair(baseline.Scenarios, current.Scenarios, scenarioName,
		func(name, problem string) { lines = append(lines, name+": "+problem) },
		func(was, now *result.ScenarioResult) {
			note := func(variant, problem string) {
				lines = append(lines, fmt.Sprintf("%s, variant %s: %s", now.Name, variant, problem))
			}
			pair(was.Variants, now.Variants, variantName, note, func(was, now *result.VariantResult) {
				for _, problem := range compareVariant(was, now) {
					note(now.Name, problem)
				}
			})
		})
	return lines
}

// pair calls both with the items that have the same name, and lone with the rest.
func pair[T any](was, now []T, name func(*T) string, lone func(name, problem string), both func(was, now *T)) {
	// Names may repeat, as when a scenario is given twice; those are paired in order.
	waiting := map[string][]*T{}
	for i := range was {
		waiting[name(&was[i])] = append(waiting[name(&was[i])], &was[i])
	}
	for i := range now {
		key := name(&now[i])
		if len(waiting[key]) == 0 {
			lone(key, "not in the baseline")
			continue
		}
		both(waiting[key][0], &now[i])
		waiting[key] = waiting[key][1:]
	}
	for i := range was {
		if slices.Contains(waiting[name(&was[i])], &was[i]) {
			lone(name(&was[i]), "in the baseline, but did not run")
		}
	}
}

// compareVariant looks at pools and seeds only if the whole is unchanged, since
// they would otherwise say the same again.
func compareVariant(was, now *result.VariantResult) []string {
	if was.Engine != now.Engine {
		return []string{fmt.Sprintf("ran on the engine %q, but the baseline on %q", cmp.Or(now.Engine, engine.Model), cmp.Or(was.Engine, engine.Model))}
	}
	if was.FirstSeed != now.FirstSeed || was.Seeds != now.Seeds {
		return []string{fmt.Sprintf("ran %s, but the baseline has %s", seedRange(now), seedRange(was))}
	}
	// Either may come from an earlier release, which had fewer metrics.
	metrics := slices.DeleteFunc(record.Metrics(), func(m record.Metric) bool {
		return !was.Measured(m) || !now.Measured(m)
	})
	var outcomes, work []string
	for _, m := range metrics {
		before, after := was.Metrics[m], now.Metrics[m]
		switch {
		case isWork(m) && after.Mean > float64(before.Mean*(1+workSlack)):
			work = append(work,
				fmt.Sprintf("%s grew by over 10%%: was %s, now %s", m, figure(before.Mean), figure(after.Mean)))
		case rangeMoved(m, before.Range, after.Range):
			outcomes = append(outcomes, rangeChange(m, before.Range, after.Range))
		}
	}
	outcomes = append(outcomes, compareInvariants(was.Invariants, now.Invariants)...)
	if len(outcomes) == 0 && len(was.Pools) > 0 {
		outcomes = comparePools(metrics, was.Pools, now.Pools)
	}
	if len(outcomes) == 0 {
		outcomes = compareRuns(metrics, was, now)
	}
	return append(outcomes, work...)
}

// compareInvariants goes by those that the baseline has, as with metrics. One that is no longer
// checked is a difference, or else a program without it would pass for free.
func compareInvariants(was, now []result.InvariantResult) (lines []string) {
	for _, before := range was {
		i := slices.IndexFunc(now, func(after result.InvariantResult) bool { return after.Name == before.Name })
		switch {
		case i < 0:
			lines = append(lines, fmt.Sprintf("invariant %s is in the baseline, but was not checked", before.Name))
		case before.Violations.Range != now[i].Violations.Range:
			change := rangeChange(record.InvariantViolations, before.Violations.Range, now[i].Violations.Range)
			lines = append(lines, fmt.Sprintf("invariant %s: %s", before.Name, change))
		}
	}
	return lines
}

func comparePools(metrics []record.Metric, was, now []result.PoolResult) (lines []string) {
	note := func(pool, problem string) { lines = append(lines, "pool "+pool+": "+problem) }
	pair(was, now, func(p *result.PoolResult) string { return p.Name }, note, func(was, now *result.PoolResult) {
		for _, m := range metrics {
			if before, known := was.Metrics[m]; known && rangeMoved(m, before, now.Metrics[m]) {
				note(now.Name, rangeChange(m, before, now.Metrics[m]))
			}
		}
	})
	return lines
}

// compareRuns tells of the first seed that changed.
func compareRuns(metrics []record.Metric, was, now *result.VariantResult) (lines []string) {
	for i := 0; i < min(len(was.Runs), len(now.Runs)) && len(lines) == 0; i++ {
		for _, m := range metrics {
			before, after := was.Runs[i].Metrics.Float(m), now.Runs[i].Metrics.Float(m)
			if moved(m, before, after) {
				lines = append(lines,
					fmt.Sprintf("seed %d: %s was %s, now %s", now.Runs[i].Seed, m, figure(before), figure(after)))
			}
		}
	}
	return lines
}

func isWork(m record.Metric) bool {
	return m == record.APIWrites || m == record.Reconciles || m == record.Events
}

// moved reports whether a metric is an outcome, and has changed.
func moved(m record.Metric, was, now float64) bool {
	if m.IsSeconds() {
		return math.Abs(now-was) > max(timeSlack*was, 1)
	}
	return was != now && !isWork(m)
}

func rangeMoved(m record.Metric, was, now result.Range) bool {
	return moved(m, was.Mean, now.Mean) || moved(m, was.Min, now.Min) || moved(m, was.Max, now.Max)
}

func rangeChange(m record.Metric, was, now result.Range) string {
	text := func(r result.Range) string {
		if r.Min == r.Mean && r.Max == r.Mean {
			return figure(r.Mean)
		}
		return fmt.Sprintf("%s (%s to %s)", figure(r.Mean), figure(r.Min), figure(r.Max))
	}
	return fmt.Sprintf("%s was %s, now %s", m, text(was), text(now))
}

func figure(x float64) string { return strconv.FormatFloat(math.Round(x*1e6)/1e6, 'f', -1, 64) }
