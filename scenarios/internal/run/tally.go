package run

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/internal/private"
	"github.com/rollsim/rollsim/scenarios/internal/shard"
	"github.com/rollsim/rollsim/scenarios/internal/stats"
	"github.com/rollsim/rollsim/scenarios/result"
)

// keptFindings is how many findings of each metric or invariant a variant keeps beside its runs.
const keptFindings = 3

const metricCount = len(record.Values{})

// A tally sums up one scenario's runs as they arrive, in order of seed. It needs
// only a description, so merging shards tallies the same way as running does.
type tally struct {
	described result.ScenarioResult
	variants  []variantTally
	sharded   bool
	seeds     int
}

type variantTally struct {
	result     result.VariantResult
	keepRuns   bool
	metrics    [metricCount]metricTally
	invariants []metricTally  // as in result
	kept       map[string]int // how many findings the result has, by rule
	pools      []poolTally
	checks     []check
	extra      map[string]*stats.Range   // by instance type
	blocked    map[string]result.Finding // by pool: the first that it was blocked or stuck
	extras     []shard.Run
}

type metricTally struct {
	values      stats.Moments
	differences stats.Moments // from the first variant, seed by seed
	histogram   stats.Histogram
}

type poolTally struct {
	metrics [metricCount]stats.Range
	rollout stats.Histogram
	causes  []string
	end     *record.PoolEnd
}

func newTally(described result.ScenarioResult, keepRuns, sharded bool) *tally {
	t := &tally{described: described, sharded: sharded, variants: make([]variantTally, len(described.Variants))}
	for i := range t.variants {
		v := &t.variants[i]
		v.result = blank(&described.Variants[i])
		v.keepRuns = keepRuns || sharded
		v.invariants = make([]metricTally, len(v.result.Invariants))
		v.kept = map[string]int{}
		v.pools = make([]poolTally, len(v.result.Pools))
		v.extra = map[string]*stats.Range{}
		v.blocked = map[string]result.Finding{}
		for _, e := range v.result.Expectations {
			v.checks = append(v.checks, newCheck(e, v.result.Pools))
		}
	}
	return t
}

