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
