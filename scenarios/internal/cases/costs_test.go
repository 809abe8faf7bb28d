package cases

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios"
)

// With clockwork's timings, in seconds.
const (
	joining   = 60 + 300       // provision and boot
	leaving   = 120 + 60       // drain and terminate
	updating  = 120 + 60 + 180 // drain, update and reboot
	replacing = joining + leaving
	// WMCO looks for a configured node's version after 45 s, and then uncordons it.
	configuring = 480 + 45
)

func TestCosts(t *testing.T) {
	const fivePools = `cluster = [{ name = "c", count = 5, pool = [{ name = "p", replicas = 2 }] }]`
	idle := figures{}
	for _, m := range record.Metrics() {
		if m < record.APIWrites {
			idle[m.String()] = 0
		}
	}
	checkCases(t, []simCase{
		{name: "an idle fleet costs nothing", fleet: kubeletPool + "\n" + windowsSets, want: idle},
		{name: "replacing by surge", fleet: replacePool, changes: editConfig,
			want: figures{
				"rollouts": 1, "nodes_disrupted": 3, "spurious_disruptions": 0, "remediations": 0,
				"peak_surge": 1, "peak_extra_machines": 1, "peak_unavailable": 0, "unavailable_node_seconds": 0,
			},
			about: figures{"rollout_seconds": 3 * replacing, "surge_node_seconds": 3 * replacing, "completion_lag_seconds": 0}},
		{name: "replacing all at once", fleet: azurePool(`max_surge = "100%"`), changes: editConfig,
			want: figures{"peak_surge": 3}, about: figures{"rollout_seconds": replacing, "surge_node_seconds": 3 * replacing}},
		{name: "replacing with no surge", fleet: azurePool(`max_surge = 0, max_unavailable = 1`), changes: editConfig,
			want:  figures{"peak_unavailable": 1, "peak_surge": 0, "surge_node_seconds": 0},
			about: figures{"rollout_seconds": 3 * replacing, "unavailable_node_seconds": 3 * replacing}},
		{name: "updating in place", fleet: inPlacePool, changes: editConfig,
			want:  figures{"nodes_disrupted": 3, "peak_unavailable": 1, "unavailable_node_seconds": 3 * updating, "surge_node_seconds": 0},
			about: figures{"rollout_seconds": 30 + 3*(5+updating)}}, // the render, and each daemon's start
		{name: "replacing Windows nodes", fleet: windowsPair, changes: rotateKey,
			want: figures{
				"rollouts": 1, "nodes_disrupted": 2, "peak_upgrade_labels": 0, "surge_node_seconds": 2 * leaving,
				"unavailable_node_seconds": 2 * (60 + configuring),
				"rollout_seconds":          2*(60+configuring) - 15, // the last has its version before WMCO looks
			}},
		{name: "upgrading Windows nodes", fleet: windowsPair, changes: `{ at = "1h", wmco = "v2" }`, variant: upstreamPreset,
			want: figures{"nodes_disrupted": 2, "peak_upgrade_labels": 1, "unavailable_node_seconds": 2 * (120 + configuring)}},
		{name: "upgrading one that is down", fleet: windowsPair, changes: `{ at = "1h", wmco = "v2" }`, variant: upstreamPreset,
			faults: `{ kind = "node-down", at = "50m", for = "2h" }`, want: figures{"nodes_disrupted": 2}},
		{name: "a reboot is no rollout", fleet: windowsPair, changes: `{ at = "1h", reboot = 2 }`,
			want: figures{"rollouts": 0, "nodes_disrupted": 0, "unavailable_node_seconds": 2 * (120 + 180)}},
		{name: "nodes that are down", fleet: replacePool, faults: `{ kind = "node-down", at = "1h", for = "10m", count = 2 }`,
			want: figures{"peak_unavailable": 2, "unavailable_node_seconds": 2 * 600}},
		{name: "a repair", fleet: repairedPool, faults: `{ kind = "node-down", at = "1h", for = "forever", count = 1 }`,
			want: figures{"remediations": 1, "nodes_disrupted": 0}, about: figures{"unavailable_node_seconds": 8*60 + 60 + joining}},
		{name: "a scale-up is neither shortfall nor surge", fleet: replacePool, changes: `{ at = "1h", replicas = 9 }`, want: idle},
		{name: "pools at once", fleet: fivePools, changes: editConfig,
			want:  figures{"rollouts": 5, "nodes_disrupted": 10, "peak_surge": 1, "peak_extra_machines": 5},
			about: figures{"rollout_seconds": 2 * replacing}},
		{name: "a rollout that never ends lasts to the end of the run", fleet: replacePool, changes: editConfig, faults: hungDrain,
			want: figures{"blocked": 1, "rollout_seconds": 25 * 3600}},
		{name: "a late completion", fleet: `cluster = [{ name = "c", pool = [{ name = "p", replicas = 0 }] }]`, changes: editConfig,
			variant: `policies.completion = "not-before-2h"`, want: figures{"completion_lag_seconds": 3600}},
		{name: "two Secrets left for 25 hours", fleet: `cluster = [{ name = "c", pool = [{ name = "p", replicas = 0 }] }]`, changes: editConfig,
			variant: `policies.secrets = "hoard"`, want: figures{"orphaned_secrets": 2, "orphan_secret_seconds": 2 * 25 * 3600}},
		{name: "a copy absent for 25 hours", fleet: kubeletPool, faults: `{ kind = "delete", resource = "guest-configmap", at = "1h" }`,
			variant: `policies.mirror = "idle"`, want: figures{"config_gaps": 1, "config_gap_seconds": 25 * 3600}},
		{name: "the writes of a reboot", fleet: windowsPair, changes: `{ at = "1h", reboot = 1 }`, variant: upstreamPreset,
			want: figures{"api_writes": 3}}, // cordon, clear the request, uncordon
		{name: "failed writes count", fleet: windowsPair, changes: `{ at = "1h", reboot = 1 }`, variant: upstreamPreset,
			faults: `{ kind = "api-error", verb = "patch", count = 4 }`, want: figures{"api_writes": 3 + 4}},
	})
}

func TestWorkFollowsChange(t *testing.T) {
	work := func(changes string) map[record.Metric]scenarios.Summary {
		return simCase{fleet: replacePool, changes: changes, variant: upstreamPreset}.run(t)[0].Metrics
	}
	idle, one, two := work(``), work(editConfig), work(editConfig+`, { at = "3h", set = { config = "c" } }`)
	for _, m := range []record.Metric{record.APIWrites, record.Reconciles, record.Events} {
		rollout := one[m].Mean - idle[m].Mean
		assert.Greater(t, rollout, idle[m].Mean, m)
		assert.InEpsilon(t, rollout, two[m].Mean-one[m].Mean, 0.15, m)
	}
}
