package check

import (
	"fmt"

	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/record"
)

// missingSecrets: a Secret is there, and usable, whenever a machine needs it or the target names it.
type missingSecrets struct {
	*Judge
	// unusable holds, by pool, the episodes in which the target's Secrets could not boot a machine.
	unusable []struct{ token, userData episode }
	// reportedIn holds the epoch in which each Secret was last reported, so that one loss counts once.
	reportedIn map[*facts.Secret]int32
}

var operatorsDeadline = owedBy(facts.Operator)

func checkMissingSecrets(j *Judge) *missingSecrets {
	c := &missingSecrets{Judge: j, reportedIn: map[*facts.Secret]int32{}}
	c.unusable = make([]struct{ token, userData episode }, len(j.fleet.Pools))
	j.fleet.On.Denied.Add(func(d facts.Denial) {
		if d.Defect != "" {
			c.reportOnce(d)
		}
	})
	tokenOverdue := func(p *facts.Pool) {
		s := p.Pair(p.Target.Template.UserData)
		c.reportOnce(facts.Denial{Secrets: s, Defect: s.TokenDefect()})
	}
	userDataOverdue := func(p *facts.Pool) {
		s := p.Pair(p.Target.Template.UserData)
		c.reportOnce(facts.Denial{Secrets: s, Defect: s.UserDataDefect()})
	}
	j.fleet.On.SecretsChanged.Add(func(p *facts.Pool) {
		token, userData := unusableSecrets(p)
		j.track(&c.unusable[p.Index].token, p, token, duty{operatorsDeadline, tokenOverdue})
		j.track(&c.unusable[p.Index].userData, p, userData, duty{operatorsDeadline, userDataOverdue})
	})
	return c
}

// unusableSecrets reports which of the target's Secrets a controller should put right.
func unusableSecrets(p *facts.Pool) (token, userData bool) {
	if p.Target == nil || !p.Live() || p.Windows || p.Plain || p.WorkloadGone {
		return false, false
	}
	s := p.Pair(p.Target.Template.UserData)
	// A halted pool is owed no upkeep. Still, no controller may delete its Secrets.
	lacks := func(secret *facts.Secret) bool { return !secret.Exists && (!secret.DeletedByFault || !p.Halted()) }
	owedUpkeep := !p.Halted() && s.Token.Exists
	return lacks(&s.Token) || owedUpkeep && s.Unrenderable, lacks(&s.UserData) || owedUpkeep && !s.UserDataCurrent()
}

// reported is true if the Secret's present defect has been.
func (c *missingSecrets) reported(s *facts.Secret) bool {
	epoch, ever := c.reportedIn[s]
	return ever && epoch == s.Epoch
}

var defects = map[record.Reason]string{
	record.TokenGone:         "token Secret is gone",
	record.TokenUnrenderable: "token Secret cannot be rendered, since the pull secret, trust bundle or cluster configuration has changed",
	record.TokenReplaced:     "token Secret no longer has the token that it had",
	record.UserDataGone:      "user-data Secret is gone",
	record.UserDataStale:     "user-data Secret embeds a token that the ignition server has dropped",
}

// reportOnce takes a denial with no machine and no need for one that the next machine would meet.
func (c *missingSecrets) reportOnce(d facts.Denial) {
	secret, name := &d.Secrets.Token, d.Secrets.TokenName()
	if d.Defect == record.UserDataGone || d.Defect == record.UserDataStale {
		secret, name = &d.Secrets.UserData, d.Secrets.UserDataName()
	}
	if c.reported(secret) {
		return
	}
	c.reportedIn[secret] = secret.Epoch

	consequence := fmt.Sprintf("and the provider could not %s machine %s", d.Need, d.Machine)
	switch d.Need {
	case "":
		consequence = "so the pool's target cannot boot a new machine"
	case facts.ToBoot:
		consequence = fmt.Sprintf("and machine %s was refused its payload", d.Machine)
	}
	c.report(d.Secrets.Pool, verdict{
		metric: record.MissingSecrets, reason: d.Defect, object: name, cause: secret.Changed,
		signature: signature(string(d.Need)), message: fmt.Sprintf("This %s, %s.", defects[d.Defect], consequence),
	})
}
