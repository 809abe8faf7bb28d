package check

import (
	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/record"
)

// couldCleanUp is false if a lasting fault, or a spec that the operator refuses, keeps it from the pool.
func couldCleanUp(p *facts.Pool) bool {
	return p.LastingFault == facts.Fault{} && (!p.Live() || !p.Refused())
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
		for _, s := range p.Secrets {
			if s.Named() || !couldCleanUp(p) {
				continue
			}
			if s.Token.Exists {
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
			if c.Marks.Kubelet && c.Name != p.WantedCopy.Now.Name && couldCleanUp(p) {
				j.report(p, verdict{
					metric: record.OrphanedConfigMaps, reason: record.CopyLeft, object: c.Name, cause: p.CopiesChanged,
					message: "This guest ConfigMap is left although no pool wants it.",
				})
			}
		}
	})
}
