package cases

import "testing"

const (
	upstreamPreset    = `preset = "upstream"`
	recommendedPreset = `preset = "recommended"`
	ignoreConfig      = `policies = { rollout = { use = "full-hash", ignore = ["config"] } }`

	rerender  = `{ at = "1h", operator = "v2", set = { manifest_rendering = "b" } }`
	hungDrain = `{ name = "budget", kind = "machine", phase = "drain", effect = "hang", for = "forever" }`
)

func TestSpuriousRollouts(t *testing.T) {
	checkCases(t, []simCase{
		{name: "nobody asked", fleet: replacePool, changes: rerender, variant: upstreamPreset,
			want: figures{"spurious_rollouts": 1, "spurious_disruptions": 3}, says: "differs only in manifest_rendering"},
		{name: "nobody asked, in place", fleet: inPlacePool, changes: rerender, variant: upstreamPreset,
			want: figures{"spurious_rollouts": 1, "spurious_disruptions": 3}},
		{name: "only the formula moved", fleet: replacePool, changes: `{ at = "1h", operator = "v2" }`,
			variant: `operator.v2.policies.rollout = { use = "full-hash", add = ["node_labels"] }`,
			want:    figures{"spurious_rollouts": 1}, says: "the way that its hash is computed"},
		{name: "inputs that were never wanted", fleet: azurePool(`max_unavailable = 1, inputs = { tuning_config = "a" }`), variant: upstreamPreset,
			faults: `{ kind = "delete", resource = "tuning-configmap", at = "1h", for = "2m" }`,
			want:   figures{"spurious_rollouts": 1}, says: "a target that nobody asked for"},
		{name: "holding still", fleet: replacePool, changes: rerender, variant: recommendedPreset, want: figures{"rollouts": 0}},
		{name: "a user's edit", fleet: replacePool, changes: editConfig, want: figures{"rollouts": 1, "spurious_disruptions": 0}},
		{name: "a user's edit may carry more", fleet: replacePool, changes: `{ at = "1h", set = { config = "b", manifest_rendering = "b" } }`,
			want: figures{"rollouts": 1}},
		{name: "a revert", fleet: replacePool, changes: editConfig + `, { at = "3h", unset = ["config"] }`, want: figures{"rollouts": 2}},
		{name: "either may roll", fleet: replacePool, changes: `{ at = "1h", set = { api_address = "b" } }`, want: figures{"rollouts": 1}},
		{name: "a target that disrupts no node", fleet: onDeletePool, changes: rerender, variant: upstreamPreset,
			want: figures{"blocked": 1, "nodes_disrupted": 0}},
	})
}

func TestMissedRollouts(t *testing.T) {
	const operatorDown = `{ kind = "restart", process = "hypershift-operator", at = "59m", down = "5h" }`
	checkCases(t, []simCase{
		{name: "doing nothing", fleet: replacePool, changes: editConfig, variant: ignoreConfig,
			want: figures{"missed_rollouts": 1}, says: "The change of config has not reached the nodes"},
		{name: "doing nothing in place", fleet: inPlacePool, changes: editConfig, variant: ignoreConfig, want: figures{"missed_rollouts": 1}},
		{name: "doing nothing on Windows", fleet: windowsPair, changes: `{ at = "1h", set = { windows_user_data = "b" } }`,
			variant: `policies.windows = "idle"`, want: figures{"missed_rollouts": 1}},
		{name: "late", fleet: replacePool, changes: editConfig + `, { at = "1h31m", operator = "v2" }`,
			variant: ignoreConfig + `, operator.v2.preset = "recommended"`, want: figures{"missed_rollouts": 1, "nodes_disrupted": 3}},
		{name: "within patience", fleet: replacePool, changes: editConfig + `, { at = "1h29m", operator = "v2" }`,
			variant: ignoreConfig + `, operator.v2.preset = "recommended"`, want: figures{"nodes_disrupted": 3}},
		{name: "patience waits for a fault to end", fleet: "duration = \"7h\"\n" + replacePool, changes: editConfig, faults: operatorDown,
			want: figures{"nodes_disrupted": 3}},
		{name: "and then runs", fleet: "duration = \"7h\"\n" + replacePool, changes: editConfig, faults: operatorDown, variant: ignoreConfig,
			want: figures{"missed_rollouts": 1}},
		{name: "another cluster's fault is no excuse", changes: editConfig, variant: ignoreConfig,
			fleet:  `cluster = [{ name = "c", count = 2, pool = [{ name = "p", replicas = 1 }] }]`,
			faults: `{ kind = "api-outage", clusters = "c-1", for = "forever" }`,
			want:   figures{"missed_rollouts": 1, "c-2/p missed_rollouts": 1, "blocked": 1, "c-1/p blocked": 1}},
		{name: "a rollout that outlasts patience", fleet: "patience = \"5m\"\n" + replacePool, changes: editConfig, want: figures{"nodes_disrupted": 3}},
		{name: "paused", fleet: azurePool(`paused = true`), changes: editConfig, variant: recommendedPreset,
			want: figures{"blocked": 1}, says: "a change of config not begun, and waits on its user, who has paused it"},
		{name: "on-delete", fleet: onDeletePool, changes: editConfig, want: figures{"blocked": 1}, says: "on-delete replaces only"},
		{name: "a template, in place", fleet: inPlacePool, changes: `{ at = "1h", set = { instance_type = "b" } }`, want: figures{"rollouts": 0}},
		{name: "a second edit is the same neglect", fleet: replacePool, changes: editConfig + `, { at = "2h", set = { config = "c" } }`, variant: ignoreConfig,
			want: figures{"missed_rollouts": 1}},
		{name: "an edit that is ignored during a rollout", fleet: replacePool, faults: hungDrain, variant: ignoreConfig,
			changes: `{ at = "50m", set = { ssh_key = "b" } }, ` + editConfig, want: figures{"missed_rollouts": 1, "blocked": 1}},
		{name: "on-delete is owed none", fleet: onDeletePool, changes: editConfig, variant: ignoreConfig},
		{name: "either need not roll", fleet: replacePool, changes: `{ at = "1h", set = { pull_secret_content = "b" } }`, want: figures{"rollouts": 0}},
	})
}

