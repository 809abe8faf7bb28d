package scenarios

import "testing"

// WMCO PR 4155. The windows-* scenarios hold the rest.
func TestWindowsPredictions(t *testing.T) {
	const (
		// Fixed times keep each race on one side. The cache is quicker than any call.
		timing   = `timing = { cache_lag = "1ms", provision = "1m", drain = "2m", terminate = "1m", configure = "8m" }` + "\n"
		oneOfOne = `windows = [{ name = "w", machine_sets = [{ name = "a", replicas = 1 }] }]` + "\n"
		oneOfTwo = `windows = [{ name = "w", machine_sets = [{ name = "a", replicas = 2 }] }]` + "\n"
		twoOfOne = `windows = [{ name = "w", machine_sets = [{ name = "a", replicas = 1 }, { name = "b", replicas = 1 }] }]` + "\n"
		withBYOH = `windows = [{ name = "w", machine_sets = [{ name = "a", replicas = 1 }], byoh = 1 }]` + "\n"
		// Here the BYOH node is upgraded alone, and the Machine comes afterwards.
		byohFirst = `windows = [{ name = "w", machine_sets = [{ name = "a", replicas = 0 }], byoh = 1 }]
			change = [{ at = "1h", wmco = "v2" }, { at = "90m", pools = "w/a", replicas = 1 }, { at = "2h", set = { windows_user_data = "b" } }]
			`
		userData = `change = [{ at = "1h", set = { windows_user_data = "b" } }]` + "\n"
		key      = `change = [{ at = "1h", set = { windows_key = "b" } }]` + "\n"
		upgrade  = `change = [{ at = "1h", wmco = "v2" }]` + "\n"
		// A restart wakes every Machine, so that one which the first gate skipped is retrying.
		wakeAll = `fault = [{ kind = "restart", at = "1h 10s", process = "wmco" }]`
		// The daemon writes the version at 1h 10m 50s, and WMCO would look 15s later.
		crashBeforeRelease = `fault = [{ kind = "restart", at = "1h 10m 55s", process = "wmco" }]`
		slowCache          = `timing = { cache_lag = "1s" }` + "\n"

		pr       = "proposed rollback"
		upstream = "today " + pr
		oneDown  = "peak_unavailable = 1"
		twoDown  = "peak_unavailable = 2, parallel_upgrade_violations = { min = 1 }"
	)
	checkPredictions(t, map[string]string{
		"today":    "",
		"proposed": `policies = { windows = "cluster-label" }`,
		"rollback": `policies = { windows = "cluster-label-rollback" }`,
		"ours":     `preset = "recommended"`,
	}, []prediction{
		{"new user data, one set of one", timing + oneOfOne + userData, map[string]string{upstream + " ours": oneDown + ", nodes_disrupted = 1"}},
		{"new user data, one set of two", timing + oneOfTwo + userData, map[string]string{
			"today ours": oneDown + ", nodes_disrupted = 2",
			pr:           "nodes_disrupted = 1, missed_rollouts = 1",
		}},
		{"new user data, two sets of one", timing + twoOfOne + userData, map[string]string{
			"today": twoDown + ", nodes_disrupted = 2, peak_upgrade_labels = 0",
			pr:      oneDown + ", nodes_disrupted = 1, missed_rollouts = { min = 1 }, peak_upgrade_labels = 1",
			"ours":  oneDown + ", nodes_disrupted = 2",
		}},
		{"the same with a cache that is slower than a patch", slowCache + twoOfOne + userData, map[string]string{
			"today": twoDown + ", peak_upgrade_labels = 0",
			pr:      twoDown + ", peak_upgrade_labels = 2",
			"ours":  oneDown + ", nodes_disrupted = 2",
		}},
		{
			"new user data while a BYOH upgrade holds the label", timing + byohFirst + `
			fault = [{ kind = "machine", at = "1h", for = "2h", pools = "w/byoh", phase = "drain", effect = "hang" }]`,
			map[string]string{
				"today": twoDown + `, pools."w/a".nodes_disrupted = 1`,
				pr:      `pools."w/a" = { nodes_disrupted = 0, missed_rollouts = 1 }`,
				"ours":  oneDown + `, pools."w/a".nodes_disrupted = 1`,
			},
		},
		{
			"new key, and the old Node goes before its replacement is provisioned",
			`timing = { cache_lag = "1ms", provision = "15m" }` + "\n" + twoOfOne + key + wakeAll,
			map[string]string{"today": twoDown, pr: twoDown + ", peak_upgrade_labels = 1", "ours": oneDown + ", nodes_disrupted = 2"},
		},
		{"new key, and the replacement is provisioned first", timing + twoOfOne + key + wakeAll, map[string]string{
			"today": twoDown, pr + " ours": oneDown + ", nodes_disrupted = 2",
		}},
		{
			"new key, and a BYOH upgrade waits for the label", timing + withBYOH + `
			change = [{ at = "1h", set = { windows_key = "b" } }, { at = "1h 10s", wmco = "v2" }]`,
			map[string]string{"today": twoDown, pr: twoDown + ", peak_upgrade_labels = 1", "ours": oneDown + ", nodes_disrupted = 2"},
		},
		{
			"the patch that asks for a replacement fails once", timing + oneOfOne + userData + `fault = [
				{ kind = "api-error", controller = "windows-secret", verb = "patch", count = 1, variants = ["today"] },
				{ kind = "api-error", controller = "windows-secret", verb = "patch", count = 1, skip = 1, variants = ["proposed", "rollback"] }]`,
			map[string]string{upstream: "nodes_disrupted = 1, stuck = 0"},
		},
		{
			"a leaked label goes when its own node is next upgraded", timing + oneOfTwo + `change = [
				{ at = "1h", set = { windows_user_data = "b" } }, { at = "1h 1m", unset = ["windows_user_data"] }, { at = "3h", wmco = "v2" }]
			fault = [{ kind = "api-error", at = "1h", for = "1m", controller = "windows-secret", verb = "patch", skip = 1 }]`,
			map[string]string{pr: "nodes_disrupted = 2, stuck = 0"},
		},
		{"a Machine and a BYOH node take the label within one cache lag", slowCache + withBYOH + upgrade, map[string]string{
			upstream: twoDown + ", peak_upgrade_labels = 2", "ours": oneDown + ", nodes_disrupted = 2",
		}},
		{
			"one node is rebooted while another is upgraded", timing + oneOfTwo + `
			change = [{ at = "1h", wmco = "v2" }, { at = "1h 2m", reboot = 1 }]`,
			map[string]string{upstream: twoDown + ", peak_upgrade_labels = 1", "ours": oneDown + ", nodes_disrupted = 2"},
		},
		{"a restart before the label is removed leaks it", timing + oneOfTwo + upgrade + crashBeforeRelease, map[string]string{
			upstream: `stuck = 1, nodes_disrupted = 1, unavailable_node_seconds = { min = "1d" }`, "ours": "nodes_disrupted = 2",
		}},
		{"and it then blocks replacements too", timing + byohFirst + crashBeforeRelease, map[string]string{
			"today": `pools."w/byoh".stuck = 1, pools."w/a".nodes_disrupted = 1`,
			pr:      `pools."w/byoh".stuck = 1, pools."w/a".nodes_disrupted = 0`,
			"ours":  `pools."w/a".nodes_disrupted = 1`,
		}},
	})
}
