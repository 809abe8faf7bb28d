package cases

import "testing"

// allDown comes after a case's changes, so that peak_unavailable counts the nodes that they left.
const allDown = `{ kind = "node-down", at = "5h", for = "1m" }`

func TestChangesOfSize(t *testing.T) {
	autoscaled := azurePool(`autoscale = { min = 1, max = 6 }`)
	sized := func(name, fleet, changes string, nodes float64) simCase {
		return simCase{name: name, fleet: fleet, changes: changes, faults: allDown, want: figures{"peak_unavailable": nodes}}
	}
	checkCases(t, []simCase{
		sized("up", replacePool, `{ at = "1h", replicas = 5 }`, 5),
		sized("down", inPlacePool, `{ at = "1h", replicas = 1 }`, 1),
		sized("on-delete", onDeletePool, `{ at = "1h", replicas = 5 }`, 5),
		sized("through zero", replacePool, `{ at = "1h", replicas = 0 }, { at = "2h", set = { config = "b" } }, { at = "3h", replicas = 2 }`, 2),
		sized("in a rollout", replacePool, editConfig+`, { at = "1h7m", replicas = 6 }`, 6),
		sized("Windows", windowsPair, `{ at = "1h", replicas = 4 }`, 4),
		sized("demand", autoscaled, `{ at = "1h", demand = 5 }`, 5),
		sized("demand above the range", autoscaled, `{ at = "1h", demand = 50 }`, 6),
		sized("demand below the range", autoscaled, `{ at = "1h", demand = 0 }`, 1),
		sized("demand in a rollout", autoscaled, editConfig+`, { at = "1h7m", demand = 6 }`, 6),
		sized("a new range", autoscaled, `{ at = "1h", autoscale = { min = 5, max = 9 } }`, 5),
		sized("autoscaling turned on", inPlacePool, `{ at = "1h", autoscale = { min = 0, max = 9 }, demand = 7 }`, 7),
		sized("autoscaling turned off", autoscaled, `{ at = "1h", demand = 5 }, { at = "2h", replicas = 2 }`, 2),
		sized("create", replacePool, `{ at = "1h", create = { name = "q", replicas = 4 } }`, 4),
		sized("create, autoscaled", replacePool, `{ at = "1h", create = { name = "q", replicas = 4, autoscale = { min = 1, max = 9 } } }`, 4),
		sized("delete", replacePool, `{ at = "1h", create = { name = "q", replicas = 1 } }, { at = "2h", pools = "c/p", delete = true }`, 1),
		sized("deleted machines come back", replacePool, `{ at = "1h", delete_machines = 1 }`, 3),
		sized("paused, then unpaused", azurePool(`paused = true`), `{ at = "1h", replicas = 5 }, { at = "2h", paused = false }`, 5),
		{name: "paused", fleet: azurePool(`paused = true`), changes: `{ at = "1h", replicas = 5 }`, faults: allDown,
			want: figures{"peak_unavailable": 3, "blocked": 1}, says: "a scaling from 3 to 5 replicas not begun"},
		{name: "created paused", fleet: replacePool, changes: `{ at = "1h", create = { name = "q", replicas = 2, paused = true } }`, want: figures{"blocked": 1}},
		{name: "deleted as it is created", fleet: replacePool,
			changes: `{ at = "1h", create = { name = "q", replicas = 2 } }, { at = "1h", pools = "c/q", delete = true }`},
	})
}