func TestSecretViolations(t *testing.T) {
	const (
		kubeVirt = `cluster = [{ name = "c", platform = "kubevirt", pool = [{ name = "p", replicas = 3 }] }]`
		scaleUp  = `{ at = "14h", replicas = 4 }`
	)
	checkCases(t, []simCase{
		{name: "never deleting", fleet: replacePool, changes: editConfig, variant: `policies.secrets = "hoard"`,
			want: figures{"orphaned_secrets": 2}, says: "token Secret is left"},
		{name: "kept for machines that name them", fleet: onDeletePool, changes: editConfig, variant: `policies.secrets = "hoard"`,
			want: figures{"blocked": 1, "orphan_secret_seconds": 0}},
		{name: "a token that has yet to expire", fleet: "settle = \"1h\"\nduration = \"1h\"\n" + replacePool, changes: editConfig, variant: upstreamPreset,
			want: figures{"orphaned_secrets": 1}},
		{name: "gone with their pool", fleet: replacePool, changes: editConfig + `, { at = "1h7m", delete = true }`},
		{name: "deleted under KubeVirt", fleet: kubeVirt, changes: editConfig, variant: `policies.secrets = "delete-eagerly"`,
			want: figures{"missing_secrets": 1}, says: "user-data Secret is gone, and the provider could not manage"},
		{name: "deleted where nothing reads them", fleet: replacePool, changes: editConfig, variant: `policies.secrets = "delete-eagerly"`},
		{name: "neither kept nor lost", fleet: kubeVirt, changes: editConfig, variant: recommendedPreset},
		{name: "the target's goes stale", fleet: replacePool, variant: `policies.rollout = "split-hash"`,
			want: figures{"missing_secrets": 1}, says: "embeds a token that the ignition server has dropped"},
		{name: "after a rollout too", fleet: replacePool, changes: editConfig, variant: `policies = { rollout = "split-hash", secrets = "reference-counted" }`,
			want: figures{"missing_secrets": 1}},
		{name: "in place too", fleet: inPlacePool, variant: `policies.rollout = "split-hash"`, want: figures{"missing_secrets": 1}},
		{name: "and a machine needs it", fleet: replacePool, changes: scaleUp, variant: `policies.rollout = "split-hash"`,
			want: figures{"missing_secrets": 1, "failed_boots": 1, "stuck": 1}, says: "denied its payload for 30m"},
		{name: "kept fresh", fleet: replacePool, changes: scaleUp},
		{name: "deleted by a fault, and restored", fleet: replacePool, changes: scaleUp, faults: `{ kind = "delete", resource = "user-data", at = "1h" }`},
		{name: "deleted by a fault, and not restored", fleet: replacePool, faults: `{ kind = "delete", resource = "user-data", at = "1h" }`,
			variant: `policies.rollout = "split-hash"`, want: figures{"missing_secrets": 1}},
		{name: "a token too", fleet: replacePool, faults: `{ kind = "delete", resource = "token", at = "1h" }`,
			variant: `policies.rollout = "writes-no-secrets"`, want: figures{"missing_secrets": 1}, says: "token Secret is gone, so"},
		{name: "neither ever written", fleet: onDeletePool, changes: editConfig, variant: `policies.rollout = "writes-no-secrets"`,
			want: figures{"missing_secrets": 2, "blocked": 1}},
		{name: "deleted by a fault from a pool that is refused", fleet: replacePool, changes: `{ at = "1h", set = { config_missing = true } }`,
			faults: `{ kind = "delete", resource = "token", at = "2h" }`, want: figures{"blocked": 1}},
		{name: "deleted by a controller from a pool that is paused", fleet: azurePool(`paused = true`), changes: rerender, variant: upstreamPreset,
			want: figures{"missing_secrets": 2, "blocked": 1}},
		{name: "stale in a pool that is being deleted", fleet: replacePool, changes: `{ at = "1h", delete = true }`, faults: hungDrain, want: figures{"blocked": 1}},
		{name: "left in a pool that is refused", fleet: replacePool, changes: editConfig + `, { at = "3h", release = "4.21.0" }`, variant: `policies.secrets = "hoard"`,
			want: figures{"blocked": 1}},
		{name: "a machine that has joined has booted", fleet: kubeVirt, changes: editConfig, variant: `policies.secrets = "delete-eagerly"`, faults: hungDrain,
			want: figures{"missing_secrets": 1, "blocked": 1}},
		{name: "a boot that a fault fails", fleet: replacePool, changes: scaleUp, faults: `{ kind = "machine", phase = "boot", effect = "fail" }`,
			want: figures{"blocked": 1}, says: "3 of 4 replicas joined, and waits on the boot of machine .*, which the machine fault made fail"},
		{name: "a boot whose token a fault deletes", fleet: replacePool, changes: scaleUp, faults: `{ kind = "delete", resource = "token", at = "14h1m" }`,
			want: figures{"blocked": 1}, says: "whose token a fault deleted"},
		{name: "a boot on user data that went stale while the operator was down", fleet: replacePool, changes: `{ at = "15h", delete_machines = 1 }`,
			faults: `{ kind = "restart", process = "hypershift-operator", at = "1m", for = "20h" }`,
			want:   figures{"blocked": 1}, says: "whose user data went stale while a fault held up the operator"},
		{name: "a later fault is no excuse for it", fleet: replacePool, changes: scaleUp, variant: `policies.rollout = "split-hash"`,
			faults: `{ kind = "cache-lag", lag = "1s", at = "14h", for = "10m" }`, want: figures{"missing_secrets": 1, "failed_boots": 1, "stuck": 1}},
		{name: "a boot while the ignition server is down", fleet: replacePool, changes: scaleUp,
			faults: `{ kind = "restart", process = "ignition-server", at = "14h", for = "2h" }`},
	})
}

