package check

import (
	"fmt"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/record"
)

// checkPrematureCompletions: a NodePool, or a plain MachineDeployment's status, records its target as reached only once it is.
func checkPrematureCompletions(j *Judge) {
	j.fleet.On.EarlierTargetRecorded.Add(func(p *facts.Pool) {
		v := verdict{metric: record.PrematureCompletions, cause: j.fleet.Moment()}
		v.message = "The pool recorded an earlier target as reached, which it had been."
		j.excuse(p, v, excuse{record.UnseenEdit, "that it has a new one"})
	})
	j.fleet.On.TargetRecorded.Add(func(p *facts.Pool) {
		v := verdict{metric: record.PrematureCompletions, cause: j.fleet.Moment()}
		switch c := &p.Counts; {
		case p.Target.Reached:
			return
		case c.OutdatedNodes > 0 && p.Strategy != api.OnDelete:
			v.reason = record.NodesOffTarget
			v.message = fmt.Sprintf("The pool recorded its target as reached with %s still off it.",
				plural(c.OutdatedNodes, "node"))
		case c.Arrived+c.OutdatedNodes < p.Size():
			v.reason = record.NodesNotJoined
			v.message = fmt.Sprintf("The pool recorded its target as reached when %d of %s had joined.",
				c.Arrived, plural(p.Size(), "node"))
		default:
			return // what is left never joined, or waits for its user
		}
		if p.Plain {
			v.reason = record.EarlyCounters
		}
		j.report(p, v)
	})
}
