package scenarios_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios"
	"github.com/rollsim/rollsim/scenarios/result"
)

const splitAndFull = `
variant = [
  { name = "split", policies = { rollout = "split-hash" } },
  { name = "full", policies = { rollout = "full-hash" } },
]`

// reported lists the discoveries as METRIC/REASON/POOLS, and checks that each one's file holds.
func reported(t *testing.T, e *scenarios.Exploration) (kinds []string) {
	t.Helper()
	for _, d := range e.Discoveries {
		kinds = append(kinds, fmt.Sprint(d.Metric, "/", d.Reason, "/", d.Pools))
		shrunk, err := scenarios.Parse(d.File, []byte(d.Source), scenarios.LoadOptions{})
		require.NoError(t, err, d.Source)
		require.Len(t, shrunk.Variants, 2)
		passes(t, shrunk)
	}
	return kinds
}

func leftOut(e *scenarios.Exploration, metric record.Metric) (runs int) {
	for _, c := range e.Comparisons {
		if c.Metric == metric {
			runs += c.LeftOut()
		}
	}
	return runs
}

func TestAgainstReportsTheLostSecretsAndNotWhatBothHave(t *testing.T) {
	e := search(t, plainAzure+"\n"+plainWindows+splitAndFull, scenarios.LoadOptions{}, scenarios.ExploreOptions{Runs: 40, Against: "full"})
	assert.Contains(t, reported(t, e), "missing_secrets/token-gone/replace")
	for _, d := range e.Discoveries {
		assert.NotEqual(t, "windows", d.Pools, "no rollout policy bears on Windows")
	}
	assert.Positive(t, leftOut(e, record.ParallelUpgradeViolations))
}

func TestAVariantAgainstItselfReportsNothing(t *testing.T) {
	source := plainKubeVirt + "\n" + plainWindows + "\nexplore.takeover = true" + splitAndFull
	e := search(t, source, scenarios.LoadOptions{}, scenarios.ExploreOptions{Runs: 40, Against: "split"})
	assert.Empty(t, e.Discoveries)
	require.NotEmpty(t, e.Comparisons)
	for _, c := range e.Comparisons {
		assert.Equal(t, c.Baseline, c.Shared)
	}
}

// These variants run the same code. Only their dice differ, and with them who loses which race.
func TestAgainstDoesNotReportLuck(t *testing.T) {
	source := plainWindows + `
explore = { faults = ["api-error"], changes = ["wmco"] }
variant = [{ name = "a" }, { name = "b", override = { seed_offset = 5000 } }]`
	e := search(t, source, scenarios.LoadOptions{}, scenarios.ExploreOptions{Runs: 300, Against: "b"})
	assert.Empty(t, reported(t, e))
	assert.True(t, slices.ContainsFunc(e.Comparisons, func(c result.Comparison) bool { return c.Rare > 0 }),
		"no history was lucky for b, so this shows nothing: %+v", e.Comparisons)
}

func TestAgainstTellsPoolsAndReasonsApart(t *testing.T) {
	const fleet = `
cluster = [{ name = "c", platform = "kubevirt", pool = [{ name = "p", replicas = 1 }, { name = "q", replicas = 1 }] }]
explore = { changes = [], faults = [] }
`
	for name, c := range map[string]struct {
		source string
		want   []string
	}{
		"another pool": {`change = [
  { at = "1h", pools = "c/p", set = { config = "b" }, variants = ["a", "neither"] },
  { at = "1h", pools = "c/q", set = { config = "b" }, variants = ["b"] }]
variant = [{ name = "a" }, { name = "b" }, { name = "neither" }]`, []string{"orphaned_secrets/user-data-left/replace"}},
		"the same pool": {`change = [
  { at = "1h", pools = "c/p", set = { config = "b" }, variants = ["a"] },
  { at = "2h", set = { config = "c" }, variants = ["b"] }]
variant = [{ name = "a" }, { name = "b" }]`, nil},
		"another reason": {`change = [{ at = "1h", pools = "c/p", set = { config = "b" } }, { at = "5h", set = { trust_bundle_content = "b" } }]
variant = [{ name = "a", policies = { secrets = "delete-eagerly" } }, { name = "b" }]`, []string{"missing_secrets/user-data-gone/replace"}},
	} {
		e := search(t, fleet+c.source, scenarios.LoadOptions{}, scenarios.ExploreOptions{Runs: 1, Against: "b"})
		assert.Equal(t, c.want, reported(t, e), name)
	}
}