func TestConfigMapViolations(t *testing.T) {
	const (
		drop       = `{ at = "1h", unset = ["kubelet_config"] }`
		edit       = `{ at = "1h", set = { kubelet_config = "b" } }`
		loseSource = `{ kind = "delete", resource = "source-configmap", at = "1h" }`
		loseCopy   = `{ kind = "delete", resource = "guest-configmap", at = "1h" }`
	)
	checkCases(t, []simCase{
		{name: "never pruning", fleet: kubeletPool, changes: drop, variant: `policies.mirror = "keep-mirrored"`,
			want: figures{"orphaned_configmaps": 1}, says: "no pool wants it"},
		{name: "pruning what is unwanted", fleet: kubeletPool, changes: drop, want: figures{"config_gap_seconds": 0}},
		{name: "pruning with the pool", fleet: kubeletPool, changes: `{ at = "1h", delete = true }`},
		{name: "pruning what is wanted", fleet: kubeletPool, faults: loseSource, variant: upstreamPreset,
			want: figures{"config_gaps": 1}, says: "deleted although its KubeletConfig was wanted throughout"},
		{name: "keeping it", fleet: kubeletPool, faults: loseSource, variant: recommendedPreset, want: figures{"config_gap_seconds": 0}},
		{name: "left stale", fleet: kubeletPool, changes: edit, variant: `policies.mirror = "idle"`, want: figures{"config_gaps": 1}, says: "stale for 30m"},
		{name: "left absent", fleet: kubeletPool, faults: loseCopy, variant: `policies.mirror = "idle"`, want: figures{"config_gaps": 1}, says: "absent for 30m"},
		{name: "deleted by a fault, and restored", fleet: kubeletPool, faults: loseCopy},
		{name: "immutable data had to change", fleet: kubeletPool, changes: `{ at = "1m", control_plane = "4.21.0" }, ` + edit,
			variant: `release.">=4.21".preset = "recommended"`, about: figures{"config_gap_seconds": 0.001}},
		{name: "stale behind a lasting fault", fleet: kubeletPool, changes: edit, variant: recommendedPreset,
			faults: `{ kind = "api-error", controller = "mirror", for = "forever" }`,
			want:   figures{"blocked": 1}, says: "its KubeletConfig not mirrored, and waits on the end of the api-error fault"},
	})
}

