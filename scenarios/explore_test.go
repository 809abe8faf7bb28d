package scenarios_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios"
)

// Fleets to which nothing happens.
const (
	plainAWS      = `cluster = [{ name = "c", pool = [{ name = "p", replicas = 3 }] }]`
	plainKubeVirt = `cluster = [{ name = "c", platform = "kubevirt", pool = [{ name = "p", replicas = 3 }] }]`
	plainAzure    = `cluster = [{ name = "c", platform = "azure", inputs = { shared_ingress = true }, pool = [{ name = "p", replicas = 3 }] }]`
	plainMirror   = `cluster = [{ name = "c", release = "4.23.0", pool = [{ name = "p", replicas = 2, inputs = { kubelet_config = "a" } }] }]`
	bareMirror    = `cluster = [{ name = "c", release = "4.23.0", pool = [{ name = "p", replicas = 3 }] }]`
	plainInPlace  = `cluster = [{ name = "c", platform = "agent", pool = [{ name = "p", replicas = 3, upgrade = "in-place" }] }]`
	plainWindows  = `windows = [{ name = "w", machine_sets = [{ name = "a", replicas = 2 }, { name = "b", replicas = 1 }], byoh = 1 }]`
)

func search(t *testing.T, source string, load scenarios.LoadOptions, options scenarios.ExploreOptions) *scenarios.Exploration {
	t.Helper()
	s, err := scenarios.Parse("fleet.toml", []byte(source), load)
	require.NoError(t, err)
	e, err := scenarios.Explore(t.Context(), s, &s.Variants[0], options)
	require.NoError(t, err)
	return e
}

// discover searches 2,000 histories at most, and stops once it has seen each of the metrics violated.
func discover(t *testing.T, source string, load scenarios.LoadOptions, wanted ...record.Metric) []scenarios.Discovery {
	t.Helper()
	const batch = 100
	var found []scenarios.Discovery
	for first := uint64(1); first <= 2000 && len(wanted) > 0; first += batch {
		for _, d := range search(t, source, load, scenarios.ExploreOptions{Runs: batch, FirstSeed: &first}).Discoveries {
			if i := slices.Index(wanted, d.Metric); i >= 0 {
				found, wanted = append(found, d), slices.Delete(wanted, i, i+1)
			}
		}
	}
	require.Empty(t, wanted, "not found in 2,000 histories")
	return found
}

func passes(t *testing.T, loaded ...*scenarios.Scenario) {
	t.Helper()
	result, err := scenarios.Run(t.Context(), loaded, scenarios.RunOptions{})
	require.NoError(t, err)
	for _, s := range result.Scenarios {
		for _, v := range s.Variants {
			assert.NotEmpty(t, v.Expectations, s.Name)
			assert.True(t, v.Passed, "%s, variant %s", s.Name, v.Name)
		}
	}
}

func TestExploreRediscoversTheIncidents(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes minutes under the race detector")
	}
	var found, small int
	for _, c := range []struct {
		policy, fleet string
		wanted        []record.Metric
	}{
		{"secrets=delete-eagerly", plainKubeVirt, []record.Metric{record.MissingSecrets}},
		{"secrets=keep-by-platform", plainKubeVirt, []record.Metric{record.OrphanedSecrets}},
		{"rollout=full-hash", plainAzure, []record.Metric{record.SpuriousRollouts}},
		{"rollout=split-hash", plainAzure, []record.Metric{record.MissingSecrets, record.MissedRollouts}},
		{"mirror=delete-when-absent", plainMirror, []record.Metric{record.ConfigGaps}},
		{"mirror=keep-while-pool-has-source", plainMirror, []record.Metric{record.ConfigGaps}},
		{"mirror=keep-while-pool-has-source", bareMirror, []record.Metric{record.ConfigGaps}},
		{"mirror=keep-mirrored", plainMirror, []record.Metric{record.OrphanedConfigMaps}},
		{"windows=per-machineset", plainWindows, []record.Metric{record.ParallelUpgradeViolations}},
		{"windows=cluster-label-rollback", plainWindows, []record.Metric{record.MissedRollouts}},
		{"completion=native-counters", plainAWS + "\n[explore]\nfaults = [\"stale-status\", \"api-error\", \"restart\"]", []record.Metric{record.PrematureCompletions}},
	} {
		t.Run(c.policy, func(t *testing.T) {
			for _, d := range discover(t, c.fleet, scenarios.LoadOptions{Preset: "recommended", Policies: []string{c.policy}}, c.wanted...) {
				if found++; d.Changes+d.Faults <= 3 {
					small++
				}
				shrunk, err := scenarios.Parse(d.File, []byte(d.Source), scenarios.LoadOptions{})
				require.NoError(t, err, d.Source)
				passes(t, shrunk)
			}
		})
	}
	assert.Greater(t, small, found*2/3, "most findings shrink to three changes and faults")
}

