package facts

import (
	"time"

	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// mostHops bounds how many watch events follow one another in putting one thing right.
const mostHops = 10

// Deadline returns when some controllers should have dealt with what has been so since
// some time: when they have had the scenario's patience, free of faults that hold them up.
func (p *Pool) Deadline(since time.Duration, concerned ...Controller) time.Duration {
	start := since
	for _, c := range concerned {
		for d := range p.delaysTo(c) {
			start = max(start, d.releases(since))
		}
	}
	return sim.Add(start, p.fleet.Patience)
}

// releases returns when the series ceases to keep a controller from what has been so since some time.
func (d *delaySeries) releases(since time.Duration) time.Duration {
	spans := d.since(since)
	if !d.imposed || len(spans) == 0 {
		return since
	}
	end := spans[len(spans)-1].until
	if d.cause != kube.LateEvent {
		return end
	}
	// Late events slow a controller down, but do not stop it, however many follow.
	var longest time.Duration
	for _, s := range spans {
		longest = max(longest, s.until-s.from)
	}
	return min(end, sim.Add(since, mostHops*min(longest, sim.Never/mostHops)))
}

// LastingFault returns, once the run has ended, the fault that would keep the controllers for ever
// from what has been so since some time. If several would, it is the one that has held them last.
func (p *Pool) LastingFault(since time.Duration, concerned ...Controller) (fault Fault, found bool) {
	latest := max(since, p.fleet.Now()-p.fleet.Patience)
	for _, c := range concerned {
		for d := range p.delaysTo(c) {
			lasting, lasts := p.fleet.lasting[d.trigger]
			if end := d.releases(since); lasts && end > latest {
				latest, fault, found = end, lasting, true
			}
		}
	}
	return fault, found
}

// heldUpThrough reports whether a fault or an upgrade held up a controller at some time,
// and has left it less than its patience since.
func (p *Pool) heldUpThrough(t time.Duration, c Controller) bool {
	for d := range p.delaysTo(c) {
		if d.imposed && d.start(t, 0) < t {
			return p.Deadline(t, c) > p.fleet.Now()
		}
	}
	return false
}
