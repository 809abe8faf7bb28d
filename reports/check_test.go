package reports_test

import (
	"io"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/reports"
	"github.com/rollsim/rollsim/scenarios"
)

func TestAMetricThatWasNotMeasuredIsNotShownAsZero(t *testing.T) {
	data, err := os.ReadFile("../scenarios/testdata/result-format-1.json")
	require.NoError(t, err)
	old, err := scenarios.ReadResult("old", data)
	require.NoError(t, err)
	for _, format := range []reports.Format{reports.Text, reports.Markdown, reports.JSON, reports.JUnit} {
		assert.NotContains(t, write(t, format, old, reports.Options{}), "invariant_violations", format)
	}
	rows := strings.Split(write(t, reports.CSV, old, reports.Options{}), "\n")
	assert.Contains(t, rows[0], "invariant_violations")
	assert.True(t, strings.HasSuffix(rows[1], ","), rows[1])
}

func TestWhatNoRunCouldProduceIsRefused(t *testing.T) {
	var options reports.Options
	noMiss, otherPlan := result("s", "a"), result("s", "a")
	noMiss.Scenarios[0].Variants[0].Expectations[0].Miss = nil
	otherPlan.Plan = &scenarios.Plan{Variants: []scenarios.VariantPlan{{Name: "b"}}}
	for _, format := range reports.Formats() {
		for _, r := range []*scenarios.Result{nil, noMiss, otherPlan} {
			assert.Error(t, reports.Write(io.Discard, format, r, options))
		}
		for _, r := range []*scenarios.Result{
			{}, {Plan: &scenarios.Plan{}}, {Scenarios: []scenarios.ScenarioResult{{}}},
			{Scenarios: []scenarios.ScenarioResult{{}}, Plan: &scenarios.Plan{}},
			{Scenarios: []scenarios.ScenarioResult{{Variants: []scenarios.VariantResult{{}, {Seeds: 1}}}}},
		} {
			assert.NoError(t, reports.Write(io.Discard, format, r, options))
		}
	}

	replay := replays(result("s", "a"))[0]
	explain := func(groups ...scenarios.Group) error {
		return reports.WriteExplanation(io.Discard, &scenarios.Explanation{Replay: replay, Groups: groups}, options)
	}
	require.NoError(t, explain())
	for i, err := range []error{
		explain(scenarios.Group{}),
		explain(scenarios.Group{Findings: []record.Finding{{}}, Chain: []scenarios.Link{{Step: 7}}}),
		reports.WriteExplanation(io.Discard, nil, options),
		reports.WriteExplanation(io.Discard, &scenarios.Explanation{}, options),
		reports.WriteTrace(io.Discard, scenarios.Replay{}),
		reports.WriteExploration(io.Discard, nil, "", options),
		reports.WriteDiscoveries(t.TempDir(), nil),
		reports.WriteFolder(t.Context(), t.TempDir(), nil, nil),
		reports.WriteFolder(t.Context(), t.TempDir(), result("s", "a"), []scenarios.Replay{{}}),
	} {
		assert.Error(t, err, i)
	}
}

func TestAFigureThatIsNoNumberIsRefused(t *testing.T) {
	for _, x := range []float64{math.NaN(), math.Inf(1)} {
		for _, edit := range []func(*scenarios.Summary){
			func(s *scenarios.Summary) { s.Mean = x },
			func(s *scenarios.Summary) { s.P50 = x },
			func(s *scenarios.Summary) { s.Interval = &scenarios.Interval{High: x} },
		} {
			r := result("s", "a")
			v := &r.Scenarios[0].Variants[0]
			for m, sum := range v.Metrics {
				edit(&sum)
				v.Metrics[m] = sum
			}
			assert.ErrorContains(t, reports.WriteFolder(t.Context(), t.TempDir(), r, nil), `variant "a"`)
		}
	}
}

func TestANumberThatIsNoMetricIsNamed(t *testing.T) {
	r := result("s", "a")
	v := &r.Scenarios[0].Variants[0]
	v.Expectations[0].Metric = 200
	v.Findings = append(v.Findings, scenarios.Finding{Metric: 200})
	for _, format := range []reports.Format{reports.Text, reports.Markdown, reports.JUnit} {
		assert.Contains(t, write(t, format, r, reports.Options{}), "Metric(200)", format)
	}
	assert.ErrorContains(t, reports.WriteFolder(t.Context(), t.TempDir(), r, nil), "200 is no metric")
}
