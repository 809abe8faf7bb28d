package scenarios

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/record"
)

func TestPlanGivesTheSizeThatTheRunLeft(t *testing.T) {
	const paused = `, pausedUntil: "true"`
	for name, c := range map[string]struct {
		before, after, change string
		want                  int32
	}{
		"scaled":          {"replicas: 3", "replicas: 6", "", 6},
		"in place":        {"replicas: 3, management: {upgradeType: InPlace}", "", "[[change]]\nreplicas = 1", 1},
		"paused":          {"replicas: 3" + paused, "replicas: 6" + paused, "", 3},
		"paused, resumed": {"replicas: 3" + paused, "replicas: 6" + paused, "[[change]]\nat = '1h'\npaused = false", 6},
		"refused release": {"replicas: 3", "", "[[change]]\nreplicas = 6\nrelease = '4.22.0'", 3},
		"deleted":         {"replicas: 3", "", "[[change]]\ndelete = true", 0},
	} {
		after := ""
		if c.after != "" {
			after = smallDump("", c.after)
		}
		_, plan := planLines(t, smallDump("", c.before), after, c.change, ImportOptions{})
		assert.Equal(t, c.want, plan.Variants[0].Pools[0].ReplicasAfter, name)
	}
}

// The first release wrote the JSON files in this folder. Never write them again.
const planShards = "testdata/plan-shards/"

func stored(t *testing.T, r *Result) string {
	var out bytes.Buffer
	require.NoError(t, r.WriteJSON(&out))
	return out.String()
}

func TestPlanShardsOfTheFirstReleaseMergeAsTheyDid(t *testing.T) {
	var parts []Part
	for _, name := range []string{"0.json", "1.json"} {
		data, err := os.ReadFile(planShards + name)
		require.NoError(t, err)
		r, err := ReadResult(name, data)
		require.NoError(t, err)
		assert.JSONEq(t, string(data), stored(t, r), "no newer metric may appear as zero")
		parts = append(parts, Part{File: name, Result: r})
	}
	merged, err := Merge(parts)
	require.NoError(t, err)
	want, err := os.ReadFile(planShards + "merged.json")
	require.NoError(t, err)
	assert.JSONEq(t, string(want), stored(t, merged))
}

func TestPlanDecidesOnReasonsThatSurviveShards(t *testing.T) {
	fleet, err := Import([]string{planShards + "dump.yaml"}, ImportOptions{Change: planShards + "change.toml"})
	require.NoError(t, err)
	s, err := fleet.Scenario("fleet.toml", LoadOptions{})
	require.NoError(t, err)
	plan := func(shard Shard) *Result {
		r, err := Run(t.Context(), []*Scenario{s}, RunOptions{Seeds: 2, KeepRuns: true, Shard: shard})
		require.NoError(t, err)
		r.Plan = fleet.Plan(s, r)
		return r
	}
	var parts []Part
	for i := range 3 {
		r, err := ReadResult("shard", []byte(stored(t, plan(Shard{Index: i, Count: 3}))))
		require.NoError(t, err)
		parts = append(parts, Part{Result: r})
	}
	merged, err := Merge(parts)
	require.NoError(t, err)
	assert.Equal(t, stored(t, plan(Shard{})), stored(t, merged))

	ran := merged.Scenarios[0].Variants[0].Pools
	assert.Equal(t, record.ReleaseRefused, ran[0].BlockedReason)
	ran[0].Blocked, ran[1].Blocked = "other words", "its release is not the trouble"
	pools := fleet.Plan(s, merged).Variants[0].Pools
	assert.Equal(t, []Rolls{RollsUnknown, RollsBlocked}, []Rolls{pools[0].Rolls, pools[1].Rolls})
}
