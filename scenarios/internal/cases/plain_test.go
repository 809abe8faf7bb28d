package cases

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollsim/rollsim/scenarios"
)

// plainCluster returns the plain cluster k as an inline table, with a pool of two replicas for each set of keys: a, b and so on.
func plainCluster(keys string, pools ...string) string {
	table := func(keys string) string { return "{ " + strings.TrimSuffix(keys, ", ") + " }" }
	var tables []string
	for i, own := range pools {
		tables = append(tables, table(fmt.Sprintf(`name = "%c", replicas = 2, %s`, 'a'+i, own)))
	}
	return table(fmt.Sprintf(`name = "k", manager = "cluster-api", platform = "docker", pool = [%s], %s`, strings.Join(tables, ", "), keys))
}

func plainFleet(keys string, pools ...string) string {
	return "cluster = [" + plainCluster(keys, pools...) + "]"
}

var (
	plainPool     = plainFleet(``, ``)
	threeInTurn   = plainFleet(`topology = true`, ``, ``, ``)
	plainAndAzure = strings.Replace(replacePool, `cluster = [`, `cluster = [`+plainCluster(``, ``)+`, `, 1)
)

const nextMinor = `{ at = "1h", control_plane = "1.34.0" }`

func TestPlainEdits(t *testing.T) {
	rolls := func(keys string) simCase {
		return simCase{name: keys, fleet: plainPool, changes: `{ at = "1h", ` + keys + ` }`, about: figures{"rollout_seconds": 2 * 540},
			want: figures{"rollouts": 1, "nodes_disrupted": 2, "spurious_disruptions": 0, "peak_surge": 1, "peak_unavailable": 0}}
	}
	const edit = `set = { config = "b" }`
	checkCases(t, []simCase{
		rolls(edit), rolls(`set = { instance_type = "b" }`), rolls(`set = { failure_domain = "b" }`),
		rolls(`release = "v1.34.1"`), rolls(`release = "1.33.0+rke2r2"`), rolls(`restart = true`),
		{name: "labels roll nothing", fleet: plainPool, changes: `{ at = "1h", set = { node_labels = "b" } }`, want: figures{"rollouts": 0}},
		{name: "nor does a v", fleet: plainPool, changes: `{ at = "1h", release = "v1.33.0" }`, want: figures{"rollouts": 0}},
		{name: "paused", fleet: plainFleet(``, `paused = true`), changes: editConfig,
			want: figures{"blocked": 1, "rollouts": 0}, says: "config not begun.*paused it"},
		{name: "resumed", fleet: plainFleet(``, `paused = true`), changes: editConfig + `, { at = "5h", paused = false }`,
			want: figures{"rollouts": 1}, about: figures{"rollout_seconds": 2 * 540}},
		{name: "deleted while paused", fleet: plainFleet(``, `paused = true`), changes: `{ at = "1h", delete = true }`,
			want: figures{"blocked": 1}, says: "deleted it while it was paused"},
		{name: "on-delete", fleet: plainFleet(``, `upgrade = "on-delete"`), changes: editConfig, want: figures{"blocked": 1}, says: "on-delete"},
		{name: "created, edited and deleted", fleet: plainPool, want: figures{"k/new nodes_disrupted": 1},
			changes: `{ at = "10m", create = { name = "new", replicas = 1 } }, ` + editConfig + `, { at = "3h", delete = true }`},
		{name: "an edit keeps the autoscaler's size", fleet: plainFleet(``, `autoscale = { min = 0, max = 5 }`),
			changes: `{ at = "10m", demand = 4 }, ` + editConfig, want: figures{"nodes_disrupted": 4}},
		{name: "a drain times out", fleet: plainFleet(``, `drain_timeout = "10m"`), changes: editConfig,
			faults: `{ kind = "machine", phase = "drain", effect = "hang", for = "forever" }`, want: figures{"undrained_nodes": 2}},
		{name: "a bad version", fleet: plainPool, changes: `{ at = "1h", release = "1.33.1" }`, want: figures{"blocked": 1, "nodes_disrupted": 0},
			faults: `{ kind = "machine", phase = "boot", effect = "fail", with = { release = "v1.33.1" }, for = "forever" }`},
	})
}

func TestPlainHealthChecks(t *testing.T) {
	const repaired = `auto_repair = true`
	down := func(length string) string { return fmt.Sprintf(`{ kind = "node-down", at = "1h", for = %q }`, length) }
	slowBoot := func(by string) string {
		return fmt.Sprintf(`{ kind = "machine", phase = "boot", effect = "slow", by = %q, count = 1 }`, by)
	}
	const create = `{ at = "1h", create = { name = "new", replicas = 1, auto_repair = true } }`
	checkCases(t, []simCase{
		{name: "down for 4m", fleet: plainFleet(``, repaired), faults: down("4m"), want: figures{"remediations": 0}},
		{name: "any number down for 6m", fleet: strings.Replace(plainFleet(``, repaired), "replicas = 2", "replicas = 4", 1),
			faults: down("6m"), want: figures{"remediations": 4}},
		{name: "a boot of 9m", fleet: plainPool, changes: create, faults: slowBoot("4m"), want: figures{"remediations": 0}},
		{name: "a boot of 11m", fleet: plainPool, changes: create, faults: slowBoot("6m"), want: figures{"remediations": 1}},
	})
}

