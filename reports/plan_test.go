package reports_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/reports"
	"github.com/rollsim/rollsim/scenarios"
)

type poolEdit func(i int, pool *scenarios.PoolPlan, ran *scenarios.PoolResult)

func always(x float64) scenarios.Range { return scenarios.Range{Mean: x, Min: x, Max: x} }

// planned returns a plan in which ten pools start each day, and take half an hour. Every other one has 12 nodes, and the rest 2.
func planned(pools int, edit poolEdit) *scenarios.Result {
	v := scenarios.VariantResult{Name: "a", Base: "a", Passed: true, Seeds: 20, PlannedSeeds: 20, FirstSeed: 1}
	plan := scenarios.VariantPlan{Name: "a"}
	var finish float64
	for i := range pools {
		finish = float64(i/10*86400 + 1800)
		name, nodes := fmt.Sprint("c/p", i), 2+i%2*10
		pool := scenarios.PoolPlan{
			Name: name, Rolls: scenarios.RollsYes, Upgrade: api.Replace, Causes: []string{"config"}, Wanted: 1, ExtraMachines: 1,
			Replicas: int32(nodes), ReplicasAfter: int32(nodes), Nodes: nodes, Rollout: scenarios.Quantiles{P50: 1500, P95: 1800},
		}
		ran := scenarios.PoolResult{Name: name, Metrics: map[record.Metric]scenarios.Range{
			record.FinishSeconds: always(finish), record.RolloutSeconds: always(1800), record.SurgeNodeSeconds: always(1800),
		}}
		if edit != nil {
			edit(i, &pool, &ran)
		}
		plan.Pools, v.Pools = append(plan.Pools, pool), append(v.Pools, ran)
	}
	v.Metrics = map[record.Metric]scenarios.Summary{
		record.FinishSeconds:          {Quantiles: scenarios.Quantiles{P50: finish - 300, P95: finish}},
		record.RolloutSeconds:         {Quantiles: scenarios.Quantiles{P50: 1500, P95: 1800}},
		record.PeakExtraMachines:      {Range: always(10)},
		record.PeakClusterUnavailable: {Range: always(3)},
		record.PeakUnavailable:        {Range: always(1)},
	}
	s := scenarios.ScenarioResult{Name: "fleet", Source: "[[change]]\nat = \"2h\"\n", Variants: []scenarios.VariantResult{v}}
	return &scenarios.Result{Scenarios: []scenarios.ScenarioResult{s}, Plan: &scenarios.Plan{Variants: []scenarios.VariantPlan{plan}}}
}

func block(pool *scenarios.PoolPlan, ran *scenarios.PoolResult, why string) {
	pool.Rolls, pool.Nodes, pool.ExtraMachines, pool.Blocked = scenarios.RollsBlocked, 0, 0, why
	ran.Blocked, ran.Metrics[record.Blocked], ran.Metrics[record.FinishSeconds] = why, always(1), always(99*86400)
}

func unwrapped(t *testing.T, format reports.Format, r *scenarios.Result) string {
	t.Helper()
	return strings.Join(strings.Fields(write(t, format, r, reports.Options{})), " ")
}

func TestAPlanLeadsWithTheAnswer(t *testing.T) {
	for _, format := range []reports.Format{reports.Text, reports.Markdown} {
		rest := unwrapped(t, format, planned(30, nil))
		for _, part := range []string{
			"30 of 30 pools will roll", "the fleet finishes after 2d25m (p50), or after 2d30m (p95)",
			"at most 3 nodes down at once in any one cluster", "at most 10 spare machines", "nothing is blocked",
			"+24h30m", "Pools that decide the finish", "c/p20 starts after 2d, takes about 30m", "c/p1 and 14 more", "c/p0 and 14 more",
		} {
			var found bool
			_, rest, found = strings.Cut(rest, part)
			require.True(t, found, "%s lacks %q, or has it out of order", format, part)
		}
	}
}

