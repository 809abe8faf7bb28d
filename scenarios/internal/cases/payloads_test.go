package cases

import (
	"fmt"
	"testing"
)

// Every machine that is built from the edited value fails to boot, so a pool that then grows
// ends blocked exactly if the edit has reached its new machine.
func TestWhichUnhashedInputsReachLaterMachines(t *testing.T) {
	const (
		declared = `input = [{ name = "of_cluster", scope = "cluster", hashes = [], must_roll = false },
			{ name = "of_pool", scope = "pool", hashes = [], must_roll = false },
			{ name = "of_operator", scope = "operator", hashes = [], must_roll = false }]` + "\n"
		restart = `, { kind = "restart", process = "ignition-server", at = "90m" }`
	)
	// The first boot after the edit is struck if it has the value that the row expects.
	boots := func(input, value, fleet, faults, variant string) simCase {
		return simCase{
			name: input + " is " + value, fleet: declared + fleet, variant: variant,
			changes: fmt.Sprintf(`{ at = "1m", set = { %[1]s = "new" } }, { at = "2h", replicas = 4 }`, input),
			faults: fmt.Sprintf(`{ kind = "machine", phase = "boot", effect = "fail", with = { %s = %q }, for = "forever" }`,
				input, value) + faults,
			want: figures{"blocked": 1, "rollouts": 0}, says: "the boot of machine",
		}
	}
	ofCluster := func(input string) string { // on a release whose server no edit restarts
		return fmt.Sprintf(`cluster = [{ name = "c", release = "4.19.0", inputs = { %s = "old" }, pool = [{ name = "p", replicas = 3 }] }]`, input)
	}
	cases := []simCase{boots("release_image", "old", azurePool(`inputs = { release_image = "old" }`), restart, "")}
	for _, input := range []string{
		"of_cluster", "of_pool", "of_operator", "ignition_endpoint", "node_labels", "taints", "resource_tags",
	} {
		cases = append(cases, boots(input, "new", replacePool, "", ""), boots(input, "new", inPlacePool, "", ""))
	}
	for _, input := range []string{"cluster_config", "pull_secret_content", "trust_bundle_content"} {
		cases = append(cases,
			boots(input, "old", ofCluster(input), "", ""),
			boots(input, "new", ofCluster(input), restart, `preset = "recommended"`))
	}
	checkCases(t, cases)
}

func TestAnEditOfTheTrustBundleRestartsTheIgnitionServer(t *testing.T) {
	const edit = `{ at = "1h", set = { trust_bundle_content = "b" } }, { at = "2h", replicas = 4 }`
	on := func(release string) string {
		return fmt.Sprintf(`cluster = [{ name = "c", release = %q, pool = [{ name = "p", replicas = 3 }] }]`, release)
	}
	checkCases(t, []simCase{
		{name: "4.19 keeps its payloads", fleet: on("4.19.0"), changes: edit},
		{name: "4.20 cannot render them again", fleet: on("4.20.0"), changes: edit, variant: upstreamPreset,
			want: figures{"missing_secrets": 1, "failed_boots": 1, "stuck": 1}, says: "cannot be rendered"},
		{name: "unless the token is refreshed", fleet: on("4.20.0"), changes: edit, variant: recommendedPreset},
	})
}

func TestTheHashOfTheClusterConfiguration(t *testing.T) {
	const restart = `{ kind = "restart", process = "ignition-server", at = "2h" }`
	paused := azurePool(`paused = true`)
	refused := figures{"failed_boots": 1, "missing_secrets": 1, "blocked": 1}
	var cases []simCase
	for _, input := range []string{"cluster_config", "image_config", "http_proxy", "proxy", "tls_profile"} {
		changes := fmt.Sprintf(`{ at = "1h", set = { %s = "b" } }, { at = "3h", delete_machines = 1 }`, input)
		resumed := changes + `, { at = "5h", paused = false }`
		cases = append(cases,
			simCase{name: input + " in a paused pool", fleet: paused, changes: resumed, faults: restart, variant: `preset = "recommended"`},
			simCase{name: input + " in a running pool", fleet: replacePool, changes: changes, faults: restart})
	}
	changes := `{ at = "1h", set = { cluster_config = "b" } }, { at = "3h", delete_machines = 1 }`
	onDelete := `{ at = "1h", set = { config = "b" } }, ` + changes
	checkCases(t, append(cases,
		simCase{name: "a paused pool's token is not refreshed", fleet: paused, changes: changes, faults: restart,
			variant: upstreamPreset, want: refused, says: "cluster configuration has changed"},
		simCase{name: "a payload that is held is still served", fleet: paused, changes: changes,
			variant: upstreamPreset, want: figures{"failed_boots": 0}},
		simCase{name: "a new token has the new hash", fleet: onDeletePool, changes: onDelete, faults: restart,
			want: figures{"blocked": 1}, says: "on-delete"},
	))
}