func TestPreflightChecks(t *testing.T) {
	const grow = `, { at = "3h", replicas = 3 }`
	held := figures{"blocked": 1}
	checkCases(t, []simCase{
		{name: "ahead", fleet: plainFleet(`preflight = "on"`, ``), changes: `{ at = "1h", release = "1.34.0" }`,
			want: figures{"blocked": 1, "nodes_disrupted": 0}, says: "KubernetesVersionSkew"},
		{name: "three behind", fleet: plainFleet(``, `release = "1.31.0"`), changes: nextMinor + grow},
		{name: "four behind", fleet: plainFleet(``, `release = "1.30.0"`), changes: nextMinor + grow, want: held, says: "KubernetesVersionSkew"},
		{name: "turned off", fleet: plainFleet(`preflight = "off"`, `release = "1.30.0"`), changes: nextMinor + grow},
		{name: "kubeadm", fleet: plainFleet(`preflight = "kubeadm"`, ``), changes: nextMinor + grow, want: held, says: "KubeadmVersionSkew"},
		{name: "the control plane goes first", fleet: plainPool, changes: `{ at = "1h", control_plane = "1.34.0", release = "1.34.0" }`,
			about: figures{"rollout_seconds": (3 + 2) * 540}},
		{name: "no repair", fleet: plainFleet(`preflight = "kubeadm"`, `auto_repair = true`), changes: nextMinor,
			faults: `{ kind = "node-down", at = "3h", for = "1h", count = 1 }`, want: figures{"remediations": 0}},
	})
}

func TestTopologies(t *testing.T) {
	second := func(keys string) string { return plainFleet(`topology = true`, ``, keys, ``) }
	checkCases(t, []simCase{
		{name: "in turn", fleet: threeInTurn, changes: nextMinor, want: figures{"rollouts": 3, "peak_extra_machines": 1}},
		{name: "two at once", fleet: plainFleet(`topology = true, upgrade_concurrency = 2`, ``, ``, ``), changes: nextMinor,
			want: figures{"rollouts": 3, "peak_extra_machines": 2}},
		{name: "other edits roll all at once", fleet: threeInTurn, changes: editConfig, want: figures{"peak_extra_machines": 3}},
		{name: "an edit waits for the version", fleet: threeInTurn, changes: nextMinor + `, { at = "1h5m", set = { config = "b" } }`,
			want: figures{"rollouts": 3, "nodes_disrupted": 6}},
		{name: "deferred", fleet: second(`defer_upgrade = true`), changes: nextMinor + `, { at = "5h", pools = "k/b", set = { config = "b" } }`,
			want: figures{"blocked": 1, "k/b rollouts": 0, "k/c rollouts": 1}, says: "1.34.0 not begun.*defer-upgrade"},
		{name: "held", fleet: second(`hold_upgrade_sequence = true`), changes: nextMinor,
			want: figures{"blocked": 2, "k/a rollouts": 1, "rollouts": 1}, says: "k/b with hold-upgrade-sequence"},
		{name: "released", fleet: second(`hold_upgrade_sequence = true`), changes: nextMinor + `, { at = "9h", hold_upgrade_sequence = false }`,
			want: figures{"rollouts": 3}},
		{name: "behind from the start", fleet: second(`defer_upgrade = true, release = "1.32.0"`), changes: `{ at = "1h", defer_upgrade = false }`,
			want: figures{"k/b rollouts": 1, "rollouts": 1}},
		{name: "a paused pool holds its turn", fleet: second(`paused = true`), changes: nextMinor,
			want: figures{"blocked": 2, "rollouts": 1}, says: "k/b has yet to finish"},
		{name: "a second version waits for the first", fleet: threeInTurn, changes: nextMinor + `, { at = "1h10m", control_plane = "1.35.0" }`,
			want: figures{"rollouts": 6, "peak_extra_machines": 1}},
		{name: "and for a deferred pool", fleet: second(`defer_upgrade = true`), changes: nextMinor + `, { at = "5h", control_plane = "1.35.0" }`,
			want: figures{"blocked": 3, "rollouts": 2}, says: "1.35.0 not begun.*k/b has yet"},
		{name: "a new pool has the new version", fleet: threeInTurn, changes: nextMinor + `, { at = "1h5m", create = { name = "new", replicas = 1 } }`,
			want: figures{"rollouts": 3, "k/new rollouts": 0}},
		{name: "its controller loses responses", fleet: threeInTurn, changes: nextMinor, want: figures{"rollouts": 3, "peak_extra_machines": 1},
			faults: `{ kind = "api-error", controller = "topology", count = 3, applied = true }`},
		{name: "its controller fails for good", fleet: threeInTurn, changes: nextMinor, want: figures{"blocked": 3}, says: "the end of",
			faults: `{ kind = "api-error", controller = "topology", for = "forever" }`},
	})
}

