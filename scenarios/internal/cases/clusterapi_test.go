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
