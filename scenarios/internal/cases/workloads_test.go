package cases

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/scenarios"
)

// withDB returns the pool c/p, of three replicas, and the workload db, each with more keys.
func withDB(pool, workload string) string {
	return fmt.Sprintf(`cluster = [{ name = "c", platform = "azure", pool = [{ name = "p", replicas = 3, %s }], `+
		`workload = [{ name = "db", %s }] }]`, pool, workload)
}

func windowsWithDB(nodes, workload string) string {
	return fmt.Sprintf(`windows = [{ name = "w", %s, workload = [{ name = "db", %s }] }]`, nodes, workload)
}

const (
	surgeAll   = `max_surge = 3`
	oneInPlace = `upgrade = "in-place"`
	oneAtATime = `replicas = 3, max_unavailable = 1, startup = "30m"`
	twoSets    = `machine_sets = [{ name = "a", replicas = 1 }, { name = "b", replicas = 1 }]`
	newWMCO    = `{ at = "1h", wmco = "v2" }`
	minute     = 60
)

// With surgeAll, the new nodes are up after 6 minutes. A node is gone 3 minutes after its last eviction.
func TestBudgetsPaceDrains(t *testing.T) {
	checkCases(t, []simCase{
		{
			name: "one at a time", fleet: withDB(surgeAll, oneAtATime), changes: editConfig,
			want:  figures{"evictions": 3, "peak_workload_unavailable": 1, "workload_outage_seconds": 0},
			about: figures{"rollout_seconds": (6 + 2*30 + 3) * minute},
		},
		{
			name: "no budget", fleet: withDB(surgeAll, `replicas = 3, startup = "30m"`), changes: editConfig,
			want:  figures{"evictions": 3, "peak_workload_unavailable": 3},
			about: figures{"rollout_seconds": 9 * minute, "workload_outage_seconds": 30*minute - 10},
		},
		{
			name: "34% unavailable of 3 is 2", fleet: withDB(surgeAll, `replicas = 3, max_unavailable = "34%", startup = "30m"`), changes: editConfig,
			want: figures{"peak_workload_unavailable": 2}, about: figures{"rollout_seconds": (6 + 30 + 3) * minute},
		},
		{
			name: "34% available of 3 is 2", fleet: withDB(surgeAll, `replicas = 3, min_available = "34%", startup = "30m"`), changes: editConfig,
			want: figures{"peak_workload_unavailable": 1}, about: figures{"rollout_seconds": (6 + 2*30 + 3) * minute},
		},
		{
			name: "plain Cluster API", changes: editConfig,
			fleet: `cluster = [{ name = "c", manager = "cluster-api", pool = [{ name = "p", replicas = 3, max_surge = 3 }], ` +
				`workload = [{ name = "db", ` + oneAtATime + ` }] }]`,
			want: figures{"evictions": 3}, about: figures{"rollout_seconds": (6 + 2*30 + 3) * minute},
		},
		{
			name: "pools share a budget, and clusters do not", changes: editConfig,
			fleet: `cluster = [{ name = "c", count = 2, pool = [{ name = "p", count = 3, replicas = 1 }], ` +
				`workload = [{ name = "db", ` + oneAtATime + ` }] }]`,
			want: figures{"evictions": 6, "peak_workload_unavailable": 1}, about: figures{"rollout_seconds": (6 + 2*30 + 3) * minute},
		},
		{
			name: "other pools do not wait", changes: editConfig,
			fleet: `cluster = [{ name = "c", pool = [{ name = "db", replicas = 1 }, { name = "web", replicas = 1 }], ` +
				`workload = [{ name = "db", pools = "d*", ` + oneAtATime + ` }] }]`,
			want:  figures{"c/db evictions": 3, "c/web evictions": 0},
			about: figures{"c/db rollout_seconds": (6 + 2*30 + 3) * minute, "c/web rollout_seconds": 9 * minute},
		},
		{
			name: "a startup longer than settle", changes: editConfig,
			fleet: withDB(surgeAll, `replicas = 3, max_unavailable = 1, startup = "100h"`),
			want:  figures{"evictions": 3}, about: figures{"rollout_seconds": (6 + 200*60 + 3) * minute},
		},
		{
			// Each pod is Pending for the 6 minutes of its node's drain, update and reboot, and the next waits for it to start.
			name: "in place", fleet: withDB(oneInPlace, oneAtATime+`, one_per_node = true`), changes: editConfig,
			want: figures{"evictions": 3, "peak_workload_unavailable": 1}, about: figures{"rollout_seconds": (2*(6+30) + 6) * minute},
		},
		{
			name: "Windows upgraded in place", fleet: windowsWithDB(`byoh = 3`, oneAtATime+`, one_per_node = true`), changes: newWMCO,
			want: figures{"evictions": 3, "peak_workload_unavailable": 1},
		},
		{
			name: "Windows replaced", fleet: windowsWithDB(twoSets, `replicas = 2, min_available = 1, startup = "3h", one_per_node = true`),
			changes: rotateKey, variant: `preset = "recommended"`, want: figures{"evictions": 2, "workload_outage_seconds": 0},
		},
		{
			name: "the autoscaler", fleet: withDB(`autoscale = { min = 1, max = 3 }`, oneAtATime), changes: `{ at = "1h", demand = 1 }`,
			want: figures{"evictions": 2, "peak_workload_unavailable": 1},
		},
		{
			// The second eviction is due 36 minutes after the edit, but nobody asks for it until 60.
			name: "a controller that is down evicts nothing", fleet: withDB(surgeAll, oneAtATime), changes: editConfig,
			faults: `{ kind = "restart", process = "capi", at = "80m", down = "40m" }`,
			want:   figures{"evictions": 3}, about: figures{"rollout_seconds": (60 + 30 + 3) * minute},
		},
	})
}