func TestLimitViolations(t *testing.T) {
	const (
		oneDown = `{ kind = "node-down", at = "50m", for = "2h", count = 1 }`
		broken  = `{ kind = "node-down", at = "50m", for = "2h" }, { kind = "machine", phase = "boot", effect = "fail", for = "forever" }`
	)
	checkCases(t, []simCase{
		{name: "one too many down", fleet: replacePool, changes: editConfig, variant: `policies.planner = "one-more-down"`,
			want: figures{"parallel_upgrade_violations": 3, "peak_unavailable": 1}, says: "left 1 node unavailable, with a limit of 0"},
		{name: "at the limit", fleet: azurePool(`max_surge = 0, max_unavailable = "67%"`), changes: editConfig, want: figures{"peak_unavailable": 2}},
		{name: "all at once in place are one episode", fleet: inPlacePool, changes: editConfig, variant: `policies.in_place = "eager"`,
			want: figures{"parallel_upgrade_violations": 1, "peak_unavailable": 3}},
		{name: "beside a node that is down", fleet: inPlacePool, changes: editConfig, faults: oneDown, variant: recommendedPreset,
			want: figures{"peak_unavailable": 1, "nodes_disrupted": 3}},
		{name: "nodes that fail by themselves", fleet: replacePool, changes: editConfig, faults: `{ kind = "node-down", at = "1h7m", for = "10m" }`,
			want: figures{"peak_unavailable": 3, "nodes_disrupted": 3}},
		{name: "a scale-down", fleet: replacePool, changes: `{ at = "1h", replicas = 1 }`,
			want: figures{"peak_unavailable": 0, "peak_surge": 0, "nodes_disrupted": 0}},
		{name: "a scale-down in a rollout", fleet: replacePool, changes: editConfig + `, { at = "1h7m", replicas = 1 }`,
			want: figures{"peak_unavailable": 0, "peak_surge": 1, "nodes_disrupted": 1}},
		{name: "a user's deletions", fleet: replacePool, changes: `{ at = "1h", delete_machines = 2 }`,
			want: figures{"peak_unavailable": 2, "nodes_disrupted": 0}},
		{name: "Windows sets share a limit", fleet: windowsSets, changes: rotateKey, variant: upstreamPreset,
			want: figures{"parallel_upgrade_violations": 1, "peak_unavailable": 2, "peak_upgrade_labels": 0}},
		{name: "and keep to it", fleet: windowsSets, changes: rotateKey, variant: recommendedPreset, want: figures{"peak_unavailable": 1}},
		{name: "max_parallel raises it", fleet: windowsSets, changes: rotateKey, variant: `policies.windows = { use = "ledger", max_parallel = 2 }`,
			want: figures{"peak_unavailable": 2}},
		{name: "one too many up", fleet: replacePool, changes: editConfig, variant: `policies.planner = "one-more-up"`,
			want: figures{"surge_violations": 1, "peak_surge": 2}, says: "to 5 machines, with 3 replicas and a surge of 1"},
		{name: "at the surge", fleet: azurePool(`max_surge = "34%"`), changes: editConfig, want: figures{"peak_surge": 2}},
		{name: "a surge that its user then lowers", fleet: azurePool(`max_surge = 3`), changes: editConfig + `, { at = "1h1m", max_surge = 1 }`,
			want: figures{"peak_surge": 3}},
		{name: "Windows has no surge limit", fleet: windowsPair, changes: `{ at = "1h", delete_machines = 2 }`, want: figures{"peak_surge": 2}},
		{name: "giving up unhealthy nodes breaks no limit, but costs them", fleet: replacePool, changes: editConfig, faults: broken,
			variant: `policies.planner = "trusts-new-machines"`, want: figures{"blocked": 1, "nodes_disrupted": 3}},
		{name: "keeping them", fleet: replacePool, changes: editConfig, faults: broken, want: figures{"blocked": 1, "nodes_disrupted": 0}},
	})
}

