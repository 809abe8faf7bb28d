package check

import (
	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/record"
)

// checkUndrainedNodes: a live node is drained before it is terminated, rebooted or updated.
// A user may have asked for less, with a drain timeout, so this is no violation.
func checkUndrainedNodes(j *Judge) {
	j.fleet.On.Interrupted.Add(func(m *facts.Machine) {
		if m.Drained() {
			return
		}
		v := verdict{metric: record.UndrainedNodes, object: m.Name, cause: j.fleet.Moment()}
		v.reason, v.message = record.NeverDrained, "This node went down with its pods, since no drain had begun."
		if m.DrainBegun() {
			v.reason, v.message = record.DrainCutShort, "This node went down with pods on it, since its drain had not finished."
		}
		j.report(m.Pool, v)
	})
}
