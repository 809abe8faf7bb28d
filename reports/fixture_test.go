package reports_test

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/reports"
	"github.com/rollsim/rollsim/scenarios"
)

// awkward names would be read as something other than text in one medium or another.
var awkward = []string{
	`<script>document.title='ran'</script><img src=x.png>`,
	"a|b `c` **d** [e](f) \"g\" 'h'",
	"=SUM(A1),\"x\"",
	"\x1b[2Jclear\r\nline\x00\u202e",
	"../../outside",
	"日本語 مرحبا",
	"]]></text></svg>&amp; @team",
	"$(echo x); " + fmt.Sprintf("%0120d", 7),
}

// result returns 20 seeds of one scenario. The first variant loses a Secret in every
// other seed, against its expectation; each later one is a minute slower than the last.
func result(scenario string, variants ...string) *scenarios.Result {
	s := scenarios.ScenarioResult{
		Name: scenario, File: scenario + ".toml", Description: "About " + scenario, Source: "name = " + scenario + "\n",
		Assumptions: []string{"cached-reads-fail"}, GuessedTiming: []string{"boot", "drain"},
	}
	for i, name := range variants {
		v := scenarios.VariantResult{Name: name, Base: name, Passed: i > 0, Seeds: 20, PlannedSeeds: 20, FirstSeed: 1}
		seconds := 1500 + 60*float64(i)
		v.Metrics = map[record.Metric]scenarios.Summary{
			record.Violations:     {Affected: scenarios.Affected{Interval: scenarios.Interval{High: 0.168}}},
			record.RolloutSeconds: {Range: scenarios.Range{Mean: seconds, Min: seconds, Max: seconds}, Quantiles: scenarios.Quantiles{P50: seconds, P95: seconds}},
			record.APIWrites:      {Range: scenarios.Range{Mean: 1234, Min: 1234, Max: 1234}},
		}
		v.Expectations = []scenarios.ExpectationResult{{Metric: record.Violations, Max: new(0.0), Share: 1, Passed: i > 0, Met: 20}}
		if i == 0 {
			lost := scenarios.Summary{Range: scenarios.Range{Mean: 0.5, Max: 1}, Interval: &scenarios.Interval{Low: 0.26, High: 0.74},
				Affected: scenarios.Affected{Seeds: 10, Share: 0.5, Interval: scenarios.Interval{Low: 0.27, High: 0.73}}}
			v.Metrics[record.MissingSecrets], v.Metrics[record.Violations] = lost, lost
			v.Expectations[0].Met, v.Expectations[0].Miss = 10, &scenarios.Miss{Seed: 2, Got: 1}
			v.Findings = []scenarios.Finding{{Seed: 2, Metric: record.MissingSecrets, AtSeconds: 3725, Object: "token-" + name, Message: name + " lost its token"}}
		} else {
			clean, slower := v.Metrics[record.Violations], v.Metrics[record.RolloutSeconds]
			clean.Difference = &scenarios.Difference{Mean: -0.5, Interval: &scenarios.Interval{Low: -0.74, High: -0.26}}
			slower.Difference = &scenarios.Difference{Mean: 60 * float64(i)}
			v.Metrics[record.Violations], v.Metrics[record.RolloutSeconds] = clean, slower
		}
		for seed := range uint64(20) {
			run := scenarios.RunResult{Seed: seed + 1, Digest: "00c0ffee"}
			run.Metrics[record.RolloutSeconds] = int64(seconds * 1000)
			v.Runs = append(v.Runs, run)
		}
		s.Variants = append(s.Variants, v)
	}
	return &scenarios.Result{Format: 1, Version: "test", Scenarios: []scenarios.ScenarioResult{s}}
}

// replays returns a small trace of the first variant of each scenario, all of whose names are that variant's.
func replays(r *scenarios.Result) []scenarios.Replay {
	var all []scenarios.Replay
	for _, s := range r.Scenarios {
		name := s.Variants[0].Name
		all = append(all, scenarios.Replay{
			Scenario: &scenarios.Scenario{Name: s.Name, File: s.File}, Variant: &scenarios.Variant{Name: name, Base: name}, Seed: 2,
			Outcome: &record.Outcome{End: 3 * time.Hour, Pools: []record.Pool{{Name: name}}, Trace: &record.Trace{
				Spans:  []record.Span{{Pool: name, Object: name, State: record.Current, To: 2 * time.Hour}},
				Levels: []record.Level{{Pool: name, Replicas: 1, Available: 1}, {At: 2 * time.Hour, Pool: name, Replicas: 1}},
				Marks:  []record.Mark{{Label: name, From: time.Hour, To: time.Hour}},
			}},
		})
	}
	return all
}

func write(t *testing.T, format reports.Format, r *scenarios.Result, options reports.Options) string {
	t.Helper()
	var out bytes.Buffer
	require.NoError(t, reports.Write(&out, format, r, options))
	return out.String()
}