func TestRecommendedSurvivesASliceOfTheSearch(t *testing.T) {
	for name, runs := range map[string]int{"mixed-fleet": 200, "any-fleet": 1000} {
		if testing.Short() {
			runs /= 2
		}
		loaded, err := scenarios.Load(name, scenarios.LoadOptions{Variants: []string{"ours"}})
		require.NoError(t, err)
		e, err := scenarios.Explore(t.Context(), loaded[0], &loaded[0].Variants[0], scenarios.ExploreOptions{Runs: runs})
		require.NoError(t, err)
		assert.Empty(t, e.Discoveries, name)
		assert.Equal(t, runs, e.Runs, name)
		assert.Greater(t, e.Takeovers, runs/3, name)
		for _, c := range slices.Concat(e.Changes, e.Faults) {
			assert.Positive(t, c.Runs, "%s: no %s was tried", name, c.Kind)
		}
	}
}

func TestASearchCountsClusterAPIsOwnDefectsApart(t *testing.T) {
	for file, reason := range map[string]record.Reason{
		"duplicate-machine":          record.DuplicateMachine,
		"twin-machineset":            record.TwinMachineSet,
		"lost-create":                record.InfraMachineDeleted,
		"mixed-counters-cluster-api": record.EarlyCounters,
	} {
		source, err := os.ReadFile("found/" + file + ".toml")
		require.NoError(t, err)
		asWritten := string(source) + "\n[explore]\nchanges = []\nfaults = []"
		e := search(t, asWritten, scenarios.LoadOptions{Preset: "recommended"}, scenarios.ExploreOptions{Runs: 3})
		assert.Empty(t, e.Discoveries, file)
		require.Len(t, e.Apart, 1, file)
		assert.Equal(t, string(reason), e.Apart[0].Kind)
		assert.Equal(t, 3, e.Apart[0].Runs)
	}
}

func TestFindingsInRandomFleetsShowInTheirFiles(t *testing.T) {
	e := search(t, plainAWS+"\nexplore.random_fleets = true", scenarios.LoadOptions{}, scenarios.ExploreOptions{Runs: 100})
	pools := map[string]bool{}
	for _, d := range e.Discoveries {
		pools[d.Pools] = true
		shrunk, err := scenarios.Parse(d.File, []byte(d.Source), scenarios.LoadOptions{})
		require.NoError(t, err, d.Source)
		passes(t, shrunk)
		explanation, err := scenarios.Explain(t.Context(), shrunk, scenarios.ExplainOptions{Seed: 1})
		require.NoError(t, err)
		assert.True(t, slices.ContainsFunc(explanation.Outcome.Findings, func(f record.Finding) bool {
			return f.Message == d.Finding.Message
		}), d.Source)
	}
	assert.Len(t, pools, 3, "the scenario's own fleet has only one sort of pool")
}

func TestASearchSumsTheExcusedActs(t *testing.T) {
	// The planner's cache hides that the limit has been lowered.
	const source = `
cluster = [{ name = "c", pool = [{ name = "p", replicas = 3, max_surge = 0, max_unavailable = 3 }] }]
change = [{ at = "1h", set = { config = "b" } }, { at = "1h5m", max_unavailable = 1 }]
fault = [{ at = "50m", for = "2h", kind = "cache-lag", process = "capi", resource = "machinedeployment", lag = "10m" }]
explore = { changes = [], faults = [] }`
	const runs = 5
	s, err := scenarios.Parse("s.toml", []byte(source), scenarios.LoadOptions{Preset: "recommended"})
	require.NoError(t, err)
	// History N, having nothing added, is seed N+1.
	plain, err := scenarios.Run(t.Context(), []*scenarios.Scenario{s}, scenarios.RunOptions{Seeds: runs})
	require.NoError(t, err)
	want := int(plain.Scenarios[0].Variants[0].Metrics[record.ExcusedActs].Mean*runs + 0.5)
	require.Positive(t, want)

	options := scenarios.ExploreOptions{Runs: runs, FirstSeed: new(uint64(0))}
	e := search(t, source, scenarios.LoadOptions{Preset: "recommended"}, options)
	assert.Equal(t, want, *e.ExcusedActs)
	require.Len(t, e.Excused, 1)
	assert.Equal(t, string(record.UnseenEdit), e.Excused[0].Kind)
	assert.Equal(t, want, e.Excused[0].Times)
}

// The first folder holds histories that once broke our policies or misled an
// observer, and the second those that break upstream's.
func TestWhatTheSearchHasFound(t *testing.T) {
	for _, folder := range []string{"testdata/survived", "found"} {
		loaded, err := scenarios.Load(folder, scenarios.LoadOptions{})
		require.NoError(t, err)
		passes(t, loaded...)
	}
}

// Each file's expectations come from upstream's source, or from the definition of a metric.
func TestTheModelAgreesWithTheSource(t *testing.T) {
	loaded, err := scenarios.Load("testdata/model", scenarios.LoadOptions{})
	require.NoError(t, err)
	passes(t, loaded...)
}