// blank returns a copy of a variant's result without anything that its runs put there.
func blank(v *result.VariantResult) result.VariantResult {
	b := *v
	b.Passed = false
	b.Seeds = 0
	b.Extra, b.Findings, b.Faults = nil, nil, nil
	// JSON shows these as empty, and never as null.
	b.Metrics = map[record.Metric]result.Summary{}
	b.Expectations = []result.ExpectationResult{}
	b.Pools = []result.PoolResult{}
	b.Runs = []result.RunResult{}
	for _, e := range v.Expectations {
		e.Passed, e.Met, e.Miss = false, 0, nil
		b.Expectations = append(b.Expectations, e)
	}
	b.Invariants = slices.Clone(v.Invariants)
	for i := range b.Invariants {
		b.Invariants[i].Violations = result.Summary{}
	}
	for _, f := range v.Faults {
		b.Faults = append(b.Faults, result.FaultResult{Name: f.Name})
	}
	for _, p := range v.Pools {
		b.Pools = append(b.Pools, result.PoolResult{Name: p.Name, Replicas: p.Replicas})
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
			for j, own := range v.result.Invariants {
				difference := countBreaches(outcome, own.Name) - countBreaches(row[0], own.Name)
				v.invariants[j].differences.Add(difference)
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
	for i, own := range v.result.Invariants {
		breaches := countBreaches(o, own.Name)
		v.invariants[i].values.Add(breaches)
		v.invariants[i].histogram.Add(breaches)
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
		run := result.RunResult{Seed: seed, Digest: fmt.Sprintf("%016x", o.Digest), Metrics: o.Metrics}
		run.FinishSecondsWithoutHeld = othersFinish(o, v.result.Pools)
		run.Findings = make([]result.Finding, len(o.Findings))
		for i := range o.Findings {
			run.Findings[i] = FindingOf(seed, &o.Findings[i])
		}
		v.result.Runs = append(v.result.Runs, run)
	}
}

func (v *variantTally) addFindings(seed uint64, findings []record.Finding) {
	for i := range findings {
		f := &findings[i]
		if v.kept[f.Rule()] < keptFindings {
			v.kept[f.Rule()]++
			v.result.Findings = append(v.result.Findings, FindingOf(seed, f))
		}
		if _, known := v.blocked[f.Pool]; !known && (f.Metric == record.Blocked || f.Metric == record.Stuck) {
			v.blocked[f.Pool] = FindingOf(seed, f)
		}
	}
}

// FindingOf converts a finding to the form that results store.
func FindingOf(seed uint64, f *record.Finding) result.Finding {
	return result.Finding{
		Seed: seed, Metric: f.Metric, AtSeconds: Seconds(f.At),
		Pool: f.Pool, Object: f.Object, Message: f.Message, Reason: f.Reason,
	}
}

// Seconds keeps milliseconds, as the metrics do.
func Seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

func (p *poolTally) add(pool *record.Pool) {
	for m, value := range &pool.Metrics {
		p.metrics[m].Add(value)
	}
	p.rollout.Add(pool.Metrics[record.RolloutSeconds])
	p.causes = Union(p.causes, pool.Causes...)
	p.end = worseEnd(p.end, &pool.End)
}

// worseEnd combines two ends of one pool, in any order. They differ by faults, and by how far a campaign came.
func worseEnd(sofar, next *record.PoolEnd) *record.PoolEnd {
	switch {
	case next == nil:
		return sofar
	case sofar == nil:
		return new(*next)
	}
	sofar.Replicas = min(sofar.Replicas, next.Replicas)
	sofar.Deleted = sofar.Deleted || next.Deleted
	sofar.Created, sofar.Paused = sofar.Created || next.Created, sofar.Paused || next.Paused
	sofar.Unreached, sofar.Upgrade = sofar.Unreached || next.Unreached, max(sofar.Upgrade, next.Upgrade)
	if !slices.Equal(sofar.ChangedInputs, next.ChangedInputs) {
		sofar.ChangedInputs = slices.Compact(slices.Sorted(slices.Values(slices.Concat(sofar.ChangedInputs, next.ChangedInputs))))
	}
	return sofar
}

// appendTo ends the tally, and adds its scenario to a result.
func (t *tally) appendTo(r *result.Result) {
	s := t.described
	s.Variants = make([]result.VariantResult, len(t.variants))
	extras := shard.Scenario{File: s.File}
	for i := range t.variants {
		s.Variants[i] = t.variants[i].finish()
		extras.Runs = append(extras.Runs, t.variants[i].extras)
	}
	if t.sharded {
		private.Set(r, append(stored(r), extras))
	} else {
		s.Warnings = idleFaults(s.Variants) // a shard cannot tell, since a fault may be triggered in another
	}
	r.Scenarios = append(r.Scenarios, s)
}

func (v *variantTally) finish() result.VariantResult {
	r := v.result
	r.Passed = true
	for i := range v.checks {
		r.Expectations[i] = v.checks[i].finish(r.Seeds, r.PlannedSeeds)
		r.Passed = r.Passed && r.Expectations[i].Passed
	}
	for i := range v.pools {
		v.pools[i].finish(&r.Pools[i])
		blocked := v.blocked[r.Pools[i].Name]
		r.Pools[i].Blocked, r.Pools[i].BlockedReason = blocked.Message, blocked.Reason
	}
	if r.Seeds == 0 {
		return r
	}
	for _, m := range record.Metrics() {
		r.Metrics[m] = v.metrics[m].summary(unitOf(m))
	}
	for i := range v.invariants {
		r.Invariants[i].Violations = v.invariants[i].summary(1)
	}
	for _, instanceType := range slices.Sorted(maps.Keys(v.extra)) {
		machines := v.extra[instanceType]
		for machines.N < r.Seeds { // a run need not list a type of which it had none
			machines.Add(0)
		}
		r.Extra = append(r.Extra, result.ExtraMachines{InstanceType: instanceType, Range: rangeOf(machines, 1)})
	}
	return r
}

func (p *poolTally) finish(r *result.PoolResult) {
	r.Metrics = make(map[record.Metric]result.Range, metricCount)
	for m := range record.Metric(metricCount) {
		if p.metrics[m].N > 0 {
			r.Metrics[m] = rangeOf(&p.metrics[m], unitOf(m))
		}
	}
	r.Rollout = quantilesOf(&p.rollout, unitOf(record.RolloutSeconds))
	r.Causes = p.causes
	r.End = p.end
}

// idleFaults warns of each fault that was never triggered in some variant.
func idleFaults(variants []result.VariantResult) []string {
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
		warning := fmt.Sprintf("fault %q never struck in any seed%s, so it tests nothing there", fault, where)
		warnings = append(warnings, warning)
	}
	return warnings
}
