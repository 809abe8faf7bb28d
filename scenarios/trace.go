package scenarios

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim/kube"
)

// A Replay is one variant and seed, run again with a trace.
type Replay struct {
	Scenario *Scenario
	Variant  *Variant
	Seed     uint64
	Outcome  *record.Outcome
}

func trace(ctx context.Context, scenario *Scenario, variant *Variant, seed uint64) (Replay, error) {
	outcome, err := variant.Model.Run(ctx, model.Options{Seed: seed, Policies: variant.Policies, Trace: true})
	if err != nil {
		return Replay{}, fmt.Errorf("variant %q, seed %d: %w", variant.Name, seed, err)
	}
	return Replay{scenario, variant, seed, outcome}, nil
}

// A scenario gets at most mostReplays replays, and fewer if they would exceed replayEvents.
const (
	mostReplays  = 6
	replayEvents = 1_000_000
)

// Replays runs one telling seed of each scenario again, for the plots of single runs:
// the first seed with a violation, in its variant and in as many others as are cheap.
// Their traces keep only the Steps of changes and faults, so no StepID is valid.
// Once ctx is cancelled it returns those that it has.
func Replays(ctx context.Context, loaded []*Scenario, result *Result) ([]Replay, error) {
	var replays []Replay
	for i := range result.Scenarios {
		r := &result.Scenarios[i]
		if at := slices.IndexFunc(loaded, func(s *Scenario) bool { return s.Name == r.Name && s.File == r.File }); at >= 0 {
			replays = append(replays, chooseReplays(loaded[at], r)...)
		}
	}
	var runs errgroup.Group
	runs.SetLimit(runtime.GOMAXPROCS(0))
	for i, r := range replays {
		runs.Go(func() (err error) {
			if ctx.Err() != nil {
				return nil
			}
			if replays[i], err = trace(ctx, r.Scenario, r.Variant, r.Seed); err == nil {
				dropSteps(replays[i].Outcome.Trace)
			}
			return err
		})
	}
	err := runs.Wait()
	if ctx.Err() != nil {
		err = nil
	}
	return slices.DeleteFunc(replays, func(r Replay) bool { return r.Outcome == nil }), err
}

func dropSteps(trace *record.Trace) {
	trace.Steps = slices.Clone(slices.DeleteFunc(trace.Steps, func(step kube.Step) bool {
		return step.Kind != kube.StepChange && step.Kind != kube.StepFault
	}))
}

// chooseReplays returns replays that have yet to run. In a sweep they share one point.
func chooseReplays(s *Scenario, r *ScenarioResult) []Replay {
	telling, seed := tellingRun(r)
	if telling == nil {
		return nil
	}
	others := min(mostReplays, int(replayEvents/(telling.Metrics[record.Events].Max+1))) - 1
	var replays []Replay
	for i := range s.Variants {
		v := &s.Variants[i]
		if v.Name != telling.Name {
			if others <= 0 || !slices.Equal(v.Sweep, telling.Sweep) {
				continue
			}
			others--
		}
		replays = append(replays, Replay{Scenario: s, Variant: v, Seed: seed})
	}
	return replays
}

// tellingRun returns the first run with a violation, or else with a blocked pool, or else the first.
func tellingRun(r *ScenarioResult) (*VariantResult, uint64) {
	for _, violation := range []bool{true, false} {
		for i := range r.Variants {
			for _, f := range r.Variants[i].Findings {
				if f.Metric.IsViolation() == violation {
					return &r.Variants[i], f.Seed
				}
			}
		}
	}
	for i := range r.Variants {
		if v := &r.Variants[i]; len(v.Runs) > 0 {
			return v, v.Runs[0].Seed
		} else if v.Seeds > 0 {
			return v, v.FirstSeed
		}
	}
	return nil, 0
}
