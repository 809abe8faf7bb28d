package reports_test

import (
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/reports"
	"github.com/rollsim/rollsim/scenarios"
)

// smallest is one rollout of three nodes: the cheapest runs, beside which a report costs the most.
const smallest = `
seeds = 5000
[[cluster]]
name = "c"
platform = "kubevirt"
release = "4.20.8"
pool = [{ name = "workers", replicas = 3 }]
[[change]]
at = "1h"
set = { config = "b" }
[[variant]]
name = "today"
[[variant]]
name = "ours"
preset = "recommended"
`

// BenchmarkReport runs 10,000 runs and reports on them in full: the screen, the replays
// and the folder. The report should add no more than 20% to the running.
func BenchmarkReport(b *testing.B) {
	scenario, err := scenarios.Parse("smallest.toml", []byte(smallest), scenarios.LoadOptions{})
	require.NoError(b, err)
	loaded := []*scenarios.Scenario{scenario}
	var running, reporting time.Duration
	for b.Loop() {
		start := time.Now()
		result, err := scenarios.Run(b.Context(), loaded, scenarios.RunOptions{KeepRuns: true})
		require.NoError(b, err)
		ran := time.Now()
		replays, err := scenarios.Replays(b.Context(), loaded, result)
		require.NoError(b, err)
		require.NoError(b, reports.WriteFolder(b.Context(), b.TempDir(), result, replays))
		require.NoError(b, reports.Write(io.Discard, reports.Text, result, reports.Options{}))
		running, reporting = running+ran.Sub(start), reporting+time.Since(ran)
	}
	b.ReportMetric(reporting.Seconds()/float64(b.N), "report-s/op")
	b.ReportMetric(100*reporting.Seconds()/running.Seconds(), "%added")
}
