package cases

import (
	"fmt"
	"testing"
)

// late delays one process's cache of one kind, from 59m on.
func late(process, resource, lag string) string {
	return fmt.Sprintf(`{ kind = "cache-lag", process = %q, resource = %q, lag = %q, at = "59m", for = "3m" }`, process, resource, lag)
}

// In each case the last node fails 30 s before a controller may take down one.
func TestAFailureExcusesOnlyAControllerThatCouldNotSeeIt(t *testing.T) {
	const failure = `{ kind = "node-down", at = "59m30s", for = "3m", skip = 2 }, `
	var (
		excused = figures{"excused_acts": 1, "peak_unavailable": 2}
		blamed  = figures{"parallel_upgrade_violations": 1, "peak_unavailable": 2}
	)
	replace := func(name, fault string, want figures) simCase {
		return simCase{name: name, fleet: azurePool(`max_surge = 0, max_unavailable = 1`), changes: editConfig, faults: failure + fault, want: want}
	}
	// Neither this upgrader nor WMCO's reboots take notice of a node that is down.
	update := func(name, fault string, want figures) simCase {
		return simCase{name: name, fleet: inPlacePool, changes: editConfig, variant: `policies.in_place = "first-node"`, faults: failure + fault, want: want}
	}
	reboot := func(name, fault string, want figures) simCase {
		return simCase{name: name, fleet: windowsPair, changes: `{ at = "59m45s", reboot = 1 }`, variant: upstreamPreset,
			faults: `{ kind = "node-down", at = "59m30s", for = "5m", skip = 1 }, ` + fault, want: want}
	}
	checkCases(t, []simCase{
		replace("its Node is late", late("capi", "node", "1m"), excused),
		replace("its Machine cannot be written", `{ kind = "api-error", controller = "machine", at = "59m", for = "90s" }`, excused),
		replace("the guest is out of reach", `{ kind = "api-outage", api = "guest", at = "59m", for = "90s" }`, excused),
		replace("late, but not that late", late("capi", "node", "10s"), figures{"peak_unavailable": 1}),

		update("in place, its Node is late", late("hcco", "node", "90s"), excused),
		update("in place, late but not that late", late("hcco", "node", "10s"), blamed),
		update("in place, late for another process", late("capi", "node", "90s"), blamed),
		update("in place, another kind is late", late("hcco", "token", "40s"), blamed),
		update("in place, just restarted", `{ kind = "restart", process = "hcco", at = "59m", down = "100s" }`, blamed),
		update("in place, the guest is just back", `{ kind = "api-outage", api = "guest", at = "59m", for = "80s" }`, blamed),

		{name: "on Windows, its Node is late", fleet: windowsPair, changes: rotateKey, variant: `policies.windows = { use = "ledger", reads = "cached" }`,
			faults: `{ kind = "node-down", at = "59m30s", for = "5m", count = 1 }, ` + late("wmco", "node", "1m"), want: excused},
		reboot("on Windows, late for another process", late("machine-api", "node", "1m"), blamed),
		reboot("on Windows, just restarted", `{ kind = "restart", process = "wmco", at = "59m", down = "70s" }`, blamed),
	})
}

