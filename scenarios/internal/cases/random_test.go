package cases

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/sim"
)

// randomCase returns one small pool or Windows cluster, with any changes, faults and policies,
// right or wrong. It may be no valid scenario.
func randomCase(seed uint64, registry policies.Registry) simCase {
	r := sim.Seed(seed).Key("case").Stream()
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	some := func(n int, one func() string) string {
		all := make([]string, n)
		for i := range all {
			all[i] = "{ " + one() + " }"
		}
		return strings.Join(all, ", ")
	}
	moment := func() string {
		return pick("1h", "1h", "1h2s", "1h20s", "1h4m", "1h6m10s", "1h9m", "1h20m", "2h", "14h")
	}

	var c simCase
	keys := pick(``, `max_surge = 0, max_unavailable = 1`, `max_surge = 2, max_unavailable = 1`, `upgrade = "in-place"`,
		`upgrade = "in-place", max_unavailable = 2`, `upgrade = "on-delete"`, `auto_repair = true`, `upgrade = "in-place", auto_repair = true`,
		`inputs = { kubelet_config = "a" }`, `inputs = { kubelet_config = "a" }`, `autoscale = { min = 1, max = 5 }`, `paused = true`)
	c.fleet = strings.Replace(azurePool(keys), "azure", pick("azure", "azure", "kubevirt"), 1)
	edits := []string{`set = { config = "b" }`, `set = { config = "b" }`, `set = { config = "b" }`, `set = { config = "c" }`, `unset = ["config"]`,
		`replicas = 0`, `replicas = 2`, `replicas = 5`, `paused = true`, `paused = false`, `delete = true`, `delete_machines = 1`,
		`max_unavailable = 2`, `max_unavailable = 1`, `max_surge = 1`, `set = { instance_type = "b" }`, `set = { kubelet_config = "b" }`,
		`unset = ["kubelet_config"]`, `set = { pull_secret_content = "b" }`, `set = { ssh_key = "b" }`, `control_plane = "4.21.0"`,
		`release = "4.21.0"`, `set = { config_missing = true }`, `operator = "v2", set = { manifest_rendering = "b" }`, `drain_timeout = "1m"`}
	if strings.Contains(keys, "autoscale") {
		edits = append(edits[:8], `demand = 1`, `demand = 5`, `demand = 2`)
	}
	processes := []string{"hypershift-operator", "ignition-server", "hcco", "capi", "capi"}
	points := []policies.Point{policies.Rollout, policies.Secrets, policies.Completion, policies.Planner, policies.Mirror, policies.InPlace}
	if r.IntN(5) == 0 {
		c.fleet, processes, points = pick(windowsPair, windowsSets), []string{"wmco", "machine-api"}, []policies.Point{policies.Windows}
		edits = []string{`set = { windows_key = "b" }`, `unset = ["windows_key"]`, `set = { windows_user_data = "b" }`, `wmco = "v2"`,
			`reboot = 1`, `replicas = 1`, `replicas = 3`, `delete_machines = 1`}
	}
	c.fleet = pick(`settle = "13h"`, `settle = "2h"`, `settle = "2h"`, `settle = "10m"`) + "\n" + c.fleet
	c.changes = some(1+r.IntN(3), func() string { return fmt.Sprintf(`at = %q, %s`, moment(), pick(edits...)) })
	c.faults = some(r.IntN(3), func() string {
		process, resource := pick(processes...), spec.Resources()[r.IntN(len(spec.Resources()))]
		return fmt.Sprintf(`%s, at = %q, for = %q`, pick(
			fmt.Sprintf(`kind = "restart", process = %q`, process),
			fmt.Sprintf(`kind = "api-error", process = %q`, process),
			fmt.Sprintf(`kind = "api-error", resource = %q`, resource),
			fmt.Sprintf(`kind = "cache-lag", process = %q, lag = %q`, process, pick("5s", "1m", "1h")),
			fmt.Sprintf(`kind = "cache-lag", resource = %q, lag = %q`, resource, pick("5s", "1m", "1h")),
			fmt.Sprintf(`kind = "api-outage", api = %q`, pick("management", "guest")),
			fmt.Sprintf(`kind = "delete", resource = %q, count = 1`, resource),
			fmt.Sprintf(`kind = "node-down", skip = %d, count = %d`, r.IntN(3), 1+r.IntN(3)),
			fmt.Sprintf(`kind = "machine", phase = %q, effect = %q`, pick("provision", "boot", "drain", "update"), pick("hang", "fail")),
		), moment(), pick("1m", "15m", "2h", "13h", "forever"))
	})
	c.variant = pick(upstreamPreset, recommendedPreset)
	if point := points[r.IntN(len(points))]; r.IntN(4) > 0 {
		// That one sets and removes its label without a pause, which never ends if calls take no time.
		all := slices.DeleteFunc(registry.Policies(point), func(p policies.Policy) bool { return p.Name == "cluster-label-rollback" })
		c.variant += fmt.Sprintf(`, policies.%s = %q`, point, all[r.IntN(len(all))].Name)
	}
	return c
}