func TestPodsGoDownWithTheirNodes(t *testing.T) {
	const single = `replicas = 1, startup = "10m"`
	checkCases(t, []simCase{
		{
			name: "back within the toleration", fleet: withDB(surgeAll, single), faults: `{ kind = "node-down", at = "1h", for = "2m" }`,
			want: figures{"evictions": 0, "workload_outage_seconds": (2 + 10) * minute},
		},
		{
			name: "replaced after five minutes", fleet: withDB(surgeAll, single), faults: `{ kind = "node-down", at = "1h", for = "1h", count = 1 }`,
			want: figures{"evictions": 0, "workload_outage_seconds": (5 + 10) * minute},
		},
		{
			name: "a drain timeout, though longer than settle", changes: editConfig,
			fleet: withDB(surgeAll+`, drain_timeout = "72h"`, `replicas = 3, max_unavailable = 1, startup = "100h"`),
			want:  figures{"evictions": 1, "budget_breaches": 2, "undrained_nodes": 2, "peak_workload_unavailable": 3},
			about: figures{"rollout_seconds": (6 + 72*60 + 1) * minute}, says: `workload "db" went down .* needs 2 of 3 Ready`,
		},
	})
}

func TestAPodThatIsNotReadyGoesByThePolicy(t *testing.T) {
	// All three pods restart at 62 minutes, and are Ready at 92. The drains begin at 66.
	const flap = `{ kind = "node-down", at = "61m", for = "1m" }`
	checkCases(t, []simCase{
		{
			name: "always-allow", fleet: withDB(surgeAll, oneAtATime+`, unhealthy_pod_eviction = "always-allow"`), changes: editConfig, faults: flap,
			want: figures{"evictions": 3}, about: figures{"rollout_seconds": 9 * minute},
		},
		{
			// Two being Ready meet the budget, so the third goes at 92 minutes, and they follow at 122 and 152.
			name: "if-healthy-budget", fleet: withDB(surgeAll, oneAtATime), changes: editConfig, faults: flap,
			want: figures{"evictions": 3}, about: figures{"rollout_seconds": (152 - 60 + 3) * minute},
		},
	})
}

