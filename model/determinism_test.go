package model_test

import (
	"flag"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/internal/script"
	"github.com/rollsim/rollsim/model/internal/world"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

var worlds = flag.Uint64("worlds", 160, "how many random worlds to run with and without idle resyncs")

func TestSkippingIdleResyncsChangesNothing(t *testing.T) {
	reconciles := map[bool]int64{}
	for seed := range *worlds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := sim.Seed(seed).Stream()
			s, err := script.New(anyWorld(&r))
			require.NoError(t, err)
			policies := source(t, anyPolicies(&r), anyPolicies(&r))
			outcome := func(every bool) *record.Outcome {
				w := world.New(s, world.Options{Seed: seed, Policies: policies, EveryResync: every})
				defer w.Close()
				require.NoError(t, w.Start())
				o, err := w.Finish()
				require.NoError(t, err)
				reconciles[every] += o.Metrics[record.Reconciles]
				o.Metrics[record.Reconciles], o.Metrics[record.Events] = 0, 0
				for i := range o.Pools {
					o.Pools[i].Metrics[record.Reconciles] = 0
				}
				return o
			}
			assert.Equal(t, outcome(true), outcome(false))
		})
	}
	assert.Less(t, reconciles[false], reconciles[true], "nothing was skipped")
}

func TestAnOutcomeDependsOnTheSeedAndNotOnTracingOrOtherRuns(t *testing.T) {
	for seed := range uint64(15) {
		r := sim.Seed(seed).Key("tracing").Stream()
		m, err := model.New(anyWorld(&r))
		require.NoError(t, err)
		policies := source(t, anyPolicies(&r))
		var outcomes [3]*record.Outcome
		var runs sync.WaitGroup
		for i, options := range []model.Options{{Seed: seed}, {Seed: seed, Trace: true}, {Seed: seed + 1}} {
			runs.Go(func() {
				options.Policies = policies
				outcome, err := m.Run(t.Context(), options)
				assert.NoError(t, err)
				outcomes[i] = outcome
			})
		}
		runs.Wait()
		require.False(t, t.Failed())
		plain, traced, other := outcomes[0], outcomes[1], outcomes[2]
		require.NotEmpty(t, traced.Trace.Steps)
		traced.Trace = nil
		for i := range traced.Findings {
			traced.Findings[i].Cause = 0
		}
		assert.Equal(t, plain, traced, "seed %d", seed)
		assert.NotEqual(t, plain.Digest, other.Digest, "seed %d", seed)
	}
}

// bootTimes returns how long each of a pool's machines took to boot, in the order in which they started.
func bootTimes(o *record.Outcome, pool string) (times []time.Duration) {
	steps := o.Trace.Steps
	for _, start := range steps {
		if start.Scope == pool && start.Detail == "its instance started" {
			end := slices.IndexFunc(steps, func(s kube.Step) bool { return s.Name == start.Name && s.Detail == "finished booting" })
			times = append(times, steps[end].At-start.At)
		}
	}
	return times
}

func rollout(pools ...spec.Pool) *spec.World {
	w := newWorld(cluster("c", pools...))
	w.Changes = []spec.Change{{At: time.Minute, Set: set("config", "new")}}
	w.Duration = 24 * time.Hour
	return w
}

func TestVariantsMeetTheSameBootTimes(t *testing.T) {
	wider := rollout(pool("neighbour", 3), pool("p", 8, func(p *spec.Pool) { p.MaxSurge.N = 3 }))
	upstream := run(t, rollout(pool("p", 8)), model.Options{Seed: 1, Trace: true, Policies: source(t, policies.Layer{})})
	ours := run(t, wider, model.Options{Seed: 1, Trace: true, Policies: source(t, policies.Layer{Preset: policies.Recommended})})
	times := bootTimes(upstream, "c/p")
	require.Len(t, slices.Compact(slices.Clone(times)), 8)
	assert.Equal(t, times, bootTimes(ours, "c/p"))
	assert.NotEqual(t, times[:3], bootTimes(ours, "c/neighbour"))
}

func TestRemovingAFaultLeavesAnothersDrawsAlone(t *testing.T) {
	for _, name := range []string{"", "slow boots"} {
		kept := spec.Fault{Name: name, Kind: spec.Machine, Phase: spec.Boot, Effect: spec.Slow, By: 10 * time.Minute, Rate: 0.5}
		outcome := func(faults ...spec.Fault) *record.Outcome {
			w := rollout(pool("p", 16))
			w.Faults = faults
			return run(t, w, model.Options{Seed: 1, Trace: true, Policies: source(t, policies.Layer{})})
		}
		alone := outcome(kept)
		together := outcome(
			spec.Fault{Kind: spec.APIErrors, Controller: "machine", Rate: 0.2},
			spec.Fault{Kind: spec.Machine, Phase: spec.Drain, Effect: spec.Slow, By: time.Minute, Rate: 0.5},
			kept)
		require.NotContains(t, together.Strikes, 0)
		require.Less(t, alone.Strikes[0], 16)
		assert.Equal(t, alone.Strikes[0], together.Strikes[2])
		assert.Equal(t, bootTimes(alone, "c/p"), bootTimes(together, "c/p"), "the same machines are struck")
	}
}
