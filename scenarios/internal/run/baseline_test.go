package run

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/result"
)

func TestCompare(t *testing.T) {
	mean := func(m record.Metric, value float64) func(*result.VariantResult) {
		return func(v *result.VariantResult) {
			summary := v.Metrics[m]
			summary.Mean = value
			v.Metrics[m] = summary
		}
	}
	const in = "two-pools, variant first: "
	for name, c := range map[string]struct {
		edit func(*result.VariantResult) // of the baseline
		want []string
	}{
		"another digest":   {func(v *result.VariantResult) { v.Runs[0].Digest = "0" }, nil},
		"a new metric":     {func(v *result.VariantResult) { delete(v.Metrics, record.Stuck); v.Runs[3].Metrics[record.Stuck] = 0 }, nil},
		"less work":        {mean(record.APIWrites, 500), nil},
		"a bit more work":  {mean(record.APIWrites, 91), nil},
		"much more work":   {mean(record.APIWrites, 90), []string{in + "api_writes grew by over 10%: was 90, now 100"}},
		"a time's jitter":  {mean(record.RolloutSeconds, 10.9), nil},
		"a changed time":   {mean(record.RolloutSeconds, 12), []string{in + "rollout_seconds was 12 (1 to 20), now 10.5 (1 to 20)"}},
		"a better outcome": {mean(record.Stuck, 0.3), []string{in + "stuck was 0.3 (0 to 1), now 0.25 (0 to 1)"}},
		"one pool":         {func(v *result.VariantResult) { v.Pools[1].Metrics[record.Stuck] = result.Range{} }, []string{in + "pool c/b: stuck was 0, now 0.25 (0 to 1)"}},
		"one seed":         {func(v *result.VariantResult) { v.Runs[3].Metrics[record.Stuck] = 0 }, []string{in + "seed 4: stuck was 0, now 1"}},
		"other seeds":      {func(v *result.VariantResult) { v.Seeds, v.PlannedSeeds = 5, 5 }, []string{in + "ran seeds 1 to 20, but the baseline has seeds 1 to 5"}},
		"another name": {
			func(v *result.VariantResult) { v.Name = "old" },
			[]string{in + "not in the baseline", "two-pools, variant old: in the baseline, but did not run"},
		},
	} {
		run := func() *result.Result { return runFormula(t, parseTwoPools(t, ""), Options{KeepRuns: true}) }
		baseline := run()
		c.edit(&baseline.Scenarios[0].Variants[0])
		assert.Equal(t, c.want, Compare(baseline, run()), name)
	}
}
