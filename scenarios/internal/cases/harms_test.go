package cases

import "testing"

func TestLostNodes(t *testing.T) {
	const slowReboot = `upgrade = "in-place", auto_repair = true, timing.reboot = "13m"`
	checkCases(t, []simCase{
		{name: "repaired while it reboots", fleet: azurePool(slowReboot) + "\n" + clockwork, changes: editConfig, variant: recommendedPreset,
			want: figures{"nodes_lost": 3, "remediations": 3}, says: "while it was rebooting for an update"},
		{name: "repaired while it is down in an update", fleet: azurePool(`upgrade = "in-place", auto_repair = true`), changes: editConfig, variant: recommendedPreset,
			faults: `{ kind = "node-down", at = "1h1m", for = "forever", count = 1 }`, want: figures{"remediations": 1}},
		{name: "repaired when it is dead", fleet: repairedPool, faults: `{ kind = "node-down", at = "1h", for = "forever", count = 1 }`, want: figures{"remediations": 1}},
		{name: "repaired when it is back, unseen", fleet: repairedPool,
			faults: `{ kind = "node-down", at = "1h", for = "5m", count = 1 }, { kind = "cache-lag", resource = "node", lag = "10m", at = "1h4m", for = "2m" }`,
			want:   figures{"nodes_lost": 1, "remediations": 1}, says: "although its node was Ready"},
		{name: "scaled down as asked", fleet: azurePool(`autoscale = { min = 1, max = 5 }`), changes: `{ at = "1h", demand = 1 }`},
		{name: "scaled down as was asked a moment ago", fleet: replacePool, changes: `{ at = "1h", replicas = 2 }, { at = "1h30s", replicas = 3 }`,
			faults: late("capi", "machinedeployment", "1m")},
		{name: "scaled down to be rid of another", fleet: azurePool(`autoscale = { min = 1, max = 5 }`), changes: editConfig,
			faults: `{ kind = "machine", phase = "boot", effect = "fail", count = 1 }`, want: figures{"nodes_lost": 2}, says: "left 2 nodes where 3 were asked for"},
		{name: "a Windows machine that has yet to join", fleet: windowsPair, changes: `{ at = "1h", delete_machines = 1 }, { at = "1h5m", replicas = 1 }`},
		{name: "a Windows set that sheds what it made unseen", fleet: "settle = \"2h\"\n" + windowsSets, variant: `policies.windows = "no-limit"`,
			changes: `{ at = "1h20s", replicas = 3 }, { at = "1h4m", reboot = 1 }`,
			faults:  `{ kind = "cache-lag", process = "machine-api", lag = "1h", at = "1h2s", for = "2h" }`},
		{name: "a Windows machine that runs what is wanted again", fleet: windowsPair, variant: upstreamPreset,
			changes: rotateKey + `, { at = "1h1m", unset = ["windows_key"] }`, want: figures{"nodes_lost": 1}, says: "ran all that was wanted"},
	})
}

func TestUndrainedAndOrphanedNodes(t *testing.T) {
	checkCases(t, []simCase{
		{name: "a timeout that the drain meets", fleet: azurePool(`drain_timeout = "2m"`), changes: editConfig},
		{name: "a timeout that it does not", fleet: azurePool(`drain_timeout = "1m"`), changes: editConfig,
			want: figures{"undrained_nodes": 3}, says: "its drain had not finished"},
		{name: "a node that is down has no pods to lose", fleet: azurePool(`auto_repair = true, drain_timeout = "1m"`),
			faults: `{ kind = "node-down", at = "1h", for = "forever", count = 1 }, ` + hungDrain, want: figures{"remediations": 1}},
		{name: "a node that its Machine never saw", fleet: replacePool, changes: `{ at = "1h", replicas = 4 }, { at = "1h8m", replicas = 3 }`,
			faults: `{ kind = "cache-lag", process = "capi", resource = "node", lag = "10m", at = "1h", for = "10m" }`,
			want:   figures{"undrained_nodes": 1, "orphaned_nodes": 1}, says: "no drain had begun"},
		{name: "a Node that cannot be deleted", fleet: replacePool, changes: `{ at = "1h", replicas = 1 }`,
			faults: `{ kind = "api-error", verb = "delete", resource = "node" }`, want: figures{"orphaned_nodes": 2}, says: "its Machine has gone"},
		{name: "and that somebody deletes later", fleet: replacePool, changes: `{ at = "1h", replicas = 0 }`,
			faults: `{ kind = "api-error", verb = "delete", resource = "node", for = "2h" }, { kind = "delete", resource = "node", at = "3h", count = 1 }`,
			want:   figures{"orphaned_nodes": 2}},
	})
}

func TestAClustersPeak(t *testing.T) {
	const pools = `{ name = "p", count = 3, replicas = 2, max_surge = 0, max_unavailable = 1 }`
	checkCases(t, []simCase{
		{name: "pools at once", fleet: `cluster = [{ name = "c", count = 2, pool = [` + pools + `] }]`, changes: editConfig,
			want: figures{"peak_unavailable": 1, "peak_cluster_unavailable": 3, "c-2/p-3 peak_cluster_unavailable": 3}},
		{name: "pools in turn", fleet: `cluster = [{ name = "c", pool = [` + pools + `] }]`,
			changes: `{ at = "1h", set = { config = "b" }, batch = 1, stagger = "1h" }`, want: figures{"peak_cluster_unavailable": 1}},
	})
}

func TestRepairThatIsHeldBack(t *testing.T) {
	checkCases(t, []simCase{
		{name: "three dead nodes", fleet: repairedPool, faults: `{ kind = "node-down", at = "1h", for = "forever" }`,
			want: figures{"blocked": 1, "remediations": 0}, says: "3 unhealthy machines, and waits on its user: auto-repair is held back, .* max_unhealthy of 2"},
		{name: "two", fleet: repairedPool, faults: `{ kind = "node-down", at = "1h", for = "forever", count = 2 }`, want: figures{"remediations": 2}},
		{name: "three that come back", fleet: repairedPool, faults: `{ kind = "node-down", at = "1h", for = "1h" }`, want: figures{"remediations": 0}},
		{name: "three that never join", fleet: repairedPool, changes: `{ at = "1h", replicas = 6 }`,
			faults: `{ kind = "machine", phase = "boot", effect = "fail", for = "forever" }`, want: figures{"blocked": 1}, says: "made fail; auto-repair is held back"},
		{name: "with no auto-repair", fleet: replacePool, faults: `{ kind = "node-down", at = "1h", for = "forever" }`},
	})
}