func TestAnExcuseCoversOnlyWhatItExplains(t *testing.T) {
	const (
		six      = `cluster = [{ name = "c", platform = "azure", pool = [{ name = "p", replicas = 6, max_surge = 0, max_unavailable = 1 }] }]`
		lastDown = `{ kind = "node-down", at = "59m30s", for = "3m", skip = 5 }, `
		allDown  = `policies.planner = "all-down"`
	)
	checkCases(t, []simCase{
		{name: "one unseen failure is one node", fleet: six, changes: editConfig, faults: lastDown + late("capi", "node", "1m"), variant: allDown,
			want: figures{"excused_acts": 1, "parallel_upgrade_violations": 1}},
		{name: "a failure that is over is none", fleet: six, changes: editConfig, variant: allDown,
			faults: `{ kind = "node-down", at = "59m30s", for = "10s", skip = 5 }, ` + late("capi", "node", "1m"),
			want:   figures{"parallel_upgrade_violations": 1}},
		{name: "a node that has come back unseen is taken for free", fleet: azurePool(`max_surge = 0, max_unavailable = 1`), changes: editConfig,
			faults: `{ kind = "node-down", at = "50m", for = "9m30s", count = 1 }, { kind = "node-down", at = "59m40s", for = "3m", skip = 2 }, ` + late("capi", "node", "1m"),
			want:   figures{"excused_acts": 1, "peak_unavailable": 2}},
		{name: "a node that came up long ago is not", fleet: replacePool, changes: editConfig + `, { at = "3h", set = { config = "c" } }`,
			variant: `policies.planner = "one-more-down"`, want: figures{"parallel_upgrade_violations": 6}},
		{name: "nor in place", fleet: inPlacePool, changes: `{ at = "1m", replicas = 0 }, { at = "20m", replicas = 3 }, ` + editConfig,
			variant: `policies.in_place = "eager"`, want: figures{"parallel_upgrade_violations": 1}},
		{name: "a node that was down already does not fail again", fleet: inPlacePool, changes: editConfig, variant: `policies.in_place = "eager"`,
			faults: `{ kind = "node-down", at = "50m", for = "20m", count = 1 }`, want: figures{"parallel_upgrade_violations": 1}},
		{name: "a set's own machines are none", fleet: replacePool, changes: `{ at = "1h", replicas = 4 }`, faults: late("capi", "machine", "25s"),
			want: figures{"surge_violations": 1}},
		{name: "an old limit is that many", fleet: six, variant: allDown, faults: late("capi", "machinedeployment", "5s"),
			changes: `{ at = "50m", max_unavailable = 2 }, ` + editConfig + `, { at = "1h4s", max_unavailable = 1 }`,
			want:    figures{"excused_acts": 1, "parallel_upgrade_violations": 1}},
		{name: "an old surge is that many", fleet: six, variant: `policies.planner = "all-up"`, faults: late("capi", "machinedeployment", "5s"),
			changes: `{ at = "50m", max_surge = 2 }, ` + editConfig + `, { at = "1h4s", max_surge = 1 }`,
			want:    figures{"excused_acts": 1, "surge_violations": 1, "peak_surge": 6}},
		{name: "young machines within their set's replicas hide nothing", fleet: replacePool, variant: `policies.planner = "one-more-up"`,
			changes: `{ at = "59m58s", replicas = 5 }, ` + editConfig, want: figures{"surge_violations": 2}},
		{name: "another set's unseen machines are that many", fleet: `settle = "10m"` + "\n" + repairedPool, variant: `preset = "recommended"`,
			changes: `{ at = "1h20s", set = { config = "b" } }, { at = "2h", unset = ["config"] }`,
			faults:  `{ kind = "cache-lag", resource = "machineset", lag = "1h", at = "1h", for = "2h" }`,
			want:    figures{"excused_acts": 1, "surge_violations": 1}},
		{name: "a copy that was unwanted until a moment ago", fleet: kubeletPool, variant: upstreamPreset, faults: late("hcco", "source-configmap", "1m"),
			changes: `{ at = "1h", unset = ["kubelet_config"] }, { at = "1h30s", set = { kubelet_config = "a" } }`, want: figures{"excused_acts": 1}},
		{name: "a copy that was unwanted long ago", fleet: kubeletPool, variant: upstreamPreset, faults: `{ kind = "delete", resource = "source-configmap", at = "1h" }`,
			changes: `{ at = "50m", unset = ["kubelet_config"] }, { at = "58m", set = { kubelet_config = "a" } }`, want: figures{"config_gaps": 1}},
		{name: "a target that was wanted until a moment ago", fleet: azurePool(`max_unavailable = 1`), faults: late("hypershift-operator", "nodepool", "1m"),
			changes: editConfig + `, { at = "1h30s", unset = ["config"] }`, want: figures{"excused_acts": 1, "nodes_disrupted": 1}},
	})
}

