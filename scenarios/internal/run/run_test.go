package run

import (
	"bytes"
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/load"
	"github.com/rollsim/rollsim/scenarios/result"
	"github.com/rollsim/rollsim/sim"
)

const twoPools = `
name = "two-pools"
seeds = 20

[[cluster]]
name = "c"
platform = "aws"
release = "4.20.8"
pool = [{ name = "a", replicas = 3 }, { name = "b", replicas = 2 }]

[[change]]
at = "1h"
operator = "v2"

[[fault]]
name = "rare"
kind = "api-error"
at = "1h"

[[variant]]
name = "first"

[[variant]]
name = "second"
operator.v2.policies = { rollout = { use = "split-hash", ignore = ["config"] } }
`

// parseTwoPools adds lines to the second variant.
func parseTwoPools(t *testing.T, more string) []*result.Scenario {
	t.Helper()
	s, err := load.Parse("two-pools.toml", []byte(twoPools+more), load.Options{})
	require.NoError(t, err)
	require.Len(t, s.Variants[0].Model.Pools(), 2)
	return []*result.Scenario{s}
}

// formula stands in for the model, with outcomes whose statistics can be worked
// out by hand. Pool a takes the seed in seconds to roll, and 1.5 s more in the
// second variant. Pool b is stuck in every fourth seed. The fault strikes only in
// seed 7 of the first variant.
func formula(_ context.Context, v *result.Variant, seed uint64) (*record.Outcome, error) {
	o := &record.Outcome{Digest: seed, Pools: []record.Pool{{Name: "c/a"}, {Name: "c/b"}}, Strikes: make([]int, len(v.World.Faults))}
	a, b := &o.Pools[0], &o.Pools[1]
	a.Metrics[record.RolloutSeconds], a.Metrics[record.APIWrites] = int64(seed)*1000, 100
	a.Causes = []string{[]string{"release", "config"}[seed%2]}
	if v.Name == "second" {
		a.Metrics[record.RolloutSeconds] += 1500
	} else if seed == 7 {
		o.Strikes[0] = 5
	}
	if seed%4 == 0 {
		b.Metrics[record.Stuck], b.Metrics[record.Violations] = 1, 1
		o.Findings = []record.Finding{{Metric: record.Stuck, At: time.Hour + time.Duration(seed)*1234567, Pool: "c/b", Object: "c/b", Message: fmt.Sprint("seed ", seed)}}
		o.Extra = []record.Extra{{InstanceType: "large", Machines: 2}}
	}
	o.Metrics.Include(&a.Metrics)
	o.Metrics.Include(&b.Metrics)
	return o, nil
}

func runFormula(t *testing.T, scenarios []*result.Scenario, options Options) *result.Result {
	t.Helper()
	res, err := runWith(t.Context(), scenarios, options, formula)
	require.NoError(t, err)
	return res
}

func jsonOf(t *testing.T, r *result.Result) string {
	t.Helper()
	var out bytes.Buffer
	require.NoError(t, r.WriteJSON(&out))
	return out.String()
}