func TestPlainPoolsAreJudged(t *testing.T) {
	planner := func(name string, want figures) simCase {
		return simCase{name: name, fleet: plainPool, changes: editConfig, variant: fmt.Sprintf(`policies = { planner = %q }`, name), want: want}
	}
	checkCases(t, []simCase{
		planner("all-down", figures{"parallel_upgrade_violations": 1}),
		planner("all-up", figures{"surge_violations": 1}),
		planner("no-room", figures{"stuck": 1}),
		{name: "a stale status", fleet: plainPool, changes: editConfig, faults: `{ kind = "stale-status", count = 1 }`,
			want: figures{"premature_completions": 1}},
		{name: "an input in no template", fleet: plainPool + "\n" + `input = [{ name = "x", hashes = [] }]`,
			changes: `{ at = "1h", set = { x = "b" } }`, want: figures{"missed_rollouts": 1}},
		{name: "a needless input", fleet: plainPool + "\n" + `input = [{ name = "x", must_roll = false }]`,
			changes: `{ at = "1h", set = { x = "b" } }`, want: figures{"spurious_rollouts": 1}},
	})
}

func TestMixedManagers(t *testing.T) {
	rolls := func(keys string, plain, hosted float64) simCase {
		return simCase{name: keys, fleet: plainAndAzure, changes: `{ at = "1h", ` + keys + ` }`,
			want: figures{"k/a rollouts": plain, "c/p rollouts": hosted}}
	}
	checkCases(t, []simCase{
		rolls(`set = { config = "b" }`, 1, 1), rolls(`set = { os_stream = "b" }`, 0, 1), rolls(`set = { ssh_key = "b" }`, 0, 1),
		rolls(`release = "4.20.1"`, 0, 1), rolls(`release = "1.33.1"`, 1, 0), rolls(`operator = "v2"`, 0, 0),
		rolls(`control_plane = "4.20.1"`, 0, 0), rolls(`control_plane = "1.33.1"`, 0, 0),
		rolls(`where = { release = "<4.21" }, restart = true`, 0, 1), rolls(`where = { platform = "docker" }, restart = true`, 1, 0),
		rolls(`create = { name = "new", replicas = 0, inputs = { os_stream = "b" } }`, 0, 0),
	})
}

func TestWhatAPlainClusterRefuses(t *testing.T) {
	change := func(fleet, keys string) string { return fleet + "\nchange = [{ " + keys + " }]" }
	fault := func(keys string) string { return plainAndAzure + "\nfault = [{ clusters = \"k\", " + keys + " }]" }
	for _, c := range []struct{ source, says string }{
		{plainFleet(`release = "4.20"`, ``), "not a Kubernetes version"},
		{azurePool(`release = "1.33"`), `needs manager = "cluster-api"`},
		{azurePool(`defer_upgrade = true`), "topology = true"},
		{plainFleet(`upgrade_concurrency = 2`, ``), "needs topology = true"},
		{plainFleet(`inputs = { proxy = "a" }`, ``), "no inputs of its own"},
		{plainFleet(``, `upgrade = "in-place"`), "in-place is HyperShift's"},
		{plainFleet(``, `inputs = { kubelet_config = "a" }`), "this input is HyperShift's"},
		{plainFleet(`topology = true`, `release = "1.32"`), "deferred or held"},
		{change(plainPool, `operator = "v2"`), "for the HyperShift operator"},
		{change(plainPool, `upgrade = "in-place"`), "in-place is HyperShift's"},
		{change(plainPool, `defer_upgrade = true`), "no pool of a topology"},
		{change(plainPool, `create = { name = "n", replicas = 1, upgrade = "in-place" }`), "in-place is HyperShift's"},
		{change(plainAndAzure, `pools = "k/a", set = { os_stream = "b" }`), "only those have os_stream"},
		{change(plainAndAzure, `clusters = "k", set = { ssh_key = "b" }`), "no hosted cluster; k is none"},
		{change(threeInTurn, `release = "1.34"`), "a topology's is control_plane"},
		{change(threeInTurn, `control_plane = "1.35"`), "one minor version at a time"},
		{change(threeInTurn, `control_plane = "1.32"`), "cannot be lowered"},
		{fault(`kind = "restart", process = "hcco"`), `no process "hcco"`},
		{fault(`kind = "delete", resource = "token"`), `no resource "token"`},
	} {
		_, err := scenarios.Parse("case.toml", []byte(c.source), scenarios.LoadOptions{})
		assert.ErrorContains(t, err, c.says, c.source)
	}
}
