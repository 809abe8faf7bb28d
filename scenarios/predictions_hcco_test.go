package scenarios

import (
	"fmt"
	"testing"
)

// HyperShift PR 8672. The scenarios kubelet-config-mirror and cpo-upgrade hold the rest.
func TestMirrorPredictions(t *testing.T) {
	fleet := func(release string) string {
		return fmt.Sprintf(`cluster = [{ name = "c", release = %q, pool = [{ name = "p", replicas = 1, inputs = { kubelet_config = "a" } }] }]
`, release)
	}
	const (
		migrate = `inputs = { immutable_sources = true }
			change = [{ at = "1h", unset = ["immutable_sources"] }]
			`
		rename      = `change = [{ at = "1h", set = { kubelet_config_name = "other" } }]` + "\n"
		slowCreate  = `{ kind = "api-error", at = "1h", for = "1m", verb = "create", resource = "source-configmap" }`
		hccoIsAway  = `{ kind = "restart", at = "59m", down = "5m", process = "hcco" }`
		allVariants = "before merged review follow-up ours"
		kept        = "violations = 0, config_gap_seconds = 0"
	)
	checkPredictions(t, map[string]string{
		"before":     `policies = { mirror = "delete-when-absent" }`,
		"merged":     `policies = { mirror = "keep-mirrored" }`,
		"review":     `policies = { mirror = "keep-while-pool-exists" }`,
		"follow-up":  `policies = { mirror = "keep-while-pool-has-source" }`,
		"ours":       `preset = "recommended"`,
		"ours-later": `release.">=4.22".preset = "recommended"`,
	}, []prediction{
		{
			"with no fault the guest side lists inside the gap only now and then", "seeds = 200\n" + fleet("4.22.0") + migrate,
			map[string]string{
				"before follow-up":   `config_gaps = { min = 1, share = 0.02 }, violations = { max = 0, share = 0.7 }`,
				"merged review ours": kept,
			},
		},
		{"it lists after the gap", fleet("4.22.0") + migrate + "fault = [" + slowCreate + "," + hccoIsAway + "]", map[string]string{allVariants: kept}},
		{
			"a failed List does not look like absence", fleet("4.22.0") + migrate + `assume = ["cached-reads-fail"]
			fault = [` + slowCreate + `, { kind = "api-error", at = "1h", for = "5m", controller = "mirror", verb = "list" }]`,
			map[string]string{allVariants: kept},
		},
		{
			"nor does an outage", fleet("4.22.0") + `fault = [{ kind = "api-outage", at = "1h", for = "10m" }]`,
			map[string]string{allVariants: kept},
		},
		{
			"the pool is deleted", fleet("4.22.0") + `change = [{ at = "1h", delete = true }]`,
			map[string]string{"merged": "orphaned_configmaps = 1", "before review follow-up ours": "violations = 0"},
		},
		{
			"the KubeletConfig is removed", fleet("4.22.0") + `change = [{ at = "1h", unset = ["kubelet_config"] }]`,
			map[string]string{"merged review": "orphaned_configmaps = 1, rollouts = 1", "before follow-up ours": "violations = 0, rollouts = 1"},
		},
		{
			"a rename is seen whole", fleet("4.22.0") + rename + "fault = [" + hccoIsAway + "]",
			map[string]string{"merged review follow-up": "orphaned_configmaps = 1", "before ours": "violations = 0"},
		},
		{
			"a rename is seen halfway", fleet("4.22.0") + rename + "fault = [" + slowCreate + "]",
			map[string]string{"merged review": "orphaned_configmaps = 1", "before follow-up ours": "violations = 0"},
		},
		{
			"an immutable copy meets a guest side that migrates", fleet("4.21.0") + `change = [{ at = "1h", control_plane = "4.22.0" }]`,
			map[string]string{"before merged review follow-up": "config_gaps = 1", "ours-later": kept},
		},
		{
			"below 4.22 an edit never reaches the immutable copy", fleet("4.21.0") + `change = [{ at = "1h", set = { kubelet_config = "b" } }]`,
			map[string]string{"before": `config_gaps = 1, config_gap_seconds = { min = "1d" }`, "ours": "rollouts = 1"},
		},
	})
}

// The scenario in-place-upgrade holds the rest.
func TestInPlacePredictions(t *testing.T) {
	edit := func(nodes, maxUnavailable int) string {
		return fmt.Sprintf(`cluster = [{ name = "c", pool = [{ name = "p", upgrade = "in-place", replicas = %d, max_unavailable = %d }] }]
			change = [{ at = "1h", set = { config = "b" } }]
			`, nodes, maxUnavailable)
	}
	done := func(nodes int) string { return fmt.Sprintf("violations = 0, nodes_disrupted = %d", nodes) }
	const neverStarts = "stuck = 1, nodes_disrupted = 0"
	checkPredictions(t, map[string]string{"today": "", "ours": `preset = "recommended"`}, []prediction{
		{"1 candidate and room for 2", edit(1, 2), map[string]string{"today": neverStarts, "ours": done(1)}},
		{"2 candidates and room for 3", edit(2, 3), map[string]string{"today": neverStarts, "ours": done(2)}},
		{"3 candidates and room for 5", edit(3, 5), map[string]string{"today": neverStarts, "ours": done(3)}},
		{"3 candidates and room for 4, which the slice can hold", edit(3, 4), map[string]string{"today ours": done(3)}},
		{"5 candidates and room for 8, which the slice can hold", edit(5, 8), map[string]string{"today ours": done(5)}},
		{
			"two of three nodes are seen to finish together", edit(3, 2) + `timing = { render = "30s", drain = "1m", update = "2m" }
			fault = [{ kind = "restart", at = "1h 3m", down = "10m", process = "hcco" }]`,
			map[string]string{"today": "stuck = 1, nodes_disrupted = 2", "ours": done(3)},
		},
		{
			"a second pass runs before the cache shows the first write", edit(3, 1) + `
			fault = [{ kind = "cache-lag", at = "1h", lag = "5s", process = "hcco", resource = "node" }]`,
			map[string]string{"today": "parallel_upgrade_violations = { min = 1, share = 0.4 }", "ours": done(3) + ", peak_unavailable = 1"},
		},
	})
}
