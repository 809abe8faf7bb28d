package scenarios

import (
	"fmt"
	"testing"
)

// sharedIngress is one pool of two on some platform, which the HAProxy image reaches.
func sharedIngress(platform, release, upgrade string) string {
	return fmt.Sprintf(`cluster = [{ name = "c", platform = %q, release = %q, inputs = { shared_ingress = true }, pool = [{ name = "p", replicas = 2, upgrade = %q }] }]
`, platform, release, upgrade)
}

// HyperShift PR 8698. The haproxy-* scenarios hold the rest.
func TestSplitHashPredictions(t *testing.T) {
	const (
		bumpThenScaleUp = `change = [{ at = "1h", operator = "v2", set = { haproxy_image = "b" } }, { at = "61m", replicas = 3 }]`
		lateScaleUp     = `change = [{ at = "1h", operator = "v2" }, { at = "12h", replicas = 3 }]`
		boots           = "failed_boots = 0, rollouts = 0"
		cannotBoot      = "failed_boots = 1, rollouts = 0, missing_secrets = { min = 1 }"
	)
	agent, kubeVirt := sharedIngress("agent", "4.20.0", "replace"), sharedIngress("kubevirt", "4.20.0", "replace")
	aws, oldAWS := sharedIngress("aws", "4.20.0", "replace"), sharedIngress("aws", "4.15.0", "replace")
	lost := map[string]string{"proposed": cannotBoot, "later ours": boots}
	kept := map[string]string{"proposed later ours": boots}
	checkPredictions(t, map[string]string{
		"today":               "",
		"proposed":            `operator.v2.policies = { rollout = "split-hash" }`,
		"reviewed":            `operator.v2.policies = { rollout = "split-hash-reviewed" }`,
		"later":               `operator.v2.policies = { rollout = "split-hash-tracked" }`,
		"ours":                `operator.v2.preset = "recommended"`,
		"draft-no-janitor":    `operator.v2.policies = { rollout = "split-hash-draft", secrets = { use = "keep-by-platform", janitor = "off" } }`,
		"proposed-no-janitor": `operator.v2.policies = { rollout = "split-hash", secrets = { use = "keep-by-platform", janitor = "off" } }`,
		"new-formula": `policies = { rollout = "split-hash" }
			operator.v2.policies = { rollout = "split-hash-tracked" }`,
	}, []prediction{
		{"the janitor takes the user data as soon as the operator starts", agent + bumpThenScaleUp, lost},
		{"so it does on AWS", aws + bumpThenScaleUp, lost},
		{"so it does in place", sharedIngress("agent", "4.20.0", "in-place") + bumpThenScaleUp, lost},
		{"its guard saves KubeVirt", kubeVirt + bumpThenScaleUp, kept},
		{"its guard saves AWS below 4.16", oldAWS + bumpThenScaleUp, kept},
		{
			"without a janitor only the draft loses the user data", agent + bumpThenScaleUp,
			map[string]string{"draft-no-janitor": cannotBoot, "proposed-no-janitor": boots},
		},
		{"no guard saves KubeVirt from rotation", kubeVirt + lateScaleUp, lost},
		{"no guard saves AWS below 4.16 from rotation", oldAWS + lateScaleUp, lost},
		{"user data outlasts one rotation", agent + `change = [{ at = "1h", operator = "v2" }, { at = "6h", replicas = 3 }]`, kept},
		{
			"deleted user data is not restored", agent + `
			change = [{ at = "1h", operator = "v2" }, { at = "3h", replicas = 3 }]
			fault = [{ kind = "delete", at = "2h", resource = "user-data" }]`,
			map[string]string{"proposed": "missing_secrets = { min = 1 }", "today later ours": "violations = 0"},
		},
		{
			"a version revert goes back to a deleted Secret", agent + `change = [
				{ at = "1h", operator = "v2" }, { at = "2h", release = "4.20.1" }, { at = "2h 2m", release = "4.20.0" },
				{ at = "3h", replicas = 3 }]`,
			map[string]string{
				"proposed":         "rollouts = 2, missed_rollouts = 0, failed_boots = 1",
				"today later ours": "rollouts = 2, missed_rollouts = 0, failed_boots = 0",
			},
		},
		{
			"a management change during a user's rollout moves the target again", agent + `change = [
				{ at = "1h", operator = "v2" }, { at = "2h", set = { config = "b" } }, { at = "2h 5m", set = { haproxy_image = "b" } }]`,
			map[string]string{"today proposed": "rollouts = 2, spurious_rollouts = 1", "later ours": "rollouts = 1"},
		},
		{
			"a version change that is pending at the upgrade is not lost", agent + `
			change = [{ at = "1h", operator = "v2" }, { at = "1h 10s", release = "4.20.1" }]`,
			map[string]string{"proposed reviewed later ours": "nodes_disrupted = 2, missed_rollouts = 0"},
		},
		{
			// A pass that read the old MachineDeployment must not write its Secret into the new one.
			"a version change is not undone by a lagging cache", "seeds = 100\n" + agent + `
			change = [{ at = "1h", operator = "v2" }, { at = "2h", release = "4.20.1" }]`,
			map[string]string{"later": "violations = 0, nodes_disrupted = 2"},
		},
		{
			"after a management change no health check is made", kubeVirt + `change = [
				{ at = "1h", operator = "v2", set = { haproxy_image = "b" } }, { at = "3h", auto_repair = true }]
			fault = [{ kind = "node-down", at = "4h", for = "1h", count = 1 }]`,
			map[string]string{"proposed": "remediations = 0", "today later ours": "remediations = 1"},
		},
		{
			"a new formula and a new image in one upgrade roll", agent + `change = [{ at = "1h", operator = "v2", set = { haproxy_image = "b" } }]`,
			map[string]string{"new-formula": "spurious_rollouts = 1", "later ours": "rollouts = 0"},
		},
		{
			"apart they do not", agent + `change = [{ at = "1h", operator = "v2" }, { at = "2h", set = { haproxy_image = "b" } }]`,
			map[string]string{"new-formula later ours": "rollouts = 0"},
		},
	})
}
