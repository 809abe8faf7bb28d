package scenarios

import (
	"bytes"
	"fmt"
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

func TestDroppingAnInputFromTheFormulaRollsThePool(t *testing.T) {
	for _, c := range []struct {
		policy, input string
		nodes         int
	}{
		{"full-hash", "release_haproxy_image", 2}, {"full-hash", "pull_secret_name", 2}, {"full-hash", "subnet", 2}, {"full-hash", "node_labels", 0},
		{"split-hash-tracked", "core_rendering", 2}, {"split-hash-tracked", "release_haproxy_image", 0}, {"versioned-hash", "core_rendering", 0},
	} {
		change := fmt.Sprintf(`
[[change]]
at = "1m"
operator = "v2"
set = { manifest_rendering = false }

[[variant]]
name = "proposed"
policies = { rollout = %q }
operator.v2.policies = { rollout = { use = %[1]q, ignore = [%q] } }`, c.policy, c.input)
		_, plan := planLines(t, smallDump("", ""), "", change, ImportOptions{})
		pool := plan.Variants[0].Pools[0]
		assert.Equal(t, []int{c.nodes, min(c.nodes, 1)}, []int{pool.Nodes, pool.Spurious}, c)
	}
}

func TestPlanNamesABudgetThatItDidNotUse(t *testing.T) {
	budget := objectDump("policy/v1", "PodDisruptionBudget", "name: db, namespace: app", "maxUnavailable: 0")
	for _, dumps := range [][2]string{{budget, budget}, {"", budget}} {
		_, plan := planLines(t, smallDump("", sized("a"))+dumps[0], smallDump("", sized("b"))+dumps[1], "", ImportOptions{})
		assert.Regexp(t, `PodDisruptionBudget was seen and not used.*\(app/db\)`, fmt.Sprint(plan.Assumed))
		assert.True(t, plan.Known())
	}
}

func TestMachinesThatTheCloudRefusesAreNotExtra(t *testing.T) {
	const surge = "replicas: 3, management: {upgradeType: Replace, replace: {strategy: RollingUpdate, rollingUpdate: {maxSurge: 3}}}, "
	for fault, want := range map[string]int{
		"max_machines = 3\nfor = 'forever'": 0, "max_machines = 4\nfor = 'forever'": 1, "max_machines = 5\nfor = 'forever'": 2,
		"max_machines = 9\nfor = 'forever'": 3, "max_machines = 3\nfor = '5m'": 3,
	} {
		_, plan := planLines(t, smallDump("", surge+sized("a")), smallDump("", surge+sized("b")), "[[fault]]\nkind = 'capacity'\n"+fault, ImportOptions{})
		assert.Equal(t, want, plan.Variants[0].Pools[0].ExtraMachines, fault)
	}
}

func TestPlanSaysWhatIsTakenBack(t *testing.T) {
	for later, want := range map[string][]string{
		"set = { instance_type = 'a' }":                                  {"instance_type"},
		"pools = '*/p'\nset = { instance_type = 'a' }":                   {"instance_type"},
		"pools = 'ns.c/q'\nset = { instance_type = 'a' }":                nil,
		"set = { instance_type = 'c' }":                                  nil,
		"release = '4.20.7'\n[[change]]\nat = '40m'\nrelease = '4.20.8'": {"release"},
	} {
		other := poolDump("q", "")
		_, plan := planLines(t, smallDump("", sized("a"))+other, smallDump("", sized("b"))+other, "[[change]]\nat = '20m'\n"+later, ImportOptions{})
		assert.Equal(t, want, plan.Variants[0].Pools[0].TakenBack, later)
	}
}