func TestRunSumsUpTheSeeds(t *testing.T) {
	s := runFormula(t, parseTwoPools(t, ""), Options{}).Scenarios[0]
	first, second := s.Variants[0], s.Variants[1]

	rollout := first.Metrics[record.RolloutSeconds]
	assert.Equal(t, result.Range{Mean: 10.5, Min: 1, Max: 20}, rollout.Range)
	assert.Equal(t, result.Quantiles{P50: 10, P95: 19}, rollout.Quantiles)
	assert.InDelta(t, 10.5+2.7688, rollout.Interval.High, 0.001)
	assert.Nil(t, rollout.Difference)
	assert.Equal(t, &result.Difference{Seeds: 20, Mean: 1.5, Interval: &result.Interval{Low: 1.5, High: 1.5}}, second.Metrics[record.RolloutSeconds].Difference, "pairing removes the seeds' spread")
	assert.Equal(t, result.Affected{Seeds: 5, Share: 0.25, Interval: result.Interval{Low: 0.0865715, High: 0.491046}}, first.Metrics[record.Stuck].Affected)

	assert.Equal(t, result.Quantiles{P50: 11.5, P95: 20.5}, second.Pools[0].Rollout)
	assert.Equal(t, []string{"config", "release"}, first.Pools[0].Causes)
	assert.Equal(t, result.Range{Mean: 0.25, Min: 0, Max: 1}, first.Pools[1].Metrics[record.Stuck])
	assert.Equal(t, "seed 4", first.Pools[1].Blocked)
	assert.Equal(t, []result.ExtraMachines{{InstanceType: "large", Range: result.Range{Mean: 0.5, Min: 0, Max: 2}}}, first.Extra)

	require.Len(t, first.Findings, keptFindings)
	assert.Equal(t, result.Finding{Seed: 4, Metric: record.Stuck, AtSeconds: 3600.004, Pool: "c/b", Object: "c/b", Message: "seed 4"}, first.Findings[0])
	assert.Empty(t, first.Runs)

	assert.Equal(t, "full-hash", second.Policies[policies.Rollout])
	assert.Equal(t, []result.PolicyLayer{{Operator: "v2", Policies: []result.PolicyChoice{{Point: policies.Rollout, Name: "split-hash", Ignore: []string{"config"}}}}}, second.Layers)
	assert.Equal(t, []string{}, s.Assumptions)
	assert.Contains(t, s.GuessedTiming, "boot")
}

func TestRunWarnsOfAFaultThatNeverStruck(t *testing.T) {
	for seeds, want := range map[int]string{6: `fault "rare" never struck in any seed,`, 7: `never struck in any seed of "second",`} {
		warnings := runFormula(t, parseTwoPools(t, ""), Options{Seeds: seeds}).Scenarios[0].Warnings
		require.Len(t, warnings, 1)
		assert.Contains(t, warnings[0], want)
	}
}

func TestAStaleStatusFaultInOneVariantIsAnAssumption(t *testing.T) {
	source := `assume = ["cached-reads-fail"]` + twoPools + "[[fault]]\nkind = 'stale-status'\nat = '1h'\nvariants = ['second']"
	s, err := load.Parse("assumed.toml", []byte(source), load.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{"cached-reads-fail", "stale-status"}, describe(s, &Options{}).Assumptions)
}

func TestExpectations(t *testing.T) {
	for _, c := range []struct {
		expect string
		passed bool
		met    int
		miss   *result.Miss
	}{
		{`expect = { stuck = { max = 1 } }`, true, 20, nil},
		{`expect = { stuck = 0 }`, false, 15, &result.Miss{Seed: 4, Pool: "", Got: 1}},
		{`expect = { rollout_seconds = { min = 2.5, max = 20.5 } }`, false, 19, &result.Miss{Seed: 20, Pool: "", Got: 21.5}},
		{`expect = { stuck = { min = 1, share = 0.25 } }`, true, 5, &result.Miss{Seed: 1, Pool: "", Got: 0}},
		{`expect = { stuck = { min = 1, share = 0.26 } }`, false, 5, &result.Miss{Seed: 1, Pool: "", Got: 0}},
		{`expect.pools."c/a" = { stuck = 0 }`, true, 20, nil},
		{`expect.pools."c/*" = { stuck = 0 }`, false, 15, &result.Miss{Seed: 4, Pool: "c/b", Got: 1}},
		{`expect.pools."c/*" = { stuck = { min = 1, share = 0.25 } }`, false, 0, &result.Miss{Seed: 1, Pool: "c/a", Got: 0}},
	} {
		res := runFormula(t, parseTwoPools(t, c.expect), Options{})
		got := res.Scenarios[0].Variants[1].Expectations[0]
		assert.Equal(t, []any{c.passed, c.passed, c.met, c.miss}, []any{res.Passed(), got.Passed, got.Met, got.Miss}, c.expect)
	}
}

