package search

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/explore"
	"github.com/rollsim/rollsim/scenarios/internal/load"
)

// BenchmarkExplore compares the rate of a search, on one core, with that of plain
// runs of the same histories, compiled beforehand. The target is at least 0.5.
func BenchmarkExplore(b *testing.B) {
	const runs = 1000
	loaded, err := load.Load(load.Builtin{}, "../../mixed-fleet.toml", load.Options{Variants: []string{"ours"}})
	require.NoError(b, err)
	s, v := loaded[0], &loaded[0].Variants[0]
	generator := explore.NewGenerator(load.OriginOf(v).Document, v.World)
	histories := make([]*document.Compiled, runs)
	for i := range histories {
		history := generator.History(uint64(i + 1))
		histories[i], err = history.Scenario().Compile(load.OriginOf(v).Registry)
		require.NoError(b, err)
	}
	var plain, searching time.Duration
	for b.Loop() {
		start := time.Now()
		for _, h := range histories {
			_, err := h.Model.Run(b.Context(), model.Options{Seed: 1, Policies: h.Policies})
			require.NoError(b, err)
		}
		plain += time.Since(start)

		start = time.Now()
		_, err := Explore(b.Context(), s, v, Options{Runs: runs, Jobs: 1})
		require.NoError(b, err)
		searching += time.Since(start)
	}
	b.ReportMetric(plain.Seconds()/searching.Seconds(), "x-plain-rate")
	b.ReportMetric(float64(runs*b.N)/searching.Seconds(), "runs/s")
}