// In each case a controller leaves undone what it owes, beside a fault that never ends.
func TestOnlyAFaultOnTheControllerConcernedEarnsPatience(t *testing.T) {
	down := func(process string) string {
		return fmt.Sprintf(`{ kind = "restart", process = %q, at = "1h5m", for = "forever" }`, process)
	}
	failing := func(controller string) string {
		return fmt.Sprintf(`{ kind = "api-error", controller = %q, at = "1h", for = "forever" }`, controller)
	}
	const (
		hasty      = `policies.in_place = "hasty"`
		noSecrets  = `policies.rollout = "writes-no-secrets"`
		noRoom     = `policies.planner = "no-room"`
		editKublet = `{ at = "1h", set = { kubelet_config = "b" } }`
		operator   = "hypershift-operator"
	)
	checkCases(t, []simCase{
		{name: "a change, and the operator", fleet: replacePool, changes: editConfig, variant: ignoreConfig, faults: down(operator),
			want: figures{"blocked": 1}, says: "a change of config not begun, and waits on the end of the restart fault"},
		{name: "a change, and Cluster API", fleet: replacePool, changes: editConfig, variant: ignoreConfig, faults: down("capi"), want: figures{"missed_rollouts": 1}},
		{name: "a change, and the guest", fleet: replacePool, changes: editConfig, variant: ignoreConfig,
			faults: `{ kind = "api-outage", api = "guest", for = "forever" }`, want: figures{"missed_rollouts": 1}},
		{name: "a change, and a lag of a second", fleet: replacePool, changes: editConfig, variant: ignoreConfig,
			faults: `{ kind = "cache-lag", lag = "1s", for = "forever" }`, want: figures{"missed_rollouts": 1}},
		{name: "a change, and a lag of an hour", fleet: replacePool, changes: editConfig, variant: recommendedPreset,
			faults: `{ kind = "cache-lag", process = "hypershift-operator", resource = "nodepool", lag = "1h", at = "1h", for = "1s" }`,
			want:   figures{"nodes_disrupted": 3}},
		{name: "a change, and the operator after another", fleet: replacePool, changes: `{ at = "10m", replicas = 4 }, ` + editConfig,
			faults: `{ kind = "cache-lag", lag = "100ms" }, ` + failing("nodepool"), want: figures{"blocked": 1}},
		{name: "a Windows scale-up, and the Machine API", fleet: windowsPair, changes: `{ at = "2h", replicas = 3 }`,
			faults: `{ kind = "api-error", process = "machine-api", for = "forever" }`, want: figures{"blocked": 1}},
		{name: "Windows instances that wait for a set, and the Machine API", fleet: "settle = \"2h\"\n" + windowsSets, variant: recommendedPreset,
			changes: `{ at = "1h20m", replicas = 3 }, { at = "14h", wmco = "v2" }`,
			faults:  `{ kind = "api-error", process = "machine-api", at = "1h20m", for = "forever" }`, want: figures{"blocked": 3}},
		{name: "a change back to what was overtaken, and the operator", fleet: replacePool, variant: upstreamPreset,
			changes: `{ at = "1h", set = { config = "b" } }, { at = "1h6m", set = { config = "c" } }, { at = "14h", set = { config = "b" } }`,
			faults:  `{ kind = "api-error", resource = "machinedeployment", at = "1h6m", for = "13h" }`, want: figures{"nodes_disrupted": 3}},
		{name: "a change in place, and the operator", fleet: inPlacePool, changes: editConfig, variant: ignoreConfig, faults: down(operator), want: figures{"blocked": 1}},
		{name: "a change in place, and HCCO", fleet: inPlacePool, changes: editConfig, variant: ignoreConfig, faults: down("hcco"), want: figures{"missed_rollouts": 1}},
		{name: "nodes in place, and HCCO", fleet: inPlacePool, changes: editConfig, variant: hasty, faults: down("hcco"),
			want: figures{"premature_completions": 1, "blocked": 1}},
		{name: "nodes in place, and the operator", fleet: inPlacePool, changes: editConfig, variant: hasty, faults: down(operator),
			want: figures{"premature_completions": 1, "missed_rollouts": 1}},
		{name: "Windows nodes, and WMCO", fleet: windowsPair, changes: rotateKey, variant: `policies.windows = "no-way"`, faults: down("wmco"), want: figures{"blocked": 1}},
		{name: "Windows nodes, and the Machine API", fleet: windowsPair, changes: rotateKey, variant: `policies.windows = "no-way"`, faults: down("machine-api"),
			want: figures{"missed_rollouts": 1, "stuck": 1}},
		{name: "a Windows machine, and the Machine API", fleet: windowsPair, changes: `{ at = "2h", delete_machines = 1 }`, faults: down("machine-api"), want: figures{"blocked": 1}},

		{name: "user data, and the operator", fleet: replacePool, changes: editConfig, variant: noSecrets, faults: down(operator),
			want: figures{"missing_secrets": 1, "blocked": 1}},
		{name: "user data, and the ignition server", fleet: replacePool, changes: editConfig, variant: noSecrets, faults: down("ignition-server"),
			want: figures{"missing_secrets": 2, "failed_boots": 1, "missed_rollouts": 1, "blocked": 1}},
		{name: "a payload, and the ignition server", fleet: replacePool, changes: `{ at = "2h", replicas = 4 }`, faults: down("ignition-server"), want: figures{"blocked": 1}},

		{name: "a copy, and the operator", fleet: kubeletPool, changes: `{ at = "2h", set = { kubelet_config = "b" } }`, faults: down(operator), want: figures{"blocked": 1}},
		{name: "a copy, and Cluster API", fleet: kubeletPool, changes: editKublet, variant: `policies.mirror = "idle"`, faults: down("capi"),
			want: figures{"config_gaps": 1, "blocked": 1}},
		{name: "a copy, and a spec that is refused", fleet: kubeletPool, changes: `{ at = "50m", release = "4.21.0" }, ` + editKublet, want: figures{"blocked": 1}},
		{name: "a copy left, and the mirror", fleet: kubeletPool, changes: `{ at = "2h", unset = ["kubelet_config"] }`, faults: down("hcco")},
		{name: "Secrets left, and the operator", fleet: replacePool, changes: editConfig, variant: `policies.secrets = "hoard"`,
			faults: `{ kind = "restart", process = "hypershift-operator", at = "3h", for = "forever" }`},
		{name: "Secrets left, and the ignition server", fleet: replacePool, changes: editConfig, variant: `policies.secrets = "hoard"`,
			faults: `{ kind = "restart", process = "ignition-server", at = "3h", for = "forever" }`, want: figures{"orphaned_secrets": 2}},
		{name: "a token that is to expire, and the ignition server", fleet: replacePool, changes: editConfig, variant: upstreamPreset,
			faults: `{ kind = "restart", process = "ignition-server", at = "2h", for = "forever" }`},

		{name: "a stall, and the planner", fleet: replacePool, changes: editConfig, variant: noRoom, faults: down("capi"), want: figures{"blocked": 1}},
		{name: "a stall, and the operator", fleet: replacePool, changes: editConfig, variant: noRoom, faults: down(operator), want: figures{"stuck": 1}},
		{name: "a stall, and the ignition server", fleet: replacePool, changes: editConfig, variant: noRoom, faults: down("ignition-server"), want: figures{"stuck": 1}},
		{name: "a stall, and HCCO", fleet: replacePool, changes: editConfig, variant: noRoom, faults: down("hcco"), want: figures{"stuck": 1}},
		{name: "a stall, and a fault that has used up its count", fleet: replacePool, changes: editConfig, variant: noRoom,
			faults: `{ kind = "api-error", process = "capi", count = 2, for = "forever" }`, want: figures{"stuck": 1}},
		{name: "a new machine, and the provider", fleet: replacePool, changes: editConfig, faults: failing("provider"), want: figures{"blocked": 1}},
		{name: "an old machine, and the provider", fleet: replacePool, changes: `{ at = "1h", replicas = 2 }`, faults: failing("provider"), want: figures{"blocked": 1}},
		{name: "a drain in place, and the drainer", fleet: inPlacePool, changes: editConfig, faults: failing("drainer"), want: figures{"blocked": 1}},
		{name: "a payload in place, and the ignition server", fleet: inPlacePool, changes: `{ at = "2h", set = { config = "b" } }`, faults: down("ignition-server"),
			want: figures{"blocked": 1}},
		{name: "a status, and the operator", fleet: replacePool, changes: editConfig, faults: down(operator), want: figures{"blocked": 1}, says: "still reporting an update"},
		{name: "a scaling, and the operator", fleet: replacePool, changes: `{ at = "2h", replicas = 4 }`, faults: down(operator), want: figures{"blocked": 1}, says: "from 3 to 4"},
		{name: "a new pool, and the operator", fleet: replacePool, changes: `{ at = "2h", create = { name = "q", replicas = 1 } }`, faults: down(operator),
			want: figures{"blocked": 1}, says: "no MachineDeployment"},
		{name: "a deletion, and the operator", fleet: replacePool, changes: `{ at = "2h", delete = true }`, faults: down(operator), want: figures{"blocked": 1}, says: "its deletion"},
		{name: "a second edit, and the operator", fleet: replacePool, changes: editConfig + `, { at = "2h", set = { config = "c" } }`, variant: noRoom, faults: down(operator),
			want: figures{"blocked": 1}},
		{name: "a pause to lift, and the operator", fleet: replacePool, changes: editConfig + `, { at = "1h1m", paused = true }, { at = "2h", paused = false }`,
			variant: recommendedPreset, faults: down(operator), want: figures{"blocked": 1}},
		{name: "a workload to restore, and the operator", fleet: replacePool,
			faults: down(operator) + `, { kind = "delete", resource = "machinedeployment", at = "2h" }`, want: figures{"blocked": 1}},
	})
}