func TestReplayRepeatsEveryFlagThatMatters(t *testing.T) {
	s, err := load.Parse("a.toml", []byte(twoPools), load.Options{Sweeps: []string{"pool.max_surge=2,3"}})
	require.NoError(t, err)
	got := describe(s, &Options{Flags: []string{"--preset", "recommended"}})
	assert.Equal(t, "a.toml --variant second --seed 9 --preset recommended --set pool.max_surge=3", strings.Join(got.Replay(&got.Variants[3], 9), " "))
}

func TestVariantsMayHaveDifferentSeeds(t *testing.T) {
	variants := runFormula(t, parseTwoPools(t, "override = { seeds = 30 }"), Options{}).Scenarios[0].Variants
	assert.Equal(t, []int{20, 30, 20}, []int{variants[0].Seeds, variants[1].Seeds, variants[1].Metrics[record.Stuck].Difference.Seeds})
}

func TestRunGivesEqualBytesWhateverTheJobsAndLeavesNoGoroutine(t *testing.T) {
	scenarios := parseTwoPools(t, "[[change]]\nat = '2h'\nset = { config = 'b' }")
	synctest.Test(t, func(t *testing.T) {
		var want string
		for _, jobs := range []int{1, 2, 7} {
			res, err := Run(t.Context(), scenarios, Options{Jobs: jobs, KeepRuns: true})
			require.NoError(t, err)
			if jobs == 1 {
				want = jsonOf(t, res)
			}
			assert.Equal(t, want, jsonOf(t, res))
		}
	})
}

func TestAnInterruptedRunReportsItsWholeSeeds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	scenarios := append(parseTwoPools(t, ""), parseTwoPools(t, "")...)
	res, err := runWith(ctx, scenarios, Options{Jobs: 1, KeepRuns: true, Progress: func(done, total int) {
		assert.Equal(t, 80, total)
		if done == 7 {
			cancel()
		}
	}}, formula)
	require.NoError(t, err)
	assert.True(t, res.Partial)
	assert.False(t, res.Passed())
	require.Len(t, res.Scenarios, 1)
	for _, v := range res.Scenarios[0].Variants {
		assert.Equal(t, []int{3, 3, 20}, []int{len(v.Runs), v.Seeds, v.PlannedSeeds})
	}
}

func TestAFailedRunNamesItsVariantAndSeed(t *testing.T) {
	failing := func(fail func() error) error {
		_, err := runWith(t.Context(), parseTwoPools(t, ""), Options{Jobs: 4}, func(ctx context.Context, v *result.Variant, seed uint64) (*record.Outcome, error) {
			if seed >= 5 && v.Name == "second" {
				return nil, fail()
			}
			return formula(ctx, v, seed)
		})
		require.ErrorContains(t, err, `two-pools.toml: variant "second", seed 5: `)
		return err
	}
	require.ErrorIs(t, failing(func() error { return sim.ErrSpin }), sim.ErrSpin)
	var panicked *sim.PanicError
	broken := parseTwoPools(t, "")[0].Variants[0]
	require.ErrorAs(t, failing(func() error {
		_, err := broken.Model.Run(t.Context(), model.Options{Policies: func(policy.Build) policy.Set { panic("oops") }})
		return err
	}), &panicked)
	assert.Contains(t, panicked.Stack, "run_test.go")
}

func TestMemoryStaysFlatWithoutRuns(t *testing.T) {
	var live []uint64
	runFormula(t, parseTwoPools(t, ""), Options{Seeds: 100_000, Progress: func(done, total int) {
		if done == total/10 || done == total {
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			live = append(live, memory.HeapAlloc)
		}
	}})
	assert.Less(t, live[1], live[0]+1<<20, "eight bytes kept for each run would be more")
}
