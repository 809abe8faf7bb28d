// Package sched puts the goroutines of a synctest bubble in an order that
// depends on nothing but the seed.
//
// The scheduler runs one step, waits until every goroutine is blocked, sorts what
// they posted, and takes the next step. The order in which Go happened to run
// them is thereby forgotten.
package sched

import (
	"cmp"
	"container/heap"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"testing/synctest"
	"time"
)

// maxStepsPerSecond bounds the steps in one virtual second. Only a loop that
// hardly waits comes near it, and such a run would never reach its end.
const maxStepsPerSecond = 200_000

// A Key orders the posts of one step. Posts with equal keys must commute.
type Key struct{ Source, Item string }

type post struct {
	key Key
	do  func()
}

// A Scheduler must be made and used inside one bubble.
type Scheduler struct {
	start    time.Time
	progress *atomic.Uint64
	stepping atomic.Bool
	stopped  atomic.Bool
	last     atomic.Pointer[step]
	wake     chan struct{}

	mu      sync.Mutex
	inbox   []post
	yielded map[string]chan struct{}
	steps   steps
	added   uint64

	second        time.Duration
	stepsInSecond int
}

// New returns a scheduler that counts its steps in progress, for a watchdog.
func New(progress *atomic.Uint64) *Scheduler {
	return &Scheduler{
		start:    time.Now(),
		progress: progress,
		wake:     make(chan struct{}, 1),
		yielded:  map[string]chan struct{}{},
	}
}

// Now is the virtual time since New.
func (s *Scheduler) Now() time.Duration { return time.Since(s.start) }

// In returns the time after a delay.
func (s *Scheduler) In(delay time.Duration) time.Duration { return Add(s.Now(), delay) }

// Add takes a negative delay for none. It never overflows, since code passes the largest duration to mean "never".
func Add(start, delay time.Duration) time.Duration {
	return start + min(max(delay, 0), math.MaxInt64-start)
}

// Post has the scheduler call do before its next step. Any goroutine may post.
// do must not wake a goroutine: it leaves that to a step of its own.
func (s *Scheduler) Post(key Key, do func()) {
	if s.stopped.Load() {
		return
	}
	s.mu.Lock()
	s.inbox = append(s.inbox, post{key, do})
	s.mu.Unlock()
	if !s.stepping.Load() {
		s.nudge()
	}
}

// After adds a step on behalf of owner. Steps that are due together keep the order
// of these calls, so only a post, a step or the one goroutine that a step woke may
// make them. do must not block.
func (s *Scheduler) After(delay time.Duration, owner string, do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.added++
	heap.Push(&s.steps, &step{due: s.In(delay), order: s.added, owner: owner, do: do})
}

// Yield returns a channel that a later step closes, at the same virtual time.
// Goroutines that yield under one name cannot be told apart, so they go on together.
func (s *Scheduler) Yield(name string) <-chan struct{} {
	s.mu.Lock()
	turn, waiting := s.yielded[name]
	if !waiting {
		turn = make(chan struct{})
		s.yielded[name] = turn
	}
	s.mu.Unlock()
	if !waiting {
		s.Post(Key{name, "yield"}, func() {
			s.mu.Lock()
			delete(s.yielded, name)
			s.mu.Unlock()
			s.After(0, name, func() { close(turn) })
		})
	}
	return turn
}

// Stepping is false for a goroutine that woke on a timer of its own.
func (s *Scheduler) Stepping() bool { return s.stepping.Load() }

// Blame gives the current step a more exact owner.
func (s *Scheduler) Blame(owner string) { s.last.Store(&step{due: s.Now(), owner: owner}) }

// LastStep returns the owner and the time of the latest step, if there is one.
func (s *Scheduler) LastStep() (owner string, at time.Duration, ok bool) {
	last := s.last.Load()
	if last == nil {
		return "", 0, false
	}
	return last.owner, last.due, true
}

// Stop makes Run return after the current step. Any goroutine may call it, even
// one outside the bubble if Run is blocked.
func (s *Scheduler) Stop() {
	s.stopped.Store(true)
}

// Interrupt is Stop for a goroutine in the bubble. It also ends Run's sleep.
func (s *Scheduler) Interrupt() {
	s.Stop()
	s.nudge()
}

func (s *Scheduler) nudge() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Run takes steps until it is stopped. It fails if time all but stands still.
func (s *Scheduler) Run() error {
	defer s.forget()
	for {
		synctest.Wait()
		if s.stopped.Load() {
			return nil
		}
		s.stepping.Store(true)
		s.takePosts()
		next, wait := s.next()
		if next == nil {
			s.stepping.Store(false)
			s.sleep(wait)
			continue
		}
		if s.tooFast(next.due) {
			return fmt.Errorf("%s never lets time advance: %d steps in one virtual second; a loop must sleep or requeue after a delay",
				next.owner, maxStepsPerSecond)
		}
		s.progress.Add(1)
		s.last.Store(next)
		next.do()
	}
}

func (s *Scheduler) takePosts() {
	for {
		s.mu.Lock()
		posts := s.inbox
		s.inbox = nil
		s.mu.Unlock()
		if len(posts) == 0 {
			return
		}
		slices.SortStableFunc(posts, func(a, b post) int {
			return cmp.Or(cmp.Compare(a.key.Source, b.key.Source), cmp.Compare(a.key.Item, b.key.Item))
		})
		for _, p := range posts {
			p.do()
		}
	}
}

// next returns the step that is due, or else how long there is none.
func (s *Scheduler) next() (*step, time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.steps) == 0 {
		return nil, time.Hour
	}
	if wait := s.steps[0].due - s.Now(); wait > 0 {
		return nil, wait
	}
	return heap.Pop(&s.steps).(*step), 0
}

func (s *Scheduler) sleep(wait time.Duration) {
	// A long wait is cut up to show progress, since the timers of others can make it slow.
	timer := time.NewTimer(min(wait, time.Minute))
	defer timer.Stop()
	select {
	case <-timer.C:
		s.progress.Add(1)
	case <-s.wake:
	}
}

func (s *Scheduler) tooFast(now time.Duration) bool {
	if now >= s.second+time.Second {
		s.second, s.stepsInSecond = now, 0
	}
	s.stepsInSecond++
	return s.stepsInSecond > maxStepsPerSecond
}

// forget drops the pending work, which a leaked goroutine would keep alive.
func (s *Scheduler) forget() {
	s.Stop()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.steps, s.inbox = nil, nil
	s.last.Store(nil)
}

type step struct {
	due   time.Duration
	order uint64
	owner string
	do    func()
}

// steps is a heap, with the earliest step first.
type steps []*step

func (h steps) Len() int      { return len(h) }
func (h steps) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *steps) Push(x any)   { *h = append(*h, x.(*step)) }

func (h steps) Less(i, j int) bool {
	return h[i].due < h[j].due || h[i].due == h[j].due && h[i].order < h[j].order
}

func (h *steps) Pop() any {
	last := len(*h) - 1
	x := (*h)[last]
	(*h)[last] = nil
	*h = (*h)[:last]
	return x
}
