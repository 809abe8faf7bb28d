package cases

import "testing"

func TestAutoscaler(t *testing.T) {
	const (
		neverBoots = `{ kind = "machine", phase = "boot", effect = "fail", with = { config = "b" }, for = "forever" }`
		shrink     = editConfig + `, { at = "1h2m", demand = 3 }`
	)
	// six is a pool of six on a release, with more keys.
	six := func(release, keys string) string {
		return `cluster = [{ name = "c", release = "` + release + `", pool = [{ name = "p", replicas = 6, ` + keys + ` }] }]`
	}
	const wide = `autoscale = { min = 1, max = 9 }`
	checkCases(t, []simCase{
		{name: "a rollout that never boots costs all but the minimum", fleet: six("4.22.0", wide),
			changes: editConfig, faults: neverBoots, want: figures{"nodes_lost": 5, "blocked": 1}},
		{name: "a higher minimum", fleet: six("4.20.0", `autoscale = { min = 4, max = 9 }`),
			changes: editConfig, faults: neverBoots, want: figures{"nodes_lost": 2, "blocked": 1}},
		{name: "at its minimum it loses none", fleet: six("4.20.0", `autoscale = { min = 6, max = 9 }`),
			changes: editConfig, faults: neverBoots, want: figures{"nodes_lost": 0, "blocked": 1}},
		{name: "it recovers with the boots", fleet: six("4.20.0", wide), changes: editConfig,
			faults: `{ kind = "machine", phase = "boot", effect = "hang", for = "3h" }, { kind = "node-down", at = "9h", for = "1m" }`,
			want:   figures{"nodes_lost": 5, "peak_unavailable": 6}},
		{name: "with one set, the marked machine goes", fleet: six("4.20.0", wide), changes: `{ at = "1h", demand = 8 }`,
			faults: `{ kind = "machine", phase = "boot", effect = "fail", count = 2 }, ` + allDown,
			want:   figures{"nodes_lost": 0, "peak_unavailable": 8}},
		{name: "a failed machine goes, in place too", fleet: six("4.20.0", wide+`, upgrade = "in-place"`),
			changes: `{ at = "1h", demand = 8 }`,
			faults:  `{ kind = "machine", phase = "provision", effect = "fail", count = 1 }, ` + allDown,
			want:    figures{"nodes_lost": 0, "peak_unavailable": 8}},
		{name: "boots that outlast its patience", fleet: `timing = { boot = "20m" }` + "\n" + six("4.20.0", wide),
			changes: `{ at = "1h", demand = 8 }`, want: figures{"nodes_lost": 0, "blocked": 1}, says: "the autoscaler is in a loop"},
		{name: "spare nodes that no budget keeps are no unfinished work", fleet: six("4.23.0", wide),
			changes: `{ at = "1h", paused = true }, { at = "2h", demand = 3 }`, want: figures{"nodes_disrupted": 0}},
		{name: "it takes a node that is down first", fleet: six("4.20.0", wide), changes: `{ at = "1h", demand = 5 }`,
			faults: `{ kind = "node-down", at = "50m", for = "forever", count = 1 }`,
			about:  figures{"unavailable_node_seconds": 600}},
		{name: "up to 4.21 it shrinks a pool in mid-rollout", fleet: six("4.21.0", wide), changes: shrink,
			want: figures{"nodes_disrupted": 3, "nodes_lost": 0}},
		{name: "from 4.22 it waits", fleet: six("4.22.0", wide), changes: shrink, faults: allDown,
			want: figures{"nodes_disrupted": 6, "nodes_lost": 0, "peak_unavailable": 3}},
		{name: "from 4.23 it leaves a paused pool alone", fleet: six("4.23.0", wide+`, paused = true`),
			changes: `{ at = "1h", demand = 8 }`, want: figures{"blocked": 1}, says: "6 replicas for a demand of 8"},
	})
}

func TestUnreachableNodes(t *testing.T) {
	const (
		dead    = `{ kind = "node-down", at = "1h", for = "forever", count = 1 }`
		sick    = `{ kind = "node-down", at = "1h", for = "forever", count = 1, reachable = true }`
		noticed = 8 * 60
	)
	gap := func(name, faults string, seconds float64) simCase {
		return simCase{name: name, fleet: repairedPool, faults: faults,
			want: figures{"remediations": 1, "undrained_nodes": 0}, about: figures{"unavailable_node_seconds": seconds}}
	}
	checkCases(t, []simCase{
		gap("its pods are not waited for", dead, noticed+60+joining),
		gap("those of a NotReady node are", sick, noticed+120+60+joining),
		gap("however slow they are", dead+`, { kind = "machine", phase = "drain", effect = "slow", by = "1h" }`, noticed+60+joining),
		gap("a budget still holds", dead+`, { kind = "machine", phase = "drain", effect = "hang", for = "2h" }`, 3600+60+joining),
		gap("the health check starts again when NotReady turns unreachable",
			sick+`, { kind = "node-down", at = "1h5m", for = "forever", count = 1 }`, 300+noticed+60+joining),
	})
}
