package run

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/scenarios/internal/private"
	"github.com/rollsim/rollsim/scenarios/internal/shard"
	"github.com/rollsim/rollsim/scenarios/result"
)

func storedShard(t *testing.T, scenarios []*result.Scenario, options Options) Part {
	t.Helper()
	file := fmt.Sprintf("%d.json", options.Shard.Index)
	read, err := result.Read(file, []byte(jsonOf(t, runFormula(t, scenarios, options))))
	require.NoError(t, err)
	return Part{file, read}
}

func TestMergeEqualsTheUnshardedRun(t *testing.T) {
	scenarios := slices.Concat(
		parseTwoPools(t, "override = { seeds = 23 }\nexpect.pools.'c/*' = { stuck = 0 }"),
		parseTwoPools(t, "expect = { stuck = { min = 1, share = 0.25 } }"))
	for _, c := range []struct{ seeds, shards int }{{0, 1}, {0, 4}, {0, 30}, {3000, 7}} {
		var parts []Part
		for i := range c.shards {
			parts = append(parts, storedShard(t, scenarios, Options{Seeds: c.seeds, Shard: result.Shard{Index: i, Count: c.shards}}))
			assert.True(t, parts[i].Result.Scenarios[1].Variants[1].Passed, "a shard must not fail a share that the whole meets")
		}
		slices.Reverse(parts)
		merged, err := Merge(parts)
		require.NoError(t, err)
		assert.Equal(t, jsonOf(t, runFormula(t, scenarios, Options{Seeds: c.seeds, KeepRuns: true})), jsonOf(t, merged))
		assert.Equal(t, "two-pools.toml", merged.Scenarios[0].File)
	}
}

func TestMergeRefusesAShardThatDoesNotFit(t *testing.T) {
	scenarios := parseTwoPools(t, "")
	variant := func(r *result.Result) *result.VariantResult { return &r.Scenarios[0].Variants[1] }
	for want, spoil := range map[string]func(*result.Result){
		"is repeated":                   func(r *result.Result) { r.Shard.Index = 0 },
		"is partial":                    func(r *result.Result) { r.Partial = true },
		"is damaged":                    func(r *result.Result) { private.Set(r, []shard.Scenario{}) },
		"has 9 whole runs":              func(r *result.Result) { variant(r).Runs = variant(r).Runs[:9] },
		"seed 99 in place of seed 4":    func(r *result.Result) { variant(r).Runs[1].Seed = 99 },
		"seed 2 is incomplete":          func(r *result.Result) { stored(r)[0].Runs[1][0].Pools = nil },
		`from version "v9"`:             func(r *result.Result) { r.Version = "v9" },
		`has the scenarios ["other"]`:   func(r *result.Result) { r.Scenarios[0].Name = "other" },
		"has a different text":          func(r *result.Result) { r.Scenarios[0].Source += "#" },
		"ran with the flags":            func(r *result.Result) { r.Scenarios[0].Flags = []string{"--preset", "recommended"} },
		"has the variants":              func(r *result.Result) { variant(r).Name = "third" },
		"seeds 1 to 21, not seeds 1 to": func(r *result.Result) { variant(r).PlannedSeeds = 21 },
		"has a different variant":       func(r *result.Result) { variant(r).Pools[0].Replicas++ },
	} {
		parts := []Part{
			storedShard(t, scenarios, Options{Shard: result.Shard{Index: 0, Count: 2}}),
			storedShard(t, scenarios, Options{Shard: result.Shard{Index: 1, Count: 2}}),
		}
		spoil(parts[1].Result)
		_, err := Merge(parts)
		require.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, "1.json: ")
	}
}
