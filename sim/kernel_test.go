package sim_test

import (
	"cmp"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/sim"
)

// A scheduler is what the kernel and its slow twin have in common.
type scheduler interface {
	now() time.Duration
	once(at time.Duration, id int)
	set(id int, at time.Duration) // Never stops it
	run(until time.Duration)
}

const timers = 40

type fast struct {
	kernel sim.Kernel
	timers [timers]sim.Timer
	fire   func(id int)
}

func (f *fast) now() time.Duration            { return f.kernel.Now() }
func (f *fast) once(at time.Duration, id int) { f.kernel.At(at, func() { f.fire(id) }) }
func (f *fast) set(id int, at time.Duration)  { f.timers[id].Set(at) }
func (f *fast) run(until time.Duration)       { _ = f.kernel.Run(until) }

type firing struct {
	at time.Duration
	id int
}

// slow keeps a list, and sorts it stably at every step.
type slow struct {
	clock   time.Duration
	pending []firing
	fire    func(id int)
}

func (s *slow) now() time.Duration { return s.clock }

func (s *slow) once(at time.Duration, id int) {
	if at != sim.Never {
		s.pending = append(s.pending, firing{max(at, s.clock), id})
	}
}

func (s *slow) set(id int, at time.Duration) {
	s.pending = slices.DeleteFunc(s.pending, func(f firing) bool { return f.id == id })
	s.once(at, id)
}

func (s *slow) run(until time.Duration) {
	for {
		slices.SortStableFunc(s.pending, func(a, b firing) int { return cmp.Compare(a.at, b.at) })
		if len(s.pending) == 0 || s.pending[0].at > until {
			s.clock = until
			return
		}
		next := s.pending[0]
		s.clock, s.pending = next.at, s.pending[1:]
		s.fire(next.id)
	}
}

// exercise schedules, moves and stops events at random, also from inside events,
// over so few instants that most are ties. For odd seeds they are a second apart, so that near events tie with far ones.
func exercise(seed sim.Seed, s scheduler, fire *func(int)) (fired []firing) {
	r, ids, span := seed.Stream(), timers, 2+int(seed%50)
	unit := [...]time.Duration{1, time.Second}[seed%2]
	act := func() {
		switch at := s.now() + unit*time.Duration(r.IntN(span)-1); r.IntN(5) {
		case 0:
			s.set(r.IntN(timers), sim.Never)
		case 1, 2:
			s.set(r.IntN(timers), at)
		default:
			ids++
			s.once(at, ids)
		}
	}
	*fire = func(id int) {
		fired = append(fired, firing{s.now(), id})
		for range r.IntN(3) {
			act()
		}
	}
	for range 10 {
		for range r.IntN(100) {
			act()
		}
		s.run(s.now() + unit*time.Duration(r.IntN(span)))
	}
	return fired
}

func TestQueueAgreesWithASlowTwin(t *testing.T) {
	for seed := range sim.Seed(100) {
		f, s := &fast{}, &slow{}
		for id := range f.timers {
			f.timers[id].Init(&f.kernel, func() { f.fire(id) })
		}
		want := exercise(seed, s, &s.fire)
		require.Greater(t, len(want), 100)
		require.Equal(t, want, exercise(seed, f, &f.fire), "seed %d", seed)
		require.EqualValues(t, len(want), f.kernel.Events())
	}
}

func TestTiesRunInTheOrderOfScheduling(t *testing.T) {
	var k sim.Kernel
	order := ""
	note := func(s string) func() { return func() { order += s } }
	k.At(2, note("e"))
	k.At(1, func() {
		order += "a"
		k.After(0, note("c"))
		k.At(0, note("d")) // the past is now
		k.After(1, note("f"))
	})
	k.At(1, note("b"))
	require.NoError(t, k.Run(sim.Never))
	assert.Equal(t, "abcdef", order)
}

func TestRunIncludesItsEndAndLeavesTheClockThere(t *testing.T) {
	var k sim.Kernel
	ran := 0
	for _, at := range []time.Duration{5, 9, sim.Never} {
		k.At(at, func() { ran++ })
	}
	for _, c := range []struct {
		until, now time.Duration
		ran        int
	}{{4, 4, 0}, {5, 5, 1}, {2, 5, 1}, {sim.Never, 9, 2}} {
		require.NoError(t, k.Run(c.until))
		assert.Equal(t, c.now, k.Now())
		assert.Equal(t, c.ran, ran)
	}
	assert.Equal(t, sim.Never, sim.Add(k.Now(), sim.Never-1), "no overflow")
}

func TestTimerFiresOnceAtItsLastSetting(t *testing.T) {
	var k sim.Kernel
	var timer sim.Timer
	var fired []time.Duration
	timer.Init(&k, func() { fired = append(fired, k.Now()) })
	assert.Equal(t, sim.Never, timer.When())
	timer.Set(3)
	timer.Set(8)
	timer.Set(5)
	assert.EqualValues(t, 5, timer.When())
	require.NoError(t, k.Run(6))
	assert.Equal(t, sim.Never, timer.When())
	timer.Set(20)
	timer.Stop()
	require.NoError(t, k.Run(sim.Never))
	assert.Equal(t, []time.Duration{5}, fired)
	assert.EqualValues(t, 6, k.Now(), "a stopped timer does not move the clock")
}

func TestSpinIsAnErrorAndNotAHang(t *testing.T) {
	for delay, want := range map[time.Duration]error{0: sim.ErrSpin, 1: nil} {
		k := sim.Kernel{InstantLimit: 100}
		var again func()
		again = func() { k.After(delay, again) }
		again()
		assert.ErrorIs(t, k.Run(1000), want)
	}
}

func TestTheFirstFailureEndsTheRun(t *testing.T) {
	var k sim.Kernel
	first := errors.New("first")
	k.At(1, func() { k.Fail(first); k.Fail(errors.New("second")) })
	k.At(1, func() { t.Error("an event ran after the failure") })
	assert.Equal(t, first, k.Run(sim.Never))
}

func TestInterruptEndsAnEndlessRun(t *testing.T) {
	var k sim.Kernel
	stop := errors.New("stop")
	k.Interrupt = func() error {
		if k.Now() > 10_000 {
			return stop
		}
		return nil
	}
	var again func()
	again = func() { k.After(1, again) }
	again()
	assert.Equal(t, stop, k.Run(1_000_000))
}

func TestTimersAndSleepsDoNotAllocate(t *testing.T) {
	var k sim.Kernel
	defer k.Close()
	var timer sim.Timer
	nothing, nap := func() {}, func() { k.Sleep(1); k.Sleep(0) }
	timer.Init(&k, nothing)
	for name, schedule := range map[string]func(){
		"timer":   func() { timer.Set(k.Now() + 1) },
		"after":   func() { k.After(1, nothing) },
		"process": func() { k.Go(nap) },
	} {
		before := k.Events()
		assert.Zero(t, testing.AllocsPerRun(100, func() { schedule(); _ = k.Run(sim.Never) }), name)
		assert.Greater(t, k.Events(), before+100, name)
	}
}
