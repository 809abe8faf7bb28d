package run

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/result"
)

// sweptPoint finishes in so many seconds in each seed.
func sweptPoint(name string, seconds ...int64) result.VariantResult {
	v := result.VariantResult{Name: name, Sweep: []result.SweepPoint{{Key: "k", Value: name}}, Passed: true, Seeds: len(seconds)}
	var finish result.Summary
	for _, s := range seconds {
		v.Runs = append(v.Runs, result.RunResult{Metrics: record.Values{record.FinishSeconds: s * 1000}})
		finish.Mean += float64(s) / 4
	}
	v.Metrics = map[record.Metric]result.Summary{record.FinishSeconds: finish}
	return v
}

func TestMinimize(t *testing.T) {
	with := func(m record.Metric, v result.VariantResult) result.VariantResult {
		v.Metrics[m] = result.Summary{Range: result.Range{Mean: 1, Max: 1}}
		return v
	}
	missed := sweptPoint("missed", 1, 1, 1, 1)
	missed.Passed = false
	r := &result.Result{Scenarios: []result.ScenarioResult{{Variants: []result.VariantResult{
		missed,
		with(record.UnstartedPools, sweptPoint("halted", 1, 1, 1, 1)),
		with(record.Stuck, sweptPoint("stuck", 1, 1, 1, 1)),
		sweptPoint("blocked by the plan", 1, 1, 1, 1),
		with(record.PeakExtraMachines, sweptPoint("costlier", 100, 200, 300, 400)),
		sweptPoint("best", 100, 200, 300, 400),
		sweptPoint("noisy", 150, 160, 340, 380),
		sweptPoint("always a little slower", 101, 202, 301, 402),
	}}}}
	r.Plan = &result.Plan{Variants: []result.VariantPlan{{Name: "blocked by the plan", Pools: []result.PoolPlan{{Blocked: "halts"}}}}}
	require.NoError(t, Minimize(r, record.FinishSeconds))
	assert.Equal(t, &result.Ranking{
		Metric: record.FinishSeconds, Best: "best", Tied: []string{"costlier"}, WithinNoise: []string{"noisy"},
		Excluded: []result.Exclusion{
			{Variant: "missed", Reason: result.MissedExpectation}, {Variant: "halted", Reason: result.Halted},
			{Variant: "stuck", Reason: result.Unfinished}, {Variant: "blocked by the plan", Reason: result.Unfinished},
		},
	}, r.Scenarios[0].Ranking)
	assert.True(t, r.Passed())

	require.ErrorContains(t, Minimize(r, record.Evictions), "did not measure evictions")
	r.Scenarios[0].Variants[0].Runs = nil
	require.ErrorContains(t, Minimize(r, record.FinishSeconds), "KeepRuns")
}