func TestChangesToARollout(t *testing.T) {
	const (
		instant = `timing = { provision = 0, boot = 0, drain = 0, terminate = 0, update = 0, reboot = 0, configure = 0, render = 0, api_latency = 0, cache_lag = 0 }`
		empty   = `cluster = [{ name = "c", pool = [{ name = "p", replicas = 0 }, { name = "i", replicas = 0, upgrade = "in-place" }] }]`
	)
	all := figures{"nodes_disrupted": 3}
	undrained := figures{"nodes_disrupted": 3, "undrained_nodes": 3}
	checkCases(t, []simCase{
		{name: "at the very start", fleet: replacePool, changes: `{ set = { config = "b" } }`, want: all},
		{name: "no nodes", fleet: empty, changes: editConfig, want: figures{"rollouts": 2, "nodes_disrupted": 0, "rollout_seconds": 0}},
		{name: "no time", fleet: instant + "\n" + replacePool + "\n" + windowsPair, changes: editConfig + ", " + rotateKey, want: figures{"nodes_disrupted": 5}},
		{name: "pause", fleet: replacePool, changes: editConfig + `, { at = "1h7m", paused = true }`, want: figures{"blocked": 1, "nodes_disrupted": 1}},
		{name: "pause and unpause", fleet: replacePool, changes: editConfig + `, { at = "1h7m", paused = true }, { at = "4h", paused = false }`,
			want: all, about: figures{"rollout_seconds": 3*3600 + 2*replacing}},
		{name: "revert", fleet: replacePool, changes: editConfig + `, { at = "1h7m", unset = ["config"] }`, want: figures{"rollouts": 2, "nodes_disrupted": 2}},
		{name: "new limits", fleet: replacePool, changes: `{ at = "1h", set = { config = "b" }, max_surge = 0, max_unavailable = 2 }`,
			want: figures{"peak_surge": 0, "peak_unavailable": 2}},
		{name: "a drain timeout", fleet: azurePool(`drain_timeout = "10m"`), changes: editConfig, faults: hungDrain,
			want: undrained, about: figures{"rollout_seconds": 3 * (joining + 600 + 60)}},
		{name: "a drain timeout frees a drain under way", fleet: replacePool, changes: editConfig + `, { at = "3h", drain_timeout = "10m" }`, faults: hungDrain, want: undrained},
		{name: "on-delete, with its machines deleted", fleet: onDeletePool, changes: editConfig + `, { at = "2h", delete_machines = 3 }`,
			want: figures{"nodes_disrupted": 0, "peak_unavailable": 3}, about: figures{"rollout_seconds": 3600 + replacing}},
		{name: "on-delete, then replace", fleet: onDeletePool, changes: editConfig + `, { at = "2h", upgrade = "replace" }`, want: all},
		{name: "auto-repair turned on", fleet: replacePool, changes: `{ at = "2h", auto_repair = true }`,
			faults: `{ kind = "node-down", at = "1h", for = "forever", count = 1 }`,
			want:   figures{"remediations": 1}, about: figures{"unavailable_node_seconds": 3600 + 60 + joining}},
		{name: "auto-repair spares a pool with three nodes down", fleet: repairedPool, faults: `{ kind = "node-down", at = "1h" }`, want: figures{"remediations": 0}},
		{name: "no start-up timeout", fleet: azurePool(`auto_repair = true, startup_timeout = 0`), changes: editConfig,
			faults: `{ kind = "machine", phase = "boot", effect = "slow", by = "1h" }`, want: figures{"remediations": 0, "nodes_disrupted": 3}},
		{name: "a control plane alone", fleet: replacePool, changes: `{ at = "1h", control_plane = "4.21.0" }`, want: figures{"rollouts": 0}},
		{name: "a control plane, then its pool", fleet: inPlacePool, changes: `{ at = "1h", control_plane = "4.21.0", release = "4.21.0" }`, want: all},
		{name: "an operator alone", fleet: replacePool, changes: editConfig + `, { at = "1h7m", operator = "v2" }`, want: figures{"rollouts": 1}},
		{name: "WMCO, BYOH included", fleet: windowsSets, changes: `{ at = "1h", wmco = "v2" }`, want: figures{"nodes_disrupted": 4, "peak_surge": 0}},
		{name: "a key spares BYOH", fleet: windowsSets, changes: rotateKey, variant: recommendedPreset, want: figures{"nodes_disrupted": 3, "w/byoh rollouts": 0}},
		{name: "more reboots than nodes", fleet: windowsPair, changes: `{ at = "1h", reboot = 9 }`, want: figures{"unavailable_node_seconds": 2 * 300}},
	})
}

func TestSelectorsWavesAndInputs(t *testing.T) {
	const fleet = `cluster = [
		{ name = "aro", count = 4, platform = "azure", inputs = { shared_ingress = true }, pool = [{ name = "p", replicas = 1 }] },
		{ name = "new", release = "4.23.0", pool = [{ name = "p", replicas = 1 }, { name = "old", replicas = 1, release = "4.22.0", inputs = { subnet = "x" } }] },
	]`
	selects := func(selector string, pools float64) simCase {
		return simCase{name: selector, fleet: fleet, changes: `{ at = "1h", set = { config = "b" }, ` + selector + ` }`, want: figures{"rollouts": pools}}
	}
	input := func(name, keys, variant string, want figures) simCase {
		return simCase{name: name, fleet: fleet + "\ninput = [{ name = \"audit\", " + keys + " }]", changes: `{ at = "1h", set = { audit = "b" } }`, variant: variant, want: want}
	}
	checkCases(t, []simCase{
		selects(`clusters = "aro-[12]"`, 2),
		selects(`pools = "*/p"`, 5),
		selects(`where = { platform = "aws" }`, 2),
		selects(`where = { release = ">=4.23" }`, 1),
		selects(`where = { shared_ingress = true }`, 4),
		selects(`where = { shared_ingress = false, subnet = "x" }`, 1),
		selects(`clusters = "new", pools = "*/p"`, 1),
		{name: "a cluster's input reaches all its pools", fleet: fleet, changes: `{ at = "1h", pools = "new/old", set = { ssh_key = "b" } }`, want: figures{"rollouts": 2}},
		{name: "a fault", fleet: fleet, faults: `{ kind = "node-down", at = "1h", for = "1m", where = { platform = "azure" } }`,
			want: figures{"unavailable_node_seconds": 4 * 60}},
		{name: "waves of pools", fleet: fleet, changes: `{ at = "1h", set = { config = "b" }, batch = 4, stagger = "1h" }`,
			want: figures{"rollouts": 6, "peak_extra_machines": 4}},
		{name: "waves of clusters", fleet: fleet, changes: `{ at = "1h", set = { ssh_key = "b" }, batch = 1, stagger = "1h" }`,
			want: figures{"rollouts": 6, "peak_extra_machines": 2}},
		input("an input of one's own", `scope = "pool"`, ``, figures{"rollouts": 6}),
		input("where it reaches", `scope = "cluster", where = { release = ">=4.23" }`, ``, figures{"rollouts": 1}),
		input("in the template", `hashes = ["template"]`, ``, figures{"rollouts": 6}),
		input("hashed and unwanted", `scope = "operator", must_roll = false`, upstreamPreset, figures{"spurious_rollouts": 6}),
		input("the same, held", `scope = "operator", must_roll = false`, recommendedPreset, figures{"rollouts": 0}),
		input("wanted and unhashed", `hashes = []`, ``, figures{"missed_rollouts": 6}),
		input("either", `hashes = [], must_roll = "either"`, ``, figures{"rollouts": 0}),
	})
}