func TestAPlanSaysWhetherTheFleetFinishes(t *testing.T) {
	type pool = scenarios.PoolPlan
	type run = scenarios.PoolResult
	for want, edit := range map[string]func(*pool, *run){
		"the fleet never finishes: the change is left incomplete in 1 pool": func(p *pool, r *run) { block(p, r, "paused") },
		"the fleet may never finish: 1 pool did not finish in at least one seed": func(p *pool, r *run) {
			block(p, r, "a drain hangs")
			r.Metrics[record.Blocked] = scenarios.Range{Max: 1}
		},
		"it is not known whether the fleet finishes": func(p *pool, r *run) {
			block(p, r, "paused")
			p.Rolls = scenarios.RollsUnknown
		},
		"the upgrade is deferred in 1 pool": func(p *pool, r *run) {
			block(p, r, "deferred")
			p.Rolls, p.Blocked = scenarios.RollsNo, ""
		},
		"the campaign halted, in at least one seed: c/p7": func(_ *pool, r *run) { r.Metrics[record.UnstartedPools] = always(1) },
	} {
		got := unwrapped(t, reports.Text, planned(30, func(i int, p *pool, r *run) {
			if i == 7 {
				edit(p, r)
			}
		}))
		assert.Contains(t, got, want)
		assert.Contains(t, got, "the other pools finish after 2d30m", want)
		assert.NotContains(t, got, "- the fleet finishes", want)
		assert.NotContains(t, got, "99d", "the length of the run is no time of finishing")
	}
}

func TestAPoolThatSlipsToALaterWindowDoesNotStartBeforeIt(t *testing.T) {
	// One seed starts it at once and takes 40m. Another starts it after three days and takes 30m.
	r := planned(2, func(i int, _ *scenarios.PoolPlan, ran *scenarios.PoolResult) {
		if i == 1 {
			ran.Metrics[record.FinishSeconds] = scenarios.Range{Min: 2400, Max: 3*86400 + 1800}
			ran.Metrics[record.RolloutSeconds] = scenarios.Range{Min: 1800, Max: 2400}
		}
	})
	assert.Contains(t, unwrapped(t, reports.Text, r), "c/p1 starts after 3d, takes about 30m")
}

func TestAPlansDatesCountFromItsFirstChange(t *testing.T) {
	for want, first := range map[string]*float64{
		"finishes on Mon 4 Jan 2027 00:25 UTC":            new(0.0),
		"finishes on Mon 4 Jan 2027 02:25 UTC, after 25m": new(7200.0),
		"finishes after 25m":                              nil,
	} {
		r := planned(3, nil)
		r.Plan.Start = time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)
		r.Scenarios[0].Variants[0].FirstChangeSeconds = first
		assert.Contains(t, unwrapped(t, reports.Text, r), want)
	}
}

func TestAPlanFromBeforeFinishSecondsClaimsNoFinish(t *testing.T) {
	r := planned(3, func(_ int, _ *scenarios.PoolPlan, ran *scenarios.PoolResult) {
		delete(ran.Metrics, record.FinishSeconds)
	})
	delete(r.Scenarios[0].Variants[0].Metrics, record.FinishSeconds)
	delete(r.Scenarios[0].Variants[0].Metrics, record.PeakClusterUnavailable)
	got := unwrapped(t, reports.Text, r)
	assert.Contains(t, got, "the longest rollout takes 25m (p50) to 30m (p95) - at most 1 node down at once in any one pool")
	assert.NotContains(t, got, "finish")
	dir := t.TempDir()
	require.NoError(t, reports.WriteFolder(t.Context(), dir, r, nil))
	assert.NoFileExists(t, filepath.Join(dir, "waves.svg"))
}

func TestAPlanOfUnlikePoolsFitsAComment(t *testing.T) {
	r := planned(5000, func(i int, pool *scenarios.PoolPlan, ran *scenarios.PoolResult) {
		long := fmt.Sprint(i, strings.Repeat("@", 200))
		pool.Causes, pool.Notes = []string{long}, []string{long}
		if i >= 4000 {
			block(pool, ran, long)
		}
	})
	for i := range 300 {
		r.Plan.Assumed = append(r.Plan.Assumed, fmt.Sprint(i, strings.Repeat("@", 200)))
	}
	got := write(t, reports.Markdown, r, reports.Options{})
	assert.Less(t, len(got), 45_000)
	assert.Contains(t, got, "| c/p4000 | blocked |")
	assert.NotContains(t, got, "| replace |", "pools that need attention come first")
	assert.Regexp(t, `Left out to fit a comment: 4,9\d\d more rows with 4,9\d\d pools, of which 9\d\d need attention`, got)
}

func TestAPlansPlotsDoNotGrowWithTheFleet(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, reports.WriteFolder(t.Context(), dir, planned(5000, nil), nil))
	for _, name := range []string{"waves.svg", "spare-machines.svg"} {
		info, err := os.Stat(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.Less(t, info.Size(), int64(60_000), name)
	}
}
