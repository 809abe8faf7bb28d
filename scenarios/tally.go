package scenarios

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/internal/stats"
)

// keptFindings is how many findings of each metric a variant keeps beside its runs.
const keptFindings = 3

const metricCount = len(record.Values{})

// A tally sums up one scenario's runs as they arrive, in order of seed. It needs
// only a description, so merging shards tallies the same way as running does.
type tally struct {
	described ScenarioResult
	variants  []variantTally
	sharded   bool
	seeds     int
}

type variantTally struct {
	result   VariantResult
	keepRuns bool
	metrics  [metricCount]metricTally
	pools    []poolTally
	checks   []check
	extra    map[string]*stats.Range // by instance type
	blocked  map[string]string       // the first reason, by pool
	extras   []runExtras
}

type metricTally struct {
	values, differences stats.Moments
	histogram           stats.Histogram
	findings            int
}

type poolTally struct {
	metrics [metricCount]stats.Range
	rollout stats.Histogram
	causes  []string
}

func newTally(described ScenarioResult, keepRuns, sharded bool) *tally {
	t := &tally{described: described, sharded: sharded, variants: make([]variantTally, len(described.Variants))}
	for i := range t.variants {
		v := &t.variants[i]
		v.result, v.keepRuns = blank(&described.Variants[i]), keepRuns || sharded
		v.pools = make([]poolTally, len(v.result.Pools))
		v.extra, v.blocked = map[string]*stats.Range{}, map[string]string{}
		for _, e := range v.result.Expectations {
			v.checks = append(v.checks, newCheck(e, v.result.Pools))
		}
	}
	return t
}

// blank returns a copy of a variant's result without anything that its runs put there.
func blank(v *VariantResult) VariantResult {
	b := *v
	b.Passed, b.Seeds, b.Metrics, b.Extra, b.Findings = false, 0, map[record.Metric]Summary{}, nil, nil
	b.Expectations, b.Faults, b.Pools, b.Runs = []ExpectationResult{}, nil, []PoolResult{}, []RunResult{}
	for _, e := range v.Expectations {
		e.Passed, e.Met, e.Miss = false, 0, nil
		b.Expectations = append(b.Expectations, e)
	}
	for _, f := range v.Faults {
		b.Faults = append(b.Faults, FaultResult{Name: f.Name})
	}
	for _, p := range v.Pools {
		b.Pools = append(b.Pools, PoolResult{Name: p.Name, Replicas: p.Replicas})
	}
	return b
}

// add takes one seed's outcomes, by variant. A variant with fewer seeds has nil.
func (t *tally) add(seed uint64, row []*record.Outcome) {
	t.seeds++
	for i, outcome := range row {
		if outcome == nil {
			continue
		}
		v := &t.variants[i]
		v.add(seed, outcome)
		if i > 0 && row[0] != nil {
			for m, value := range &outcome.Metrics {
				v.metrics[m].differences.Add(value - row[0].Metrics[m])
			}
		}
		if t.sharded {
			v.extras = append(v.extras, extrasOf(outcome))
		}
	}
}

func (v *variantTally) add(seed uint64, o *record.Outcome) {
	v.result.Seeds++
	for m, value := range &o.Metrics {
		v.metrics[m].values.Add(value)
		v.metrics[m].histogram.Add(value)
	}
	for i := range o.Pools {
		v.pools[i].add(&o.Pools[i])
	}
	for i := range v.checks {
		v.checks[i].add(seed, o)
	}
	for i, strikes := range o.Strikes {
		v.result.Faults[i].Seeds += min(strikes, 1)
	}
	for _, extra := range o.Extra {
		if v.extra[extra.InstanceType] == nil {
			v.extra[extra.InstanceType] = &stats.Range{}
		}
		v.extra[extra.InstanceType].Add(int64(extra.Machines))
	}
	v.addFindings(seed, o.Findings)
	if v.keepRuns {
		run := RunResult{seed, fmt.Sprintf("%016x", o.Digest), o.Metrics, make([]Finding, len(o.Findings))}
		for i := range o.Findings {
			run.Findings[i] = findingOf(seed, &o.Findings[i])
		}
		v.result.Runs = append(v.result.Runs, run)
	}
}

func (v *variantTally) addFindings(seed uint64, findings []record.Finding) {
	for i := range findings {
		f := &findings[i]
		if kept := &v.metrics[f.Metric].findings; *kept < keptFindings {
			*kept++
			v.result.Findings = append(v.result.Findings, findingOf(seed, f))
		}
		if f.Metric == record.Blocked || f.Metric == record.Stuck {
			v.blocked[f.Pool] = cmp.Or(v.blocked[f.Pool], f.Message)
		}
	}
}

func findingOf(seed uint64, f *record.Finding) Finding {
	return Finding{seed, f.Metric, seconds(f.At), f.Pool, f.Object, f.Message}
}

