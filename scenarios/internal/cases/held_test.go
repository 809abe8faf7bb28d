package cases

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios"
)

func TestASweepIsRankedWithoutThePoolsThatUsersHold(t *testing.T) {
	ranked := func(t *testing.T, hold, sweep string) *scenarios.ScenarioResult {
		t.Helper()
		source := clockwork + `
			cluster = [{ name = "c", pool = [{ name = "held", replicas = 1, ` + hold + ` }, { name = "p", count = 4, replicas = 1 }] }]
			change = [{ name = "all", at = "1h", set = { config = "b" }, concurrency = 2 }]
			variant = [{ name = "v", preset = "recommended" }]`
		s, err := scenarios.Parse("held.toml", []byte(source), scenarios.LoadOptions{Sweeps: []string{sweep}})
		require.NoError(t, err)
		r, err := scenarios.Run(t.Context(), []*scenarios.Scenario{s}, scenarios.RunOptions{Seeds: 2, KeepRuns: true})
		require.NoError(t, err)
		for range 2 { // as a merge may
			require.NoError(t, scenarios.Minimize(r, record.FinishSeconds))
		}
		return &r.Scenarios[0]
	}
	for _, hold := range []string{`paused = true`, `upgrade = "on-delete"`} {
		t.Run(hold, func(t *testing.T) {
			s := ranked(t, hold, "change.all.concurrency=1,2,3")
			assert.Equal(t, s.Variants[2].Name, s.Ranking.Best)
			assert.InDelta(t, 4*roll, s.Variants[1].Metrics[record.FinishSeconds].Mean, 120)
			assert.InDelta(t, 2*roll, s.Variants[2].Metrics[record.FinishSeconds].Mean, 60)
			require.Len(t, s.Ranking.Excluded, 1, "the held pool keeps the only place, so that nothing else starts")
			assert.Equal(t, s.Variants[0].Name, s.Ranking.Excluded[0].Variant)
			require.Len(t, s.Warnings, 1)
			assert.Contains(t, s.Warnings[0], "c/held")
		})
	}
	t.Run("a hold that the sweep lifts still counts", func(t *testing.T) {
		s := ranked(t, `paused = true`, "pool.paused=true,false")
		assert.Equal(t, s.Variants[1].Name, s.Ranking.Best)
		assert.Len(t, s.Ranking.Excluded, 1)
		assert.Empty(t, s.Warnings)
	})
}
