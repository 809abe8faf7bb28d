package cases

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
)

// busyDay gives every process, controller and resource some work. Its timings are the
// defaults. The node that goes down is for the health check.
var busyDay = simCase{
	fleet: `timing = {}
		cluster = [{ name = "c", platform = "aws", release = "4.22.0", pool = [
			{ name = "p", replicas = 2, auto_repair = true, inputs = { kubelet_config = "a", tuning_config = "a" } },
			{ name = "i", replicas = 2, upgrade = "in-place" },
			{ name = "gone", replicas = 1, inputs = { tuning_config = "a" } },
		] }]
		windows = [{ name = "w", machine_sets = [{ name = "a", replicas = 2 }], byoh = 1 }]`,
	changes: `{ at = "1h", set = { config = "b", windows_key = "b" } }, { at = "1h", pools = "c/p", set = { kubelet_config = "b" } },
		{ at = "3h", wmco = "v2", operator = "v2" }, { at = "4h", pools = "c/gone", delete = true }, { at = "5h", reboot = 1 }`,
	faults: `{ kind = "node-down", pools = "c/p", at = "10m", for = "20m", count = 1 }`,
}

// everyValue returns a fault for each value of each key that takes a name.
func everyValue() (faults []string) {
	add := func(format string, args ...any) { faults = append(faults, fmt.Sprintf(format, args...)) }
	for _, c := range spec.Controllers() {
		// The recommended policies leave the janitor no work, and TestTopologies has the topology's faults.
		if c != "janitor" && c != "topology" {
			add(`kind = "api-error", controller = %q, count = 3`, c)
		}
	}
	for _, v := range spec.Verbs() {
		add(`kind = "api-error", verb = %q, count = 3, skip = 1`, v)
		add(`kind = "api-error", verb = %q, count = 3, applied = true`, v)
	}
	for _, e := range []spec.APIError{spec.Unavailable, spec.Timeout, spec.Throttled, spec.Conflict} {
		add(`kind = "api-error", error = %q, rate = 0.1`, e)
	}
	for _, r := range spec.Resources() {
		add(`kind = "api-error", resource = %q, count = 3`, r)
		add(`kind = "cache-lag", resource = %q, lag = "5s"`, r)
		if r != "node" { // which leaves its pool blocked
			add(`kind = "delete", resource = %q, at = "2h30m", count = 1`, r)
		}
	}
	for _, p := range spec.Processes() {
		add(`kind = "api-error", process = %q, count = 3`, p)
		add(`kind = "cache-lag", process = %q, lag = "5s"`, p)
		add(`kind = "restart", process = %q, at = "1h3m", down = "20m"`, p)
		add(`kind = "restart", process = %q, at = "1h", after_writes = 2`, p)
		add(`kind = "restart", process = %q, at = "1h", rate = 0.5, count = 3`, p)
	}
	for _, a := range []spec.API{spec.Management, spec.Guest} {
		add(`kind = "api-outage", api = %q, at = "1h3m", for = "1h"`, a)
	}
	return append(faults, `kind = "stale-status"`)
}

// Each fault must strike, and pass without leaving the recommended policies any the worse.
func TestEveryValueOfAPassingFault(t *testing.T) {
	for _, fault := range everyValue() {
		t.Run(fault, func(t *testing.T) {
			c := busyDay
			c.faults += ", { " + fault + " }"
			// Auto-repair takes a node that joined unseen, and one failed call leaves a Node behind. No policy has a say.
			c.mayLose = regexp.MustCompile(`"api-outage"|"capi", at = "1h3m"|rate = 0.1`).MatchString(fault)
			variants := c.run(t)
			assert.Zero(t, variants[0].Metrics[record.Blocked].Max, "under upstream's policies")
			c.check(t, variants[1])
		})
	}
}

func TestEveryEffectOnEveryPhase(t *testing.T) {
	for _, p := range []struct {
		phase, noun, fleet, change string
		usual, rollout             float64 // the least seconds for the phase, and for a whole rollout
	}{
		{"provision", "provisioning", replacePool, editConfig, 60, 3 * replacing},
		{"boot", "boot", replacePool, editConfig, 300, 3 * replacing},
		{"drain", "drain", replacePool, editConfig, 120, 3 * replacing},
		{"terminate", "termination", replacePool, editConfig, 60, 3 * replacing},
		{"update", "update", inPlacePool, editConfig, 60, 30 + 3*(5+updating)},
		{"configure", "configuration", windowsPair, rotateKey, 480, 2*(60+configuring) - 15},
	} {
		strike := func(effect string) simCase {
			return simCase{
				name: p.phase + " " + effect, fleet: p.fleet, changes: p.change,
				faults: fmt.Sprintf(`{ name = "f", kind = "machine", phase = %q, effect = %s }`, p.phase, effect),
			}
		}
		delays := func(effect string, by float64) simCase {
			c := strike(effect)
			c.about = figures{"rollout_seconds": p.rollout + by}
			return c
		}
		blocks := func(effect, does string) simCase {
			c := strike(effect + `, for = "forever"`)
			c.want, c.says = figures{"blocked": 1}, fmt.Sprintf(`waits on the %s of machine \S+, which fault "f" %s`, p.noun, does)
			return c
		}
		checkCases(t, []simCase{
			delays(`"error", count = 4`, 10+20+40+80),
			delays(`"slow", by = "10m", count = 1, skip = 1`, 600),
			delays(`"slow", by = "3x", count = 2`, 2*2*p.usual),
			blocks(`"error"`, "holds up"), blocks(`"hang"`, "holds up"), blocks(`"fail"`, "made fail"),
		})
	}
}

