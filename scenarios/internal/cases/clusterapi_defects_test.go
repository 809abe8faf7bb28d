package cases

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollsim/rollsim/model/record"
)

func failedCreate(resource, keys string) string {
	return fmt.Sprintf(`{ kind = "api-error", process = "capi", verb = "create", resource = %q, count = 1, %s }`, resource, keys)
}

func lateCache(resource, lag string) string {
	return fmt.Sprintf(`{ kind = "cache-lag", process = "capi", at = "1h", for = "1m", resource = %q, lag = %q }`, resource, lag)
}

// checkReasons also checks the figures.
func checkReasons(t *testing.T, want record.Reason, cases []simCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			for _, v := range c.run(t) {
				c.check(t, v)
				for _, f := range v.Runs[0].Findings {
					if f.Metric.IsViolation() {
						assert.Equal(t, want, f.Reason)
					}
				}
			}
		})
	}
}

func TestALostCreateStallsAMachineSet(t *testing.T) {
	lost := failedCreate("machine", `applied = true`)
	const quick = `timing = { provision = "5s", boot = "10s", drain = "5s", terminate = "5s" }` + "\n"
	checkReasons(t, record.InfraMachineDeleted, []simCase{
		{name: "in a rollout", fleet: replacePool, changes: editConfig, faults: lost,
			want: figures{"stuck": 1, "nodes_disrupted": 0, "peak_surge": 1}, says: "whose InfraMachine its MachineSet deleted"},
		{name: "in a scale-up", fleet: inPlacePool, changes: `{ at = "1h", replicas = 5 }`, faults: lost,
			want: figures{"stuck": 1}, says: "4 of 5 replicas joined"},
		{name: "a timeout takes a node that has joined", fleet: quick + azurePool(``), changes: `{ at = "1h", replicas = 4 }, { at = "2h", set = { config = "b" } }`,
			faults: failedCreate("machine", `applied = true, error = "timeout"`), want: figures{"undrained_nodes": 1, "peak_unavailable": 1}},
		{name: "a health check frees it", fleet: repairedPool, changes: editConfig, faults: lost,
			want: figures{"remediations": 1, "nodes_disrupted": 3}},
		{name: "its user frees it", fleet: replacePool, changes: `{ at = "1h", replicas = 4 }, { at = "2h", delete_machines = 4 }`, faults: lost},
		{name: "the next rollout frees it", fleet: replacePool, changes: editConfig + `, { at = "2h", set = { config = "c" } }`, faults: lost,
			want: figures{"nodes_disrupted": 3}},
		{name: "a create that really failed does no harm", fleet: replacePool, changes: editConfig, faults: failedCreate("machine", `applied = false`),
			want: figures{"nodes_disrupted": 3, "peak_surge": 1}},
	})
}

func TestALateCacheDuplicatesAMachine(t *testing.T) {
	checkReasons(t, record.DuplicateMachine, []simCase{
		{name: "within the wait", fleet: replacePool, changes: editConfig, faults: lateCache("machine", "10s"), want: figures{"peak_surge": 1}},
		{name: "just past it", fleet: replacePool, changes: editConfig, faults: lateCache("machine", "10500ms"),
			want: figures{"surge_violations": 1, "peak_surge": 2, "nodes_disrupted": 3}, says: "already had all its replicas"},
	})
}

func TestALateCacheDuplicatesAMachineSet(t *testing.T) {
	checkReasons(t, record.TwinMachineSet, []simCase{
		{name: "within the wait", fleet: replacePool, changes: editConfig, faults: lateCache("machineset", "10s"), want: figures{"peak_surge": 1}},
		{name: "past it", fleet: replacePool, changes: editConfig, faults: lateCache("machineset", "12s"),
			want: figures{"surge_violations": 1, "peak_surge": 2, "nodes_disrupted": 3}, says: "its cache lacked the one before"},
		{name: "for a second template", fleet: replacePool, faults: lateCache("machineset", "12s"),
			changes: editConfig + `, { at = "1h5s", set = { config = "c" } }`, variant: `preset = "recommended"`,
			want: figures{"surge_violations": 1, "peak_surge": 2}},
	})
}

func TestADuplicateThatLingersIsNoPlannersDoing(t *testing.T) {
	c := simCase{
		// The race is narrow, so this keeps the default timings and the names that their draws depend on.
		fleet:   `cluster = [{ name = "random-1", release = "4.17.1", pool = [{ name = "pool-a", replicas = 1 }] }]` + "\ntiming = {}",
		changes: `{ at = "1h", set = { platform_config = "x5" } }, { at = "1h2m", delete_machines = 2 }`, variant: recommendedPreset,
		faults: `{ kind = "cache-lag", process = "capi", lag = "23.6s", at = "1h2m", for = "1h" }`,
	}
	var said []string
	for _, f := range c.run(t)[0].Runs[0].Findings {
		assert.Equal(t, record.DuplicateMachine, f.Reason, f.Message)
		said = append(said, f.Message)
	}
	assert.Regexp(t, "Another MachineSet still had", fmt.Sprint(said))
}
