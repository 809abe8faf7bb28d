package campaign

import (
	"fmt"
	"time"

	"github.com/rollsim/rollsim/model/internal/script"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
)

// A stage starts its units in order.
type stage struct {
	*Orchestrator
	*script.Stage
	record.Turn

	units               []unit
	places, maxFailures int
	followers           []*stage

	awaited  int   // stages that are not yet done
	started  int   // units
	ended    []int // units, in the order in which they were done or failed
	failures int
	// timer is set while the stage waits for nothing but a time.
	timer  sim.Timer
	listed bool // it is among the orchestrator's busy stages
}

func newStage(o *Orchestrator, planned *script.Stage) *stage {
	size := len(planned.Units)
	s := &stage{
		Orchestrator: o, Stage: planned, Turn: record.Turn{Behind: -1},
		units: make([]unit, size), places: size, maxFailures: size, awaited: len(planned.Awaits),
	}
	if s.Concurrency.N > 0 {
		s.places = int(s.Concurrency.Up(int32(size)))
	}
	if s.MaxFailures != nil {
		s.maxFailures = int(s.MaxFailures.Up(int32(size)))
	}
	for i := range s.units {
		s.units[i] = unit{Unit: &planned.Units[i], Turn: record.Turn{Behind: -1}, stage: s, index: i}
	}
	s.timer.Init(o.kernel, s.advance)
	return s
}

func (s *stage) underWay() int { return s.started - len(s.ended) }

// list comes before a stage that is at rest sets its timer or starts a unit.
func (s *stage) list() {
	if !s.listed {
		s.listed, s.busy = true, append(s.busy, s)
	}
}

// advance starts every unit that may start now.
func (s *stage) advance() {
	s.list()
	now := s.kernel.Now()
	if s.Progress == record.Unstarted {
		s.Progress, s.From = record.UnderWay, now
	}
	for s.Progress == record.UnderWay && s.started < len(s.units) {
		behind := s.endsAwaited(s.started)
		if behind > len(s.ended) {
			return
		}
		u, ready := &s.units[s.started], s.due(s.started)
		if behind > 0 {
			u.Behind = s.ended[behind-1]
			ready = max(ready, s.units[u.Behind].To)
		}
		if at := s.Window.Opens(max(now, ready)); at > now {
			s.wakeAt(at)
			return
		}
		u.awaitedWindow = ready < now
		s.started++
		u.start()
	}
}

// endsAwaited returns how many units must have ended before the ith may start.
func (s *stage) endsAwaited(i int) int {
	ends := max(0, i+1-s.places)
	if s.Batch > 0 && s.Deadline > 0 && s.Stagger == 0 {
		ends = max(ends, i-i%s.Batch)
	}
	return ends
}

// due returns when the clock lets the ith unit start: with its stage, or a stagger after the batch before it.
func (s *stage) due(i int) time.Duration {
	if s.Batch == 0 || i < s.Batch {
		return s.From
	}
	return s.units[i-i%s.Batch-s.Batch].From + s.Stagger
}

func (s *stage) wakeAt(at time.Duration) {
	if at > spec.MaxDuration {
		s.kernel.Fail(fmt.Errorf("%s would go on past the limit of ten years, with %d of its %d units started",
			script.Label("change", s.Name, s.Index), s.started, len(s.units)))
		return
	}
	s.list()
	s.timer.Set(at)
}

// unitEnded frees a place. The next unit starts in an event of its own, so
// that every deadline of this instant has its say on a halt first.
func (s *stage) unitEnded(u *unit) {
	now := s.kernel.Now()
	s.ended = append(s.ended, u.index)
	if u.Progress == record.Failed {
		s.failures++
	}
	switch {
	case s.Progress != record.UnderWay:
	case s.failures > s.maxFailures:
		s.Progress, s.To = record.Failed, now
		s.timer.Stop()
	case len(s.ended) == len(s.units):
		s.Progress, s.To = record.Done, now
		s.timer.Stop()
		for _, next := range s.followers {
			next.Behind = s.Position
			if next.awaited--; next.awaited == 0 {
				next.wakeAt(max(next.At, now+next.Wait))
			}
		}
	default:
		s.timer.Set(now)
	}
}
