package observe

import (
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/record"
)

// schedule measures when pools roll: how many at once, and when each has finished.
type schedule struct {
	fleet       *facts.Fleet
	firstChange time.Duration
	// begins and ends hold the times of every rollout. They are counted only at the end,
	// since a target is known to be a rollout only some time after it is set.
	begins, ends []time.Duration
	rolled       []bool // by pool
}

func measureSchedule(fleet *facts.Fleet, firstChange time.Duration) *schedule {
	s := &schedule{fleet: fleet, firstChange: firstChange, rolled: make([]bool, len(fleet.Pools))}
	fleet.On.TargetReached.Add(s.endRollout)
	fleet.On.TargetRetired.Add(func(p *facts.Pool) {
		if !p.Target.Reached && p.Target.Counted {
			s.endRollout(p)
		}
	})
	return s
}

func (s *schedule) endRollout(p *facts.Pool) {
	if t, now := p.Target, s.fleet.Now(); !t.Initial && now > t.Set.At {
		s.begins, s.ends = append(s.begins, t.Set.At), append(s.ends, now)
		s.rolled[p.Index] = true
	}
}

// fill adds a pool's own values at the end of the run.
func (s *schedule) fill(p *facts.Pool, metrics *record.Values) {
	metrics[record.FinishSeconds] = max(0, s.finish(p)-s.firstChange).Milliseconds()
	if s.rolled[p.Index] {
		metrics[record.PeakRollingPools] = 1
	}
}

// finish returns when a pool came to be on its last target. One that still wants another, as a paused one may, never did.
func (s *schedule) finish(p *facts.Pool) time.Duration {
	switch t := p.Target; {
	case p.Live() && (t == nil || !p.AimedRight()):
		return s.fleet.Now()
	case t == nil:
		return 0
	case t.Reached:
		return t.ReachedAt
	default:
		return t.RetiredAt // by its deletion, or by the end of the run
	}
}

// peak returns the most rollouts at once. One that begins just as another ends does not overlap it.
func (s *schedule) peak() int32 {
	slices.Sort(s.begins)
	peak, ended := 0, 0
	for i, begin := range s.begins {
		for s.ends[ended] <= begin {
			ended++
		}
		peak = max(peak, i+1-ended)
	}
	return int32(peak)
}
