package explain

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/load"
	"github.com/rollsim/rollsim/scenarios/result"
)

func play(ctx context.Context, r *result.Replay, options model.Options) error {
	outcome, err := r.Variant.Model.Run(ctx, options)
	if err != nil {
		return fmt.Errorf("variant %q, seed %d: %w", r.Variant.Name, r.Seed, err)
	}
	r.Outcome = outcome
	return nil
}

// atOnce returns how many runs of a variant, of so many events each, may go on side by side.
// A plain run may have had memory for one alone, so together they must be no larger than a small one.
func atOnce(v *result.Variant, events float64) int {
	const smallMachines, smallEvents, machinesInAPool = 1000, 200_000, 10
	machines := 0
	for _, pool := range v.Model.Pools() {
		machines += machinesInAPool + int(pool.Replicas)
	}
	return max(1, min(runtime.GOMAXPROCS(0), smallMachines/(machines+1), int(smallEvents/(events+1))))
}

// Replays are bounded by their events, and so is the time that they add to a run.
const (
	mostReplays  = 6         // for each scenario
	replayEvents = 1_000_000 // in all of them, unless the first alone has more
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
	// They run one at a time, since the plain runs may have.
	for i := range replays {
		options := load.RunOptions(replays[i].Variant, replays[i].Seed)
		options.Timeline = true
		if err := play(ctx, &replays[i], options); ctx.Err() != nil {
			return replays[:i], nil
		} else if err != nil {
			return replays[:i], err
		}
	}
	return replays, nil
}

// chooseReplays returns replays that have yet to run. In a sweep they share one point.
func chooseReplays(s *result.Scenario, r *result.ScenarioResult) []result.Replay {
	shown, seed, pool := runToShow(r)
	if shown == nil {
		return nil
	}
	events := shown.Metrics[record.Events].Max
	if events > fleetEvents && pool != nil && len(shown.Pools) > 1 {
		// A pool's events are not counted, so its share of the reconciles stands in.
		share := pool.Metrics[record.Reconciles].Mean / max(1, shown.Metrics[record.Reconciles].Mean)
		if replays := replaysBeside(s, shown, seed, events*share); cutDown(replays, pool.Name) {
			return replays
		}
	}
	return replaysBeside(s, shown, seed, events)
}

// replaysBeside returns the replay of one variant, and of as many others as are cheap at so many events each.
func replaysBeside(s *result.Scenario, shown *result.VariantResult, seed uint64, events float64) (replays []result.Replay) {
	others := min(mostReplays, int(replayEvents/(events+1))) - 1
	for i := range s.Variants {
		v := &s.Variants[i]
		if v.Name != shown.Name {
			if others <= 0 || !samePoint(v.Sweep, shown.Sweep) {
				continue
			}
			others--
		}
		replays = append(replays, result.Replay{Scenario: s, Variant: v, Seed: seed})
	}
	return replays
}

// cutDown makes each replay an excerpt of one pool, and reports whether it could.
func cutDown(replays []result.Replay, pool string) bool {
	for i := range replays {
		r := &replays[i]
		if r.Variant, r.Excerpt = excerpt(r.Variant, pool), true; r.Variant == nil {
			return false
		}
	}
	return true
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
// changes and faults that reach it. It is nil if that is no world, or if so many do not reach it that
// running the whole fleet is quicker than finding them.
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
	const mostDropped = 100
	for range mostDropped {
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
	return nil
}
