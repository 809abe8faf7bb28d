package check

import (
	"maps"
	"slices"

	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/record"
)

// couldCleanUp is false if a lasting fault, or a spec that the operator refuses, has kept
// the controllers from removing what has been left since some time.
func couldCleanUp(p *facts.Pool, since facts.Moment, concerned ...facts.Controller) bool {
	_, heldUp := p.LastingFault(since.At, concerned...)
	return !heldUp && (!p.Live() || !p.Refused())
}

// checkOrphanedSecrets: at the end, something names every token and user-data Secret.
func checkOrphanedSecrets(j *Judge) {
	report := func(s *facts.SecretPair, reason record.Reason, name, kind string) {
		j.report(s.Pool, verdict{
			metric: record.OrphanedSecrets, reason: reason, object: name, cause: s.NamingChanged,
			message: "This " + kind + " Secret is left although no target, Machine or MachineSet names it.",
		})
	}
	j.fleet.On.Ended.Add(func(p *facts.Pool) {
		if !p.Live() && p.Budget.HeldDrains > 0 {
			return // a deleted pool's Secrets go after its last Machine, which waits on a disruption budget
		}
		for _, s := range p.Secrets {
			if s.Named() || !couldCleanUp(p, s.NamingChanged, facts.Operator, facts.Janitor) {
				continue
			}
			// A token that has been stamped to expire is the ignition server's to delete.
			if s.Token.Exists && (!s.TokenExpiring || couldCleanUp(p, s.NamingChanged, facts.IgnitionServer)) {
				report(s, record.TokenLeft, s.TokenName(), "token")
			}
			if s.UserData.Exists {
				report(s, record.UserDataLeft, s.UserDataName(), "user-data")
			}
		}
	})
}

// checkOrphanedConfigMaps: at the end, a pool wants every guest copy of a KubeletConfig.
func checkOrphanedConfigMaps(j *Judge) {
	j.fleet.On.Ended.Add(func(p *facts.Pool) {
		for _, c := range p.Copies {
			unwanted := c.Marks.Kubelet && c.Name != p.WantedCopy.Now.Name
			if unwanted && couldCleanUp(p, p.CopiesChanged, facts.Operator, facts.Mirror) {
				j.report(p, verdict{
					metric: record.OrphanedConfigMaps, reason: record.CopyLeft, object: c.Name, cause: p.CopiesChanged,
					message: "This guest ConfigMap is left although no pool wants it.",
				})
			}
		}
	})
}

// checkOrphanedNodes: at the end, every Node has a Machine. Nothing would ever remove one that has not.
func checkOrphanedNodes(j *Judge) {
	j.fleet.On.Ended.Add(func(p *facts.Pool) {
		if len(p.OrphanedNodes) == 0 {
			return
		}
		for _, name := range slices.Sorted(maps.Keys(p.OrphanedNodes)) {
			j.report(p, verdict{
				metric: record.OrphanedNodes, reason: record.NodeLeft, object: name, cause: p.OrphanedNodes[name],
				message: "This Node is left although its Machine has gone.",
			})
		}
	})
}
