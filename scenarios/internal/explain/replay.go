package explain

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/load"
	"github.com/rollsim/rollsim/scenarios/result"
	"github.com/rollsim/rollsim/sim/kube"
)

func trace(ctx context.Context, r *result.Replay) error {
	options := load.RunOptions(r.Variant, r.Seed)
	options.Trace = true
	outcome, err := r.Variant.Model.Run(ctx, options)
	if err != nil {
		return fmt.Errorf("variant %q, seed %d: %w", r.Variant.Name, r.Seed, err)
	}
	r.Outcome = outcome
	return nil
}

// A trace takes most of a kilobyte for each event, so replays are bounded by those.
const (
	mostReplays  = 6         // for each scenario
	replayEvents = 1_000_000 // in all of them
	fleetEvents  = 250_000   // above this, one pool stands for the fleet
)

// Replays traces one seed of each scenario, for the plots.
func Replays(ctx context.Context, loaded []*result.Scenario, ran *result.Result) ([]result.Replay, error) {
	if ran == nil {
		return nil, errors.New("the result is nil")
	}
	for _, s := range loaded {
		if err := load.CheckScenario(s); err != nil {
			return nil, err
		}
	}
	var replays []result.Replay
	for i := range ran.Scenarios {
		r := &ran.Scenarios[i]
		at := slices.IndexFunc(loaded, func(s *result.Scenario) bool { return s.Name == r.Name && s.File == r.File })
		if at >= 0 {
			replays = append(replays, chooseReplays(loaded[at], r)...)
		}
	}
	var runs errgroup.Group
	runs.SetLimit(runtime.GOMAXPROCS(0))
	for i := range replays {
		runs.Go(func() error {
			if ctx.Err() != nil {
				return nil
			}
			err := trace(ctx, &replays[i])
			if err == nil {
				dropSteps(replays[i].Outcome.Trace)
			}
			return err
		})
	}
	err := runs.Wait()
	if ctx.Err() != nil {
		err = nil
	}
	return slices.DeleteFunc(replays, func(r result.Replay) bool { return r.Outcome == nil }), err
}

// dropSteps keeps only the steps that plots read, since the rest take most of the memory.
func dropSteps(trace *record.Trace) {
	trace.Steps = slices.Clone(slices.DeleteFunc(trace.Steps, func(step kube.Step) bool {
		return step.Kind != kube.StepChange && step.Kind != kube.StepFault
	}))
}

// chooseReplays returns replays that have yet to run. In a sweep they share one point.
func chooseReplays(s *result.Scenario, r *result.ScenarioResult) []result.Replay {
	shown, seed, pool := runToShow(r)
	if shown == nil {
		return nil
	}
	events := shown.Metrics[record.Events].Max
	alone := events > fleetEvents && pool != nil
	if alone { // a pool's events are not counted, so its share of the reconciles stands in
		events *= pool.Metrics[record.Reconciles].Mean / max(1, shown.Metrics[record.Reconciles].Mean)
	}
	if events > replayEvents {
		return nil
	}
	others := min(mostReplays, int(replayEvents/(events+1))) - 1
	var replays []result.Replay
	for i := range s.Variants {
		v := &s.Variants[i]
		if v.Name != shown.Name {
			if others <= 0 || !samePoint(v.Sweep, shown.Sweep) {
				continue
			}
			others--
		}
		if alone {
			v = excerpt(v, pool.Name)
		}
		if v != nil {
			partOfFleet := alone && len(shown.Pools) > 1
			replays = append(replays, result.Replay{Scenario: s, Variant: v, Seed: seed, Excerpt: partOfFleet})
		}
	}
	return replays
}

// samePoint passes over a swept engine, since engines are swept to be seen side by side.
func samePoint(a, b []result.SweepPoint) bool {
	return slices.EqualFunc(a, b, func(x, y result.SweepPoint) bool { return x == y || x.Key == document.EngineKey })
}

// runToShow returns the first run with a violation, or else with a blocked pool, or else
// the first; and the pool of that finding, or else the one with most nodes disrupted.
func runToShow(r *result.ScenarioResult) (*result.VariantResult, uint64, *result.PoolResult) {
	for _, violation := range []bool{true, false} {
		for i := range r.Variants {
			v := &r.Variants[i]
			for _, f := range v.Findings {
				if f.Metric.IsViolation() == violation {
					return v, f.Seed, poolToShow(v, f.Pool)
				}
			}
		}
	}
	for i := range r.Variants {
		switch v := &r.Variants[i]; {
		case len(v.Runs) > 0:
			return v, v.Runs[0].Seed, poolToShow(v, "")
		case v.Seeds > 0:
			return v, v.FirstSeed, poolToShow(v, "")
		}
	}
	return nil, 0, nil
}

func poolToShow(v *result.VariantResult, name string) *result.PoolResult {
	var busiest *result.PoolResult
	for i := range v.Pools {
		pool := &v.Pools[i]
		if pool.Name == name {
			return pool
		}
		if busiest == nil || pool.Metrics[record.NodesDisrupted].Mean > busiest.Metrics[record.NodesDisrupted].Mean {
			busiest = pool
		}
	}
	return busiest
}

// excerpt returns a variant whose world is one pool, or one Windows cluster, with the
// changes and faults that reach it. It is nil if that is no world.
func excerpt(v *result.Variant, pool string) *result.Variant {
	clusterName, poolName, _ := strings.Cut(pool, "/")
	world := *v.World
	world.Duration = v.Model.Duration() // its default would move with the last change or fault
	world.Clusters = nil
	world.Faults = slices.Clone(world.Faults)
	world.Windows = slices.DeleteFunc(slices.Clone(world.Windows), func(c spec.WindowsCluster) bool {
		return c.Name != clusterName
	})
	for _, c := range v.World.Clusters {
		if c.Name == clusterName {
			if len(c.Workloads) == 0 { // otherwise its pools draw on the same budgets
				c.Pools = slices.DeleteFunc(slices.Clone(c.Pools), func(p spec.Pool) bool { return p.Name != poolName })
			}
			world.Clusters = append(world.Clusters, c)
		}
	}
	// The model names each change or fault that now selects nothing, and it is dropped.
	for {
		m, err := load.Remodel(v, &world)
		invalid, _ := errors.AsType[*spec.Error](err)
		switch {
		case err == nil:
			cut := *v
			cut.World, cut.Model = &world, m
			return &cut
		case invalid != nil && invalid.Section == spec.InChanges:
			world.Changes = withoutChange(world.Changes, invalid.Index)
		case invalid != nil && invalid.Section == spec.InFaults:
			world.Faults = slices.Delete(world.Faults, invalid.Index, invalid.Index+1)
		default:
			return nil
		}
	}
}