func TestFlagsChoosePoliciesForOneSideAndEditTheWorldOfBoth(t *testing.T) {
	source := plainKubeVirt + `
change = [{ at = "1h", set = { config = "b" } }]
explore = { changes = [], faults = [] }
variant = [{ name = "ours", preset = "recommended" }, { name = "wide", preset = "recommended", override = { "pool.max_surge" = 2 } }]`
	load := scenarios.LoadOptions{Policies: []string{"secrets=keep-by-platform"}, Set: []string{"pool.max_surge=3"}}
	e := search(t, source, load, scenarios.ExploreOptions{Runs: 1, Against: "wide"})
	assert.Equal(t, []string{"preset recommended"}, e.Search.Against.Policies)
	assert.Equal(t, []string{"orphaned_secrets/user-data-left/replace"}, reported(t, e))

	s, err := scenarios.Parse("s.toml", []byte(source), scenarios.LoadOptions{})
	require.NoError(t, err)
	_, err = scenarios.Explore(t.Context(), s, &s.Variants[0], scenarios.ExploreOptions{Against: "wde"})
	require.ErrorContains(t, err, `unknown variant "wde"`)

	s, err = scenarios.Parse("s.toml", []byte(plainAWS+`
variant = [{ name = "a" }, { name = "b", override = { "cluster.release" = "4.22" } }]`), scenarios.LoadOptions{})
	require.NoError(t, err)
	_, err = scenarios.Explore(t.Context(), s, &s.Variants[0], scenarios.ExploreOptions{Against: "b"})
	require.ErrorContains(t, err, "the same history would not fit both variants")
}

func TestShardsOfAComparisonMergeToTheWhole(t *testing.T) {
	source := plainWindows + `
variant = [{ name = "a", policies = { windows = "cluster-label-rollback" } }, { name = "b" }]`
	options := scenarios.ExploreOptions{Runs: 45, Against: "b"}
	whole := search(t, source, scenarios.LoadOptions{}, options)
	require.NotEmpty(t, whole.Discoveries)
	var shards []*scenarios.Exploration
	for i := range 3 {
		options.Shard = scenarios.Shard{Index: i, Count: 3}
		read, err := scenarios.ReadExploration("shard.json", []byte(jsonOf(t, search(t, source, scenarios.LoadOptions{}, options))))
		require.NoError(t, err)
		shards = append(shards, read)
	}
	merged, err := scenarios.MergeExplorations([]string{"0", "1", "2"}, shards)
	require.NoError(t, err)
	assert.Equal(t, jsonOf(t, whole), jsonOf(t, merged))
}

func TestSystematicSearchAgainstABaseline(t *testing.T) {
	const source = `
windows = [{ name = "w", machine_sets = [{ name = "a", replicas = 1 }] }]
change = [{ at = "1h", wmco = "v2" }]
variant = [{ name = "upstream" }, { name = "ours", preset = "recommended" }, { name = "label", policies = { windows = "cluster-label" } }]`
	against := func(baseline string) *scenarios.Exploration {
		return search(t, source, scenarios.LoadOptions{}, scenarios.ExploreOptions{Systematic: true, Against: baseline})
	}
	assert.Equal(t, []string{"stuck/controller-idle/windows"}, reported(t, against("ours")))
	shared := against("label")
	assert.Empty(t, shared.Discoveries)
	assert.True(t, slices.ContainsFunc(shared.Comparisons, func(c result.Comparison) bool { return c.LeftOut() > 0 }))
}
