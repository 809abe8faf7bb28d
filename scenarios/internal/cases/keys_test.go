package cases

import (
	"fmt"
	"strings"
	"testing"
)

func TestHealthCheckKeys(t *testing.T) {
	// Some nodes of three are down for a time, and then come back unless they have been repaired.
	outage := func(platform, keys string, nodes int, length string, repairs float64) simCase {
		return simCase{
			name:   fmt.Sprint(platform, " ", keys, " ", nodes, " for ", length),
			fleet:  strings.Replace(azurePool(`auto_repair = true, `+keys), "azure", platform, 1),
			faults: fmt.Sprintf(`{ kind = "node-down", at = "1h", for = %q, count = %d }`, length, nodes),
			want:   figures{"remediations": repairs},
		}
	}
	raised := outage("azure", ``, 3, "3h", 3)
	raised.changes = `{ at = "2h", max_unhealthy = 3 }`
	lengthened := outage("azure", ``, 1, "20m", 0)
	lengthened.changes = `{ at = "1h5m", unready_timeout = "30m" }`
	checkCases(t, []simCase{
		outage("azure", ``, 1, "7m", 0),
		outage("azure", ``, 1, "9m", 1),
		outage("agent", ``, 1, "15m", 0),
		outage("agent", ``, 1, "17m", 1),
		outage("none", ``, 1, "15m", 0),
		outage("agent", `unready_timeout = "8m"`, 1, "9m", 1),
		outage("azure", `unready_timeout = "15m"`, 1, "14m", 0),
		outage("azure", `unready_timeout = 0`, 1, "2m", 1),
		outage("azure", ``, 2, "1h", 2),
		outage("azure", `max_unhealthy = 0`, 1, "1h", 0),
		outage("azure", `max_unhealthy = 1`, 2, "1h", 0),
		outage("azure", `max_unhealthy = "66%"`, 2, "1h", 0),
		outage("azure", `max_unhealthy = "67%"`, 2, "1h", 2),
		outage("azure", `max_unhealthy = "100%"`, 3, "1h", 3),
		raised, lengthened,
	})
}

func TestRepeatedChanges(t *testing.T) {
	const (
		twoPools  = `cluster = [{ name = "c", platform = "azure", pool = [{ name = "p", count = 2, replicas = 1 }] }]`
		daily     = `at = "1h", every = "24h", times = 3, delete_machines = 1`
		replacing = 540 // a drain, a termination, a provision and a boot
	)
	down := func(machines float64) figures { return figures{"unavailable_node_seconds": machines * replacing} }
	checkCases(t, []simCase{
		{name: "each time", fleet: replacePool, changes: `{ ` + daily + ` }`, about: down(3)},
		{name: "once", fleet: replacePool, changes: `{ at = "1h", times = 1, delete_machines = 1 }`, about: down(1)},
		{name: "in waves", fleet: twoPools, changes: `{ ` + daily + `, batch = 1, stagger = "1h" }`, about: down(6)},
		{name: "in waves that overlap", fleet: twoPools, changes: `{ ` + daily + `, batch = 1, stagger = "30h" }`, about: down(6)},
		{name: "a pool that comes later", fleet: replacePool, about: figures{"c/new unavailable_node_seconds": 2 * replacing},
			changes: `{ ` + daily + `, pools = "c/new" }, { at = "2h", create = { name = "new", replicas = 1 } }`},
		{name: "a pool that stops matching", fleet: replacePool, about: down(2),
			changes: `{ ` + daily + `, where = { node_labels = false } }, { at = "30h", set = { node_labels = "b" } }`},
		{name: "there and back", fleet: replacePool, want: figures{"rollouts": 4, "nodes_disrupted": 12},
			changes: `{ at = "1h", every = "4h", times = 2, set = { config = "b" } }, { at = "3h", every = "4h", times = 2, unset = ["config"] }`},
	})
}

func TestRestart(t *testing.T) {
	const restart = `{ at = "1h", restart = true }`
	once := figures{"rollouts": 1, "nodes_disrupted": 3, "spurious_disruptions": 0, "peak_surge": 1, "completion_lag_seconds": 0}
	// With no payload to render, each node takes a provision, a boot, a drain and a termination.
	took := figures{"rollout_seconds": 3 * 540}
	cases := []simCase{
		{name: "at the start", fleet: replacePool, changes: `{ restart = true }`, want: once, about: took},
		{name: "twice in one instant", fleet: replacePool, changes: restart + `, ` + restart, want: once},
		{name: "repeated", fleet: replacePool, changes: `{ at = "1h", restart = true, every = "1d", times = 3 }`,
			want: figures{"rollouts": 3, "nodes_disrupted": 9, "spurious_disruptions": 0}},
		{name: "with an edit", fleet: replacePool, changes: `{ at = "1h", restart = true, set = { config = "b" } }`,
			want: figures{"rollouts": 1, "nodes_disrupted": 3}},
		{name: "after an edit's first node", fleet: replacePool, changes: editConfig + `, { at = "1h10m", restart = true }`,
			want: figures{"rollouts": 2, "nodes_disrupted": 4, "spurious_disruptions": 0}},
		{name: "paused for good", fleet: replacePool, changes: `{ at = "1h", restart = true, paused = true }`,
			want: figures{"blocked": 1, "rollouts": 0, "peak_surge": 0}, says: "a restart not begun, and waits on its user"},
		{name: "paused for a time", fleet: azurePool(`paused = true`), changes: restart + `, { at = "5h", paused = false }`,
			want: once, about: took},
		{name: "on-delete waits", fleet: onDeletePool, changes: restart,
			want: figures{"blocked": 1, "peak_unavailable": 0}, says: "3 nodes off its target.*on-delete"},
		{name: "on-delete, with its machines deleted", fleet: onDeletePool, changes: restart + `, { at = "2h", delete_machines = 3 }`,
			want: figures{"rollouts": 1}, about: figures{"rollout_seconds": 3600 + 540}},
		{name: "in-place pools and Windows sets are passed over", changes: `{ at = "1h", restart = true, drain_timeout = "1h" }`,
			fleet: strings.Replace(replacePool, `pool = [`, `pool = [{ name = "q", replicas = 1, upgrade = "in-place" }, `, 1) + "\n" + windowsPair,
			want:  once},
		{name: "it excuses no later rollout", variant: upstreamPreset,
			fleet:   replacePool + "\n" + `input = [{ name = "build", scope = "operator", must_roll = false }]`,
			changes: restart + `, { at = "3h", set = { build = "b" } }`,
			want:    figures{"rollouts": 2, "spurious_rollouts": 1, "spurious_disruptions": 3}},
	}
	for _, policy := range []string{
		"full-hash", "split-hash-draft", "split-hash", "split-hash-reviewed", "split-hash-tracked", "versioned-hash",
	} {
		// A short run, since some of these let their user data go stale at the token's rotation.
		cases = append(cases, simCase{name: policy, fleet: replacePool + "\nsettle = \"1h\"", changes: restart,
			variant: fmt.Sprintf(`policies = { rollout = %q }`, policy), want: once, about: took})
	}
	checkCases(t, cases)
}
