package check

import (
	"fmt"
	"time"

	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/record"
)

// failedBoots: a machine gets its user data and its payload within patience.
type failedBoots struct {
	*Judge
	secrets *missingSecrets
	waits   map[*facts.Machine]*bootWait // of the machines that have ever been denied, until they go
}

type bootWait struct {
	episode
	need facts.Need // the last that was denied
}

func checkFailedBoots(j *Judge, secrets *missingSecrets) {
	c := &failedBoots{j, secrets, map[*facts.Machine]*bootWait{}}
	j.fleet.On.Denied.Add(c.denied)
	j.fleet.On.Served.Add(c.stopWaiting)
	j.fleet.On.MachineChanged.Add(func(m *facts.Machine) {
		if m.Deleting || m.Gone {
			c.stopWaiting(m)
			delete(c.waits, m)
		}
	})
}

func (c *failedBoots) denied(d facts.Denial) {
	m := d.Secrets.Pool.Machines[d.Machine]
	if m == nil || m.Deleting || d.Need != facts.ToCreate && d.Need != facts.ToBoot {
		return
	}
	if c.waits[m] == nil {
		c.waits[m] = &bootWait{}
	}
	c.waits[m].need = d.Need
	c.track(&c.waits[m].episode, m.Pool, true, duty{
		deadline: func(p *facts.Pool, since time.Duration) time.Duration { return p.Deadline(since, c.awaitedBy(m)...) },
		overdue:  func(*facts.Pool) { c.overdue(m) },
	})
}

// awaitedBy returns the controllers for which a machine that has been denied is waiting.
func (c *failedBoots) awaitedBy(m *facts.Machine) []facts.Controller {
	if c.waits[m].need == facts.ToCreate {
		return []facts.Controller{facts.Operator, facts.Provider}
	}
	return []facts.Controller{facts.Operator, facts.IgnitionServer}
}

func (c *failedBoots) stopWaiting(m *facts.Machine) {
	if wait := c.waits[m]; wait != nil {
		c.track(&wait.episode, m.Pool, false, duty{})
	}
}

func (c *failedBoots) overdue(m *facts.Machine) {
	wait, s := c.waits[m], m.Pool.Pair(m.Template.UserData)
	if s.Unrenderable { // the operator has had its time to mend it
		c.secrets.reportOnce(facts.Denial{Secrets: s, Machine: m.Name, Need: facts.ToBoot, Defect: s.TokenDefect()})
	}
	v := verdict{metric: record.FailedBoots, reason: record.PayloadDenied, object: m.Name, cause: wait.since}
	switch {
	case c.secrets.reported(&s.UserData):
		v.cause = s.UserData.Changed
	case c.secrets.reported(&s.Token):
		v.cause = s.Token.Changed
	}
	denied := "its payload"
	if wait.need == facts.ToCreate {
		v.reason, denied = record.UserDataDenied, "its user data"
	}
	v.message = fmt.Sprintf("This machine was denied %s for %s, and has not joined.", denied, c.since(wait.since))
	c.report(m.Pool, v)
}
