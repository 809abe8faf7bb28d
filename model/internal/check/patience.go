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

// A duty is something that controllers must put right within patience.
type duty struct {
	// deadline returns by when, for something that has been wrong since some time. It is asked again
	// when that time comes, since a fault may have held up the controllers concerned meanwhile.
	deadline func(p *facts.Pool, since time.Duration) time.Duration
	overdue  func(*facts.Pool)
}

// owedBy returns the deadline of a duty that always falls to the same controllers.
func owedBy(concerned ...facts.Controller) func(*facts.Pool, time.Duration) time.Duration {
	return func(p *facts.Pool, since time.Duration) time.Duration { return p.Deadline(since, concerned...) }
}

// track opens or closes an episode. Every call that opens one must give the same pool and duty.
func (j *Judge) track(e *episode, p *facts.Pool, wrong bool, d duty) {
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
		e.timer.Init(j.kernel, func() { j.expire(e, p, d) })
	}
	// No deadline is earlier than this, so a timer that is set for an earlier episode can stay so.
	if earliest := sim.Add(e.since.At, j.fleet.Patience); earliest < e.timer.When() {
		e.timer.Set(earliest)
	}
}

func (j *Judge) expire(e *episode, p *facts.Pool, d duty) {
	if !e.open || e.overdue {
		return
	}
	if deadline := d.deadline(p, e.since.At); deadline > j.fleet.Now() {
		e.timer.Set(deadline)
		return
	}
	e.overdue = true
	d.overdue(p)
}
