package host

import (
	"errors"
	"time"

	"github.com/rollsim/rollsim/sim/host/internal/actor"
)

// A [Failure] wraps one of these if the run could not be judged.
var (
	// ErrBlocked means that code stopped the virtual clock, or never let it advance.
	ErrBlocked = errors.New("the clock is blocked")
	// ErrNotDeterministic means that two runs with one seed and the same faults differed.
	ErrNotDeterministic = errors.New("the code is not deterministic")
	// ErrPanic means that code under test panicked.
	ErrPanic = actor.ErrPanic
	// ErrUnsupported means that code asked for something that is not simulated.
	ErrUnsupported = errors.ErrUnsupported
)

// A Result sums up a run, or all the runs of a search.
type Result struct {
	// Runs includes the runs that were repeated, or made to shrink a failure.
	Runs int
	// Reconciles, Calls and Writes count the reconciles begun, the calls of
	// processes and the stored writes.
	Reconciles, Calls, Writes int
	// Faults counts the faults that struck, from [World.Faults], [World.OnCall] and the script.
	Faults int
	// Elapsed is virtual time.
	Elapsed time.Duration
	// Digest identifies the history: the time, writer and content of every write.
	// For a search it is that of the first, calm run.
	Digest string
}

// A Failure is a run that went wrong. Its message has the cause, the faults, and
// the writes that led to it.
type Failure struct {
	// Err is the cause, such as the error of an invariant.
	Err error
	// At is the time from the start of the run.
	At time.Duration
	// Replay holds the seed and the faults, for [Replay] or HOST_REPLAY. For example,
	// "1,lose:operator:create:pods:2" is seed 1, with the response lost to the
	// second create of a pod by the process "operator".
	Replay string
	// Faults describes each fault that struck.
	Faults []string
	// Writes are all the stored writes, in order. [Run] keeps only the last 200.
	Writes []Write
	// Logs holds what the processes logged up to verbosity 4, and the events that
	// they recorded, each line with its virtual time. [Run] leaves it empty.
	Logs string

	// timeline is the faults with their times, to print among the writes.
	timeline []struck
	// omitted counts the writes before Writes.
	omitted int
}

// Unwrap returns the cause.
func (f *Failure) Unwrap() error { return f.Err }