func TestAPoolThatWaitsOnABudgetIsBlocked(t *testing.T) {
	const never = `replicas = 3, min_available = "90%"`
	for _, c := range []simCase{
		{name: "replaced", fleet: withDB(surgeAll, never), changes: editConfig},
		{name: "in place", fleet: withDB(oneInPlace, never), changes: editConfig},
		{name: "Windows upgraded in place", fleet: windowsWithDB(`byoh = 3`, never), changes: newWMCO},
		{name: "Windows replaced", fleet: windowsWithDB(`machine_sets = [{ name = "a", replicas = 3 }]`, never), changes: rotateKey},
		{
			// The new machine has no pod, and goes. Nothing names its Secrets then, but their turn comes after the last Machine's.
			name: "deleted", fleet: withDB(`max_surge = 1`, never),
			changes: editConfig + `, { at = "2h", set = { config = "c" } }, { at = "3h", delete = true }`,
		},
		{name: "autoscaled", fleet: withDB(`autoscale = { min = 1, max = 3 }, drain_timeout = "1m"`, never), changes: `{ at = "1h", demand = 1 }`},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, err := scenarios.Parse("case.toml", []byte(c.source()), scenarios.LoadOptions{})
			require.NoError(t, err)
			require.Len(t, s.Warnings, 1)
			assert.Contains(t, s.Warnings[0], `workload "db" can never allow an eviction`)
			result, err := scenarios.Run(t.Context(), []*scenarios.Scenario{s}, scenarios.RunOptions{Seeds: *seeds, KeepRuns: true})
			require.NoError(t, err)
			c.want, c.says = figures{"blocked": 1, "evictions": 0}, `disruption budget of workload "db".*never allow`
			for _, v := range result.Scenarios[0].Variants {
				c.check(t, v)
			}
		})
	}
	checkCases(t, []simCase{{
		name: "a pod with nowhere to go", fleet: withDB(surgeAll, oneAtATime+`, one_per_node = true`), changes: `{ at = "1h", replicas = 1 }`,
		want: figures{"blocked": 1, "evictions": 1}, says: `workload "db".*has 2, with 1 Pending`,
	}})
}

func TestAWaitOnABudgetCostsNoEvents(t *testing.T) {
	events := func(fleet, changes, startup string) float64 {
		c := simCase{fleet: "duration = \"300h\"\n" + fmt.Sprintf(fleet, startup), changes: changes, variant: `preset = "upstream"`}
		return figure(t, c.run(t)[0], "events").Max
	}
	const db = `replicas = 3, max_unavailable = 1, one_per_node = true, startup = %q`
	for fleet, changes := range map[string]string{
		withDB(surgeAll, db): editConfig, withDB(oneInPlace, db): editConfig, windowsWithDB(`byoh = 3`, db): newWMCO,
	} {
		// A look every two minutes would take 6,000 more.
		assert.Less(t, events(fleet, changes, "100h"), events(fleet, changes, "1h")+3000, fleet)
	}
}

func TestNoEvictionGoesPastABudget(t *testing.T) {
	random := rand.New(rand.NewPCG(14, 0))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	for range 60 {
		replicas := 2 + random.IntN(8)
		allowed := 1 + random.IntN(replicas-1)
		budget := pick(fmt.Sprint("max_unavailable = ", allowed), fmt.Sprint("min_available = ", replicas-allowed))
		db := fmt.Sprintf(`replicas = %d, %s, startup = %q`, replicas, budget, pick("0s", "10s..5m", "1h..30h"))
		pool := func(name string) string {
			return fmt.Sprintf(`{ name = %q, replicas = %d, %s }`, name, 2+random.IntN(4),
				pick(oneInPlace, oneInPlace+`, max_unavailable = 2`, surgeAll, `max_surge = 0, max_unavailable = "100%"`))
		}
		c := simCase{
			fleet:   fmt.Sprintf(`cluster = [{ name = "c", pool = [%s, %s], workload = [{ name = "db", %s }] }]`, pool("a"), pool("b"), db),
			changes: editConfig, variant: `preset = "recommended"`,
			faults: pick(``, `{ kind = "restart", at = "67m", down = "5m" }`, `{ kind = "cache-lag", at = "1h", for = "1h", lag = "20s" }`),
		}
		if random.IntN(4) == 0 {
			c.fleet, c.changes, c.faults = windowsWithDB(twoSets+`, byoh = 1`, db), pick(newWMCO, rotateKey), ""
		}
		c.fleet += "\ntiming = {}"
		v := c.run(t)[0]
		for _, metric := range []string{"budget_breaches", "workload_outage_seconds", "stuck", "missed_rollouts", "undrained_nodes"} {
			assert.Zero(t, figure(t, v, metric).Max, "%s in\n%s", metric, c.source())
		}
		assert.LessOrEqual(t, figure(t, v, "peak_workload_unavailable").Max, float64(allowed), c.source())
		assert.Positive(t, figure(t, v, "evictions").Min, c.source())
	}
}
