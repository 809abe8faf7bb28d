// Package observe makes a run's outcome from its facts: the checkers' findings, the
// costs, and the timeline.
package observe

import (
	"time"

	"github.com/rollsim/rollsim/model/internal/check"
	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/invariant"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim"
)

// An Observer listens to the facts of one run.
type Observer struct {
	fleet    *facts.Fleet
	judge    *check.Judge
	costs    *costs
	schedule *schedule
	trace    *record.Trace // nil unless tracing
}

// New starts to listen to a fleet, which must have all its pools.
func New(kernel *sim.Kernel, fleet *facts.Fleet, invariants []invariant.Invariant, firstChange time.Duration, detail Detail) *Observer {
	o := &Observer{fleet: fleet, judge: check.New(kernel, fleet, invariants), costs: measureCosts(fleet)}
	o.schedule = measureSchedule(fleet, firstChange)
	if detail != NoTimeline {
		o.trace = drawTimeline(fleet, detail)
	}
	return o
}

// Fill completes the outcome of a run whose fleet has ended.
func (o *Observer) Fill(outcome *record.Outcome) {
	outcome.Trace = o.trace
	outcome.Pools = make([]record.Pool, len(o.fleet.Pools))
	for i, p := range o.fleet.Pools {
		outcome.Pools[i] = o.costs.of(p)
		o.schedule.fill(p, &outcome.Pools[i].Metrics)
	}
	for _, f := range o.judge.Findings {
		outcome.Findings = append(outcome.Findings, f.Finding)
		metrics := &outcome.Pools[f.Of.Index].Metrics
		metrics[f.Metric]++
		if f.Metric.IsViolation() {
			metrics[record.Violations]++
		}
	}
	for _, f := range o.judge.Excused {
		outcome.Excused = append(outcome.Excused, f.Finding)
		outcome.Pools[f.Of.Index].Metrics[record.ExcusedActs]++
	}
	for i := range outcome.Pools {
		outcome.Metrics.Include(&outcome.Pools[i].Metrics)
	}
	o.costs.fillPeaks(outcome)
	raise(&outcome.Metrics, record.PeakRollingPools, o.schedule.peak())
}
