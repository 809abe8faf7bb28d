package cases

import "testing"

func TestARepairThatIsNoLongerNeeded(t *testing.T) {
	// The first new machine takes an hour, so the old set is not current while its node is down.
	const outage = `{ kind = "machine", phase = "boot", effect = "slow", by = "1h", count = 1 },
		{ kind = "node-down", at = "1h10m", for = "15m", count = 1 }`
	fleet := azurePool(`auto_repair = true, startup_timeout = 0`)
	checkCases(t, []simCase{
		{name: "the rollout replaces it", fleet: fleet, changes: editConfig, faults: outage,
			want: figures{"remediations": 0, "nodes_disrupted": 3, "nodes_lost": 0}},
		{name: "a rollback keeps it", fleet: fleet, changes: editConfig + `, { at = "1h40m", unset = ["config"] }`, faults: outage,
			want: figures{"remediations": 0, "nodes_disrupted": 0, "nodes_lost": 0, "unavailable_node_seconds": 15 * 60}},
	})
}

func TestLimitsThatBothComeToZero(t *testing.T) {
	oneByOne := figures{"nodes_disrupted": 3, "peak_surge": 0, "peak_unavailable": 1}
	checkCases(t, []simCase{
		{name: "in a pool", fleet: azurePool(`max_surge = 0`), changes: editConfig, want: oneByOne},
		{name: "by an edit", fleet: replacePool, changes: `{ at = "30m", max_surge = 0 }, ` + editConfig, want: oneByOne},
		{name: "by rounding", fleet: azurePool(`max_surge = "0%", max_unavailable = "33%"`), changes: editConfig, want: oneByOne},
		{name: "by leaving on-delete", fleet: azurePool(`upgrade = "on-delete", max_surge = 0`),
			changes: editConfig + `, { at = "2h", upgrade = "replace" }`, want: oneByOne},
	})
}

func TestTheLegacyPlanner(t *testing.T) {
	const (
		legacy = `policies = { planner = "legacy" }`
		// The second new node joins while the first old one is being drained, which never ends.
		faults = `{ kind = "machine", phase = "boot", effect = "slow", by = "1m", skip = 1, count = 1 },
			{ kind = "machine", phase = "drain", effect = "hang", count = 1, for = "forever" }`
	)
	wide := azurePool(`max_surge = 2`)
	checkCases(t, []simCase{
		{name: "a drain holds up the next", fleet: wide, changes: editConfig, faults: faults, variant: legacy,
			want: figures{"nodes_disrupted": 1, "blocked": 1}},
		{name: "it does not from 1.11", fleet: wide, changes: editConfig, faults: faults,
			variant: `policies = { planner = "classic" }`, want: figures{"nodes_disrupted": 3, "blocked": 1}},
		{name: "by release", fleet: wide, changes: editConfig, faults: faults, variant: `release."<4.23".` + legacy,
			want: figures{"nodes_disrupted": 1, "blocked": 1}},
		{name: "one at a time", fleet: replacePool, changes: editConfig, variant: legacy,
			want: figures{"nodes_disrupted": 3, "peak_unavailable": 0}, about: figures{"rollout_seconds": 3 * replacing}},
	})
}

func TestDeletingAPausedWorkload(t *testing.T) {
	const (
		pause = `{ at = "10m", paused = true }, `
		both  = pause + `{ at = "1h2m", paused = false }, { at = "1h4m", delete = true }`
		away  = `{ kind = "restart", process = "hypershift-operator", at = "1h", down = "10m" }`
		// The operator pauses the workload, and has yet to see that when it deletes it.
		quick                 = pause + `{ at = "11m", paused = false, delete = true }`
		upstream, recommended = `preset = "upstream"`, `preset = "recommended"`
	)
	for workload, fleet := range map[string]string{"machinedeployment": replacePool, "machineset": inPlacePool} {
		late := `{ kind = "cache-lag", process = "hypershift-operator", at = "9m", lag = "5m", resource = "` + workload + `" }`
		t.Run(workload, func(t *testing.T) {
			checkCases(t, []simCase{
				{name: "its user wants the pause", fleet: fleet, changes: pause + `{ at = "1h", delete = true }`,
					want: figures{"blocked": 1}, says: "deleted it while it was paused"},
				{name: "the operator has lifted it", fleet: fleet, changes: both},
				{name: "the operator missed its end", fleet: fleet, changes: both, faults: away, variant: upstream,
					want: figures{"stuck": 1}, says: "a pause that its user no longer wants"},
				{name: "recommended lifts it", fleet: fleet, changes: both, faults: away, variant: recommended},
				{name: "even unseen", fleet: fleet, changes: quick, faults: late, variant: recommended},
			})
		})
	}
}
