package cases

import (
	"fmt"
	"testing"
)

// The pool's only Machine is being deleted when the config changes.
func TestAnInPlaceUpgradeBesideADeletion(t *testing.T) {
	const (
		fleet   = `cluster = [{ name = "c", pool = [{ name = "p", replicas = 1, upgrade = "in-place" }] }]`
		changes = `{ at = "30m", replicas = 0 }, ` + editConfig
	)
	var cases []simCase
	for _, phase := range []string{"drain", "terminate"} {
		hang := func(lasts string) string {
			return fmt.Sprintf(`{ kind = "machine", phase = %q, effect = "hang", for = %q }`, phase, lasts)
		}
		// The fault ends 2h after the edit. What is left of the deletion then takes its usual time.
		rest := map[string]float64{"drain": 120 + 60, "terminate": 60}[phase]
		cases = append(cases,
			simCase{name: "upstream waits for the " + phase, fleet: fleet, changes: changes, faults: hang("3h"), variant: upstreamPreset,
				want: figures{"nodes_disrupted": 0}, about: figures{"completion_lag_seconds": 2*3600 + rest - 30}},
			simCase{name: "ours does not wait for the " + phase, fleet: fleet, changes: changes, faults: hang("3h"), variant: `preset = "recommended"`,
				want: figures{"nodes_disrupted": 0}, about: figures{"completion_lag_seconds": 0}},
			simCase{name: "an endless " + phase + " is no controller's fault", fleet: fleet, changes: changes, faults: hang("forever"),
				want: figures{"blocked": 1}, says: "holds up"},
		)
	}
	checkCases(t, cases)
}

// Cluster API is killed again and again, and is down at the last time when the config changes.
func TestACrashLoopBacksOff(t *testing.T) {
	crashes := func(name string, delay float64, secondsBefore ...int) simCase {
		c := simCase{name: name, fleet: replacePool, changes: editConfig, about: figures{"rollout_seconds": delay + 3*replacing}}
		for _, before := range secondsBefore {
			c.faults += fmt.Sprintf(`{ kind = "restart", process = "capi", at = "%ds", down = "1ms" },`, 3600-before)
		}
		return c
	}
	checkCases(t, []simCase{
		crashes("the first crash costs nothing", 0, 0),
		crashes("the fifth costs 80 s", 80, 400, 300, 200, 100, 0),
		crashes("none costs more than 5 min", 300, 3200, 2800, 2400, 2000, 1600, 1200, 800, 400, 0),
		crashes("ten quiet minutes are a fresh start", 0, 1400, 1300, 1200, 1100, 1000, 0),
	})
}