// seconds keeps milliseconds, as the metrics do.
func seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

func (p *poolTally) add(pool *record.Pool) {
	for m, value := range &pool.Metrics {
		p.metrics[m].Add(value)
	}
	p.rollout.Add(pool.Metrics[record.RolloutSeconds])
	p.causes = union(p.causes, pool.Causes...)
}

// appendTo ends the tally, and adds its scenario to a result.
func (t *tally) appendTo(result *Result) {
	s := t.described
	s.Variants = make([]VariantResult, len(t.variants))
	extras := scenarioExtras{File: s.File}
	for i := range t.variants {
		s.Variants[i] = t.variants[i].finish()
		extras.Runs = append(extras.Runs, t.variants[i].extras)
	}
	if t.sharded {
		result.extras = append(result.extras, extras)
	} else {
		s.Warnings = idleFaults(s.Variants)
	}
	result.Scenarios = append(result.Scenarios, s)
}

func (v *variantTally) finish() VariantResult {
	r := v.result
	r.Passed = true
	for i := range v.checks {
		r.Expectations[i] = v.checks[i].finish(r.Seeds, r.PlannedSeeds)
		r.Passed = r.Passed && r.Expectations[i].Passed
	}
	for i := range v.pools {
		v.pools[i].finish(&r.Pools[i])
		r.Pools[i].Blocked = v.blocked[r.Pools[i].Name]
	}
	if r.Seeds == 0 {
		return r
	}
	for _, m := range record.Metrics() {
		r.Metrics[m] = v.metrics[m].summary(unitOf(m))
	}
	for _, instanceType := range slices.Sorted(maps.Keys(v.extra)) {
		machines := v.extra[instanceType]
		for machines.N < r.Seeds { // a run need not list a type of which it had none
			machines.Add(0)
		}
		r.Extra = append(r.Extra, ExtraMachines{instanceType, rangeOf(machines, 1)})
	}
	return r
}

func (p *poolTally) finish(r *PoolResult) {
	r.Metrics = make(map[record.Metric]Range, metricCount)
	for m := range record.Metric(metricCount) {
		if p.metrics[m].N > 0 {
			r.Metrics[m] = rangeOf(&p.metrics[m], unitOf(m))
		}
	}
	r.Rollout, r.Causes = quantilesOf(&p.rollout, unitOf(record.RolloutSeconds)), p.causes
}

func (m *metricTally) summary(unit int64) Summary {
	seeds := m.values.N
	affected := Affected{Seeds: seeds - m.histogram.Zeros()}
	affected.Share = float64(affected.Seeds) / float64(seeds)
	affected.Interval.Low, affected.Interval.High = stats.Proportion(affected.Seeds, seeds)
	s := Summary{
		Range: rangeOf(&m.values.Range, unit), Quantiles: quantilesOf(&m.histogram, unit),
		Interval: intervalOf(&m.values, unit), Affected: affected,
	}
	if s.Interval != nil {
		s.Interval.Low = max(s.Interval.Low, 0) // no metric is negative
	}
	if d := &m.differences; d.N > 0 {
		s.Difference = &Difference{d.N, d.Mean(unit), intervalOf(d, unit)}
	}
	return s
}

// unitOf returns how much of a metric's integer makes one unit of its name.
func unitOf(m record.Metric) int64 {
	if m.IsSeconds() {
		return 1000
	}
	return 1
}

func rangeOf(r *stats.Range, unit int64) Range {
	return Range{r.Mean(unit), float64(r.Min) / float64(unit), float64(r.Max) / float64(unit)}
}

func quantilesOf(h *stats.Histogram, unit int64) Quantiles {
	p50, p95 := h.Quantiles()
	return Quantiles{p50 / float64(unit), p95 / float64(unit)}
}

func intervalOf(m *stats.Moments, unit int64) *Interval {
	if low, high, ok := m.Interval(unit); ok {
		return &Interval{low, high}
	}
	return nil
}

// idleFaults warns of each fault that never struck in some variant.
func idleFaults(variants []VariantResult) []string {
	var faults, warnings []string
	idleIn := map[string][]string{}
	for i := range variants {
		for _, f := range variants[i].Faults {
			name := strconv.Quote(variants[i].Name)
			if f.Seeds > 0 || slices.Contains(idleIn[f.Name], name) {
				continue
			}
			if idleIn[f.Name] == nil {
				faults = append(faults, f.Name)
			}
			idleIn[f.Name] = append(idleIn[f.Name], name)
		}
	}
	for _, fault := range faults {
		where := ""
		if names := idleIn[fault]; len(names) < len(variants) {
			where = " of " + strings.Join(names, ", ")
		}
		warnings = append(warnings, fmt.Sprintf("fault %q never struck in any seed%s, so it tests nothing there", fault, where))
	}
	return warnings
}
