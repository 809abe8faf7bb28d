package host

import (
	"context"
	"errors"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

var _ client.Client

var errPending = errors.New("host: the engine is not written yet")

func (f *Failure) Error() string { return f.Err.Error() }

// Test searches the world, and fails the test with the first failure, shrunk.
// It prints the writes that led to it and the command that replays it. With
// HOST_REPLAY set, it makes that one run instead, and prints its logs too.
func Test(t testing.TB, w World) { t.Fatal(errPending) }

// Search makes a calm run and then the runs of w.Faults. It returns the first
// failure, shrunk, as a [*Failure]. Any other error means that w is invalid.
func Search(w World) (Result, error) { return Result{}, errPending }

// Run makes one run, and needs no test: a main may call it. Random faults are
// drawn from the seed. A failure is a [*Failure], neither shrunk nor repeated.
func Run(w World, seed int64) (Result, error) { return Result{}, errPending }

// Replay makes the one run that a [Failure.Replay] describes.
func Replay(w World, replay string) (Result, error) { return Result{}, errPending }

// RegisterRequest lets controllers have T as their request type.
func RegisterRequest[T comparable]() {}

// Await sleeps until the next write for which match returns true, or for timeout
// at most. It reports whether there was such a write. ctx is the script's.
func Await(ctx context.Context, timeout time.Duration, match func(Write) bool) (Write, bool) {
	panic(errPending)
}

// RestartProcess kills a process now, and starts it again after down. It returns at once.
func RestartProcess(ctx context.Context, process string, down time.Duration) error { return errPending }

// StartOutage begins an [Outage] of the given length. It returns at once.
func StartOutage(ctx context.Context, length time.Duration) error { return errPending }