func TestRecommendedCostsLittleMoreThanUpstream(t *testing.T) {
	for _, fleet := range []string{plainAWS, plainKubeVirt, plainAzure, plainMirror, plainInPlace} {
		s, err := scenarios.Parse("cost.toml", []byte(fleet+`
change = [{ at = "1h", set = { config = "b" } }]
variant = [{ name = "upstream" }, { name = "ours", preset = "recommended" }]`), scenarios.LoadOptions{})
		require.NoError(t, err)
		result, err := scenarios.Run(t.Context(), []*scenarios.Scenario{s}, scenarios.RunOptions{})
		require.NoError(t, err)
		ratio := func(m record.Metric) float64 {
			variants := result.Scenarios[0].Variants
			return variants[1].Metrics[m].Mean / variants[0].Metrics[m].Mean
		}
		t.Logf("time %.3f, writes %.3f: %s", ratio(record.RolloutSeconds), ratio(record.APIWrites), fleet)
		assert.LessOrEqual(t, ratio(record.RolloutSeconds), 1.05, fleet)
		assert.LessOrEqual(t, ratio(record.APIWrites), 1.25, fleet)
	}
}

func jsonOf(t *testing.T, e *scenarios.Exploration) string {
	var out bytes.Buffer
	require.NoError(t, e.WriteJSON(&out))
	return out.String()
}

func TestExploreIsTheSameOnAnyCoresAndShards(t *testing.T) {
	whole := search(t, plainKubeVirt, scenarios.LoadOptions{}, scenarios.ExploreOptions{Runs: 60, Jobs: 1})
	require.NotEmpty(t, whole.Discoveries)
	assert.Equal(t, jsonOf(t, whole), jsonOf(t, search(t, plainKubeVirt, scenarios.LoadOptions{}, scenarios.ExploreOptions{Runs: 60, Jobs: 5})))

	var files []string
	var shards []*scenarios.Exploration
	for i := range 3 {
		shard := search(t, plainKubeVirt, scenarios.LoadOptions{}, scenarios.ExploreOptions{Runs: 60, Shard: scenarios.Shard{Index: i, Count: 3}})
		read, err := scenarios.ReadExploration("shard.json", []byte(jsonOf(t, shard)))
		require.NoError(t, err)
		files, shards = append(files, fmt.Sprintf("%d.json", i)), append(shards, read)
	}
	merged, err := scenarios.MergeExplorations(files, shards)
	require.NoError(t, err)
	assert.Equal(t, jsonOf(t, whole), jsonOf(t, merged))

	_, err = scenarios.MergeExplorations(files[:2], shards[:2])
	require.EqualError(t, err, "shard 2/3 is missing")
	shards[1].Runs--
	_, err = scenarios.MergeExplorations(files, shards)
	require.ErrorContains(t, err, "1.json: shard 1/3 is truncated")
	shards[1].Search.FirstSeed++
	_, err = scenarios.MergeExplorations(files, shards)
	require.ErrorContains(t, err, "1.json: it does not match 0.json")
}

func TestSystematicSearchFindsTheOneBadCall(t *testing.T) {
	// One failed call, between WICD's version and the uncordon, leaves a node cordoned for good.
	const source = `
windows = [{ name = "w", machine_sets = [{ name = "a", replicas = 1 }] }]
change = [{ at = "1h", wmco = "v2" }]`
	upstream := search(t, source, scenarios.LoadOptions{}, scenarios.ExploreOptions{Systematic: true})
	assert.Equal(t, 1+2*upstream.Search.Calls+upstream.Search.Writes, upstream.Runs)
	for _, c := range upstream.Faults {
		assert.Equal(t, c.Runs, c.Times, "each case strikes once")
	}
	assert.Equal(t, upstream.Runs-1, upstream.Faults[0].Runs+upstream.Faults[1].Runs, "every case strikes")
	require.Len(t, upstream.Discoveries, 1)
	assert.Equal(t, record.Stuck, upstream.Discoveries[0].Metric)

	assert.Empty(t, search(t, source, scenarios.LoadOptions{Preset: "recommended"}, scenarios.ExploreOptions{Systematic: true}).Discoveries)
}

func TestAnInterruptedSearchKeepsWhatItFound(t *testing.T) {
	s, err := scenarios.Parse("fleet.toml", []byte(plainKubeVirt), scenarios.LoadOptions{})
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	runs := 0
	e, err := scenarios.Explore(ctx, s, &s.Variants[0], scenarios.ExploreOptions{Time: time.Hour, Progress: func(int, int) {
		if runs++; runs == 50 {
			cancel()
		}
	}})
	require.NoError(t, err)
	assert.True(t, e.Partial)
	require.NotEmpty(t, e.Discoveries)
	for _, d := range e.Discoveries {
		shrunk, err := scenarios.Parse(d.File, []byte(d.Source), scenarios.LoadOptions{Registry: policies.Builtin()})
		require.NoError(t, err)
		passes(t, shrunk)
	}
}
