package check

import (
	"time"

	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/sim"
)

// An episode is a time for which something is wrong that a controller should put right.
// It is a violation only once it has outlasted the scenario's patience, free of faults.
type episode struct {
	open    bool
	overdue bool // it has been reported, which happens once
	since   facts.Moment
	timer   *sim.Timer // nil until the first episode, which most pools never have
}

// track opens or closes an episode. It calls overdue if the episode outlasts patience.
// Every call for one episode must give the same pool and function.
func (j *Judge) track(e *episode, p *facts.Pool, wrong bool, overdue func(*facts.Pool)) {
	if wrong == e.open {
		return
	}
	e.open, e.overdue = wrong, false
	e.since = j.fleet.Moment()
	if !wrong {
		return
	}
	if e.timer == nil {
		e.timer = &sim.Timer{}
		e.timer.Init(j.kernel, func() { j.expire(e, p, overdue) })
	}
	// A deadline only ever moves later, so a timer that is set can stay so.
	if e.timer.When() == sim.Never {
		e.timer.Set(j.deadline(e, p))
	}
}

func (j *Judge) expire(e *episode, p *facts.Pool, overdue func(*facts.Pool)) {
	switch deadline := j.deadline(e, p); {
	case !e.open || e.overdue:
	case deadline > j.fleet.Now():
		e.timer.Set(deadline)
	default:
		e.overdue = true
		overdue(p)
	}
}

func (j *Judge) deadline(e *episode, p *facts.Pool) time.Duration {
	return sim.Add(max(e.since.At, p.Cluster.HeldUntil()), j.fleet.Patience)
}