func TestStalenessAllowance(t *testing.T) {
	const (
		lag      = `{ kind = "cache-lag", process = "capi", resource = "machinedeployment", lag = "5s" }`
		nodesLag = `{ kind = "cache-lag", resource = "node", lag = "1m", at = "59m", for = "2m" }`
		lastDown = `{ kind = "node-down", at = "59m50s", for = "5m", skip = 2 }`
	)
	checkCases(t, []simCase{
		{name: "a limit that was true lately", fleet: azurePool(`max_surge = 0, max_unavailable = 3`), faults: lag,
			changes: editConfig + `, { at = "1h4s", max_unavailable = 1 }`, want: figures{"peak_unavailable": 3, "excused_acts": 2}},
		{name: "a surge that was true lately", fleet: azurePool(`max_surge = 3`), faults: lag,
			changes: editConfig + `, { at = "1h4s", max_surge = 1 }`, want: figures{"peak_surge": 3, "excused_acts": 2}},
		{name: "a failure that it cannot have seen", fleet: azurePool(`max_surge = 0, max_unavailable = 1`), changes: editConfig,
			faults: nodesLag + ", " + lastDown, want: figures{"peak_unavailable": 2, "excused_acts": 1}},
		{name: "a failure that it should have seen", fleet: windowsPair, changes: `{ at = "1h", reboot = 1 }`, variant: upstreamPreset,
			faults: `{ kind = "node-down", at = "59m", for = "5m", skip = 1 }`, want: figures{"parallel_upgrade_violations": 1}},
		{name: "its own acts", fleet: windowsPair, changes: rotateKey, faults: `{ kind = "cache-lag", lag = "5s" }`,
			variant: `policies.windows = { use = "per-machineset", reads = "cached" }`, want: figures{"parallel_upgrade_violations": 1}},
	})
}

func TestPrematureCompletions(t *testing.T) {
	const (
		always = `policies.completion = "always"`
		create = `{ at = "1h", create = { name = "q", replicas = 2 } }`
	)
	checkCases(t, []simCase{
		{name: "with old nodes", fleet: replacePool, changes: editConfig, variant: always,
			want: figures{"premature_completions": 1}, says: "3 nodes still off it"},
		{name: "with old nodes, in place", fleet: inPlacePool, changes: editConfig, variant: always, want: figures{"premature_completions": 1}},
		{name: "with too few", fleet: replacePool, changes: create, variant: always,
			want: figures{"premature_completions": 1}, says: "0 of 2 nodes had joined"},
		{name: "with all joined", fleet: replacePool, changes: create},
		{name: "with nodes that on-delete leaves", fleet: onDeletePool, changes: editConfig, variant: always, want: figures{"blocked": 1}},
		{name: "with nodes that a scale-down is taking", fleet: inPlacePool, changes: editConfig + `, { at = "1h7m", replicas = 0 }`},
		{name: "on stale counters", fleet: replacePool, changes: editConfig, faults: `{ kind = "stale-status" }`, variant: upstreamPreset,
			want: figures{"premature_completions": 1}},
		{name: "in spite of them", fleet: replacePool, changes: editConfig, faults: `{ kind = "stale-status" }`, variant: recommendedPreset},
	})
}