func TestWhatFaultsDo(t *testing.T) {
	const twoPools = `cluster = [{ name = "c", count = 2, pool = [{ name = "p", replicas = 3 }] }]`
	all := figures{"nodes_disrupted": 3}
	checkCases(t, []simCase{
		{name: "a hang ends with its fault", fleet: replacePool, changes: editConfig, faults: `{ kind = "machine", phase = "provision", effect = "hang", for = "3h" }`,
			about: figures{"rollout_seconds": 2*3600 + 3*replacing}},
		{name: "a fault ends with duration", fleet: "duration = \"4h\"\n" + replacePool, changes: editConfig,
			faults: `{ kind = "machine", phase = "provision", effect = "hang" }`, about: figures{"rollout_seconds": 3*3600 + 3*replacing}},
		{name: "with spares other inputs", fleet: replacePool, changes: `{ at = "1h", set = { config = "bad" } }, { at = "2h", set = { config = "good" } }`,
			faults: `{ kind = "machine", phase = "boot", effect = "fail", with = { config = "bad" }, for = "forever" }`, want: all},
		{name: "auto-repair replaces a failed machine", fleet: repairedPool, changes: editConfig,
			faults: `{ kind = "machine", phase = "boot", effect = "fail", count = 1 }`, want: figures{"remediations": 1, "nodes_disrupted": 3}},
		{name: "count after skip", fleet: twoPools, faults: `{ kind = "node-down", at = "1h", for = "1m", skip = 2, count = 3 }`,
			want: figures{"c-1/p peak_unavailable": 1, "c-2/p peak_unavailable": 2}},
		{name: "a deleted Node", fleet: inPlacePool, changes: editConfig, faults: `{ kind = "delete", resource = "node", at = "30m", count = 1 }`,
			want: figures{"blocked": 1}, says: `its user: the Node of machine \S+ was deleted`},
		{name: "a deleted Node, with auto-repair", fleet: repairedPool, faults: `{ kind = "delete", resource = "node", at = "30m", count = 1 }`,
			want: figures{"remediations": 1}},
		{name: "a janitor that fails", fleet: `cluster = [{ name = "c", platform = "aws", pool = [{ name = "p", replicas = 3 }] }]`, changes: editConfig,
			faults: `{ kind = "api-error", controller = "janitor", for = "forever", count = 3 }`, variant: upstreamPreset, want: all},
		{name: "a process that is down", fleet: replacePool, changes: editConfig, faults: `{ kind = "restart", process = "capi", at = "1h", down = "2h" }`,
			about: figures{"rollout_seconds": 2*3600 + 3*replacing}},
		{name: "a process that never returns", fleet: windowsPair, changes: rotateKey, faults: `{ kind = "restart", process = "wmco", for = "forever" }`,
			want: figures{"blocked": 1, "nodes_disrupted": 0}},
		{name: "a crash after every write", fleet: replacePool, changes: editConfig, variant: upstreamPreset,
			faults: `{ kind = "restart", process = "capi", rate = 1, for = "forever" }`, want: figures{"blocked": 1, "nodes_disrupted": 0}},
		{name: "capacity that returns", fleet: replacePool, changes: editConfig, faults: `{ kind = "capacity", max_machines = 3, for = "2h" }`,
			want: figures{"nodes_disrupted": 3, "peak_unavailable": 0}},
		{name: "capacity that never does", fleet: replacePool, changes: editConfig, faults: `{ kind = "capacity", max_machines = 3, for = "forever" }`,
			want: figures{"blocked": 1}, says: "capacity for machine .*, which the capacity fault withholds"},
		{name: "capacity refused for good", fleet: replacePool, changes: editConfig, faults: `{ kind = "capacity", max_machines = 3, final = true }`,
			want: figures{"blocked": 1}, says: "its user to delete machine .*, which failed for good"},
		{name: "and its user's remedy", fleet: replacePool, changes: editConfig + `, { at = "3h", delete_machines = 1 }`,
			faults: `{ kind = "capacity", max_machines = 3, final = true, for = "2h" }`, want: figures{"nodes_disrupted": 3, "peak_unavailable": 0}},
		{name: "capacity is shared", fleet: twoPools, changes: `{ at = "1h", replicas = 4 }`, faults: `{ kind = "capacity", max_machines = 7, for = "forever" }`,
			want: figures{"blocked": 1}},
		{name: "capacity on Windows", fleet: windowsPair, changes: `{ at = "1h", replicas = 4 }`, faults: `{ kind = "capacity", max_machines = 3, for = "forever" }`,
			want: figures{"blocked": 1}, says: "3 of 4 replicas joined"},
	})
}
