package check

import (
	"fmt"

	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/record"
)

// checkLostNodes: no controller deletes a sound machine, unless a rollout, a scale-down or a user
// calls for that one or for that many. It may be working as designed, so this is no violation.
func checkLostNodes(j *Judge) {
	j.fleet.On.Removing.Add(func(r facts.Removal) {
		v := verdict{metric: record.NodesLost, object: r.Name, cause: j.fleet.Moment()}
		switch {
		case r.Purpose == facts.ForRepair && r.Ready:
			v.reason, v.message = record.RepairedHealthy, "Auto-repair deleted this machine although its node was Ready."
		case r.Purpose == facts.ForRepair && r.Updating && !r.Obstructed(record.NodeDown):
			v.reason, v.message = record.RepairedRebooting, "Auto-repair deleted this machine while it was rebooting for an update."
		case r.Purpose == facts.AsSurplus && r.Available() && needed(r.Machine):
			v.reason = record.ScaledBelowNeed
			v.message = fmt.Sprintf("Its MachineSet deleted this healthy machine, which left %s where %d were asked for.",
				plural(r.Pool.Counts.Nodes-1, "node"), r.Pool.Needed.Now)
		case r.Purpose == facts.ForRollout && r.Available() && wantedAsItIs(r.Machine):
			v.reason, v.message = record.ReplacedOnTarget, "This healthy machine was replaced although it ran all that was wanted."
		default:
			return
		}
		j.report(r.Pool, v)
	})
}

// needed reports whether the machine's set knew it to be up, and the pool to be short without it.
func needed(m *facts.Machine) bool {
	view := m.Pool.SetsView()
	if m.CameUp > 0 && m.CameUp >= view {
		return false
	}
	for nodes := range m.Pool.Needed.Since(view) {
		if m.Pool.Counts.Nodes > nodes {
			return false
		}
	}
	return true
}

// wantedAsItIs can hold only of a Windows machine. In a NodePool, a new template calls for each machine that lacks it.
func wantedAsItIs(m *facts.Machine) bool {
	if !m.OnTarget() {
		return false
	}
	for wanted := range m.Pool.Wanted.Since(m.PickersView()) {
		if wanted.Must != m.Runs.Must {
			return false
		}
	}
	return true
}