func TestStuckAndBlocked(t *testing.T) {
	const noRoom = `policies.planner = "no-room"`
	checkCases(t, []simCase{
		{name: "a planner that never moves", fleet: replacePool, changes: editConfig, variant: noRoom,
			want: figures{"stuck": 1}, says: "3 nodes off its target, and waits on a controller"},
		{name: "an upgrader that never moves", fleet: inPlacePool, changes: editConfig, variant: `policies.in_place = "idle"`, want: figures{"stuck": 1}},
		{name: "a reboot that is never allowed", fleet: windowsPair, changes: `{ at = "1h", reboot = 1 }`, variant: `policies.windows = "no-way"`,
			want: figures{"stuck": 1}, says: "1 node yet to be replaced, upgraded or rebooted"},
		{name: "nor an upgrade", fleet: windowsPair, changes: `{ at = "1h", wmco = "v2" }`, variant: `policies.windows = "no-way"`,
			want: figures{"stuck": 1, "missed_rollouts": 1}},
		{name: "a cordon that is never lifted", fleet: windowsPair, changes: `{ at = "1h", reboot = 1 }`, variant: upstreamPreset,
			faults: `{ kind = "api-error", controller = "reboot", skip = 2, count = 1 }`, want: figures{"stuck": 1}, says: "1 node left cordoned"},
		{name: "Windows user data that has had no time", fleet: "duration = \"1h\"\nsettle = \"5m\"\n" + windowsPair, variant: `policies.windows = "idle"`,
			changes: `{ at = "1h", set = { windows_user_data = "b" } }`, want: figures{"blocked": 1}},
		{name: "never saying done", fleet: replacePool, changes: editConfig, variant: `preset = "recommended", policies.completion = "only-at-the-start"`,
			want: figures{"stuck": 1}, says: "still reporting an update"},
		{name: "a fault that has ended is no excuse", fleet: replacePool, changes: editConfig, variant: noRoom,
			faults: `{ kind = "api-outage", at = "1h", for = "1h" }`, want: figures{"stuck": 1}},
		{name: "a hang that ends", fleet: replacePool, changes: editConfig, faults: `{ kind = "machine", phase = "drain", effect = "hang", at = "1h", for = "9h" }`,
			want: figures{"nodes_disrupted": 3}},
		{name: "a hang that lasts", fleet: replacePool, changes: editConfig, faults: hungDrain,
			want: figures{"blocked": 1}, says: `waits on the drain of machine p-\S+, which fault "budget" holds up`},
		{name: "a hang in a scale-down", fleet: replacePool, changes: `{ at = "1h", replicas = 1 }`, faults: hungDrain,
			want: figures{"blocked": 1}, says: "3 machines for 1 replica,"},
		{name: "a hang in another Windows set", fleet: windowsSets, changes: `{ at = "1h", wmco = "v2" }`, faults: hungDrain,
			want: figures{"blocked": 3}, says: "The set ends"},
		{name: "an outage that lasts", fleet: replacePool, changes: editConfig, faults: `{ name = "etcd", kind = "api-outage", at = "1h3m", for = "forever" }`,
			want: figures{"blocked": 1}, says: `waits on the end of fault "etcd"`},
		{name: "a spec that is refused", fleet: replacePool, changes: `{ at = "1h", release = "4.21.0" }`,
			want: figures{"blocked": 1}, says: "its user: its release is a minor version ahead"},
		{name: "a pause with nothing to do", fleet: azurePool(`paused = true`)},
		{name: "a repair loop is no progress, and ends", fleet: azurePool(`auto_repair = true, startup_timeout = "4m"`), changes: `{ at = "1h", replicas = 4 }`,
			want: figures{"blocked": 1}, says: `auto-repair is in a loop, and has deleted \d+ machines`},
		{name: "a slow repair loop", fleet: azurePool(`auto_repair = true, startup_timeout = "7h", timing.boot = "8h"`) + "\n" + clockwork,
			changes: `{ at = "1h", replicas = 4 }`, want: figures{"blocked": 1, "remediations": 3}, says: "auto-repair is in a loop"},
		{name: "a repair loop that a fault feeds", fleet: repairedPool, changes: editConfig,
			faults: `{ kind = "machine", phase = "boot", effect = "fail", for = "forever" }`,
			want:   figures{"blocked": 1}, says: "in a loop that replaces each new machine"},
		{name: "progress outlasts settle", fleet: "duration = \"1h\"\nsettle = \"10m\"\n" + replacePool, changes: editConfig,
			variant: recommendedPreset, want: figures{"nodes_disrupted": 3}},
		{name: "a settle shorter than a boot", fleet: "duration = \"1h\"\nsettle = \"5m\"\n" + replacePool, changes: editConfig,
			want: figures{"blocked": 1}, says: "more time than settle gives it"},
		{name: "a drain longer than settle", fleet: azurePool(`timing.drain = "30h"`) + "\n" + clockwork, changes: editConfig,
			want: figures{"blocked": 1}, says: "more time than settle gives it"},
		{name: "nor does a phase that begins long after the last progress", fleet: "duration = \"3h\"\nsettle = \"1m\"\n" + replacePool, variant: noRoom,
			changes: editConfig, faults: `{ kind = "delete", resource = "machine", at = "2h59m50s", count = 1 }`, want: figures{"stuck": 1}},
		{name: "a short settle excuses no old stall", fleet: "settle = 0\n" + replacePool, changes: editConfig, variant: noRoom, want: figures{"stuck": 1}},
	})
}
