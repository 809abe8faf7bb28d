package host

import (
	"errors"
	"fmt"
	"os"
	"testing"
)

// replayVariable names the environment variable that makes Test replay one run.
const replayVariable = "HOST_REPLAY"

// Test searches the world as [Search] does, and fails the test with the first
// failure. It prints the faults, the writes that led to it, and the command that
// replays it, which is to be run in the test's folder. A pass logs how many reconciles
// of the calm run ended in an error, and which controllers never went quiet.
//
// If the environment variable HOST_REPLAY is set, Test makes only that run, as
// [Replay] does, and prints its logs too. So give each call of Test a test or
// subtest of its own.
func Test(t testing.TB, w World) {
	t.Helper()
	if replay := os.Getenv(replayVariable); replay != "" {
		o, err := w.replay(replay)
		t.Logf("logs of the replay:\n%s", o.logs)
		if err != nil {
			t.Fatal(err)
			return
		}
		t.Logf("The failure did not recur: the replay of %s passed. That was one run; unset %s to search again.", replay, replayVariable)
		return
	}
	s, err := w.search()
	if failure, ok := errors.AsType[*Failure](err); ok {
		t.Fatalf("%s\nReplay it, with logs:\n  %s", wrap(failure.story()), replayCommand(failure.Replay, t.Name(), os.Args[1:]))
		return
	}
	if err != nil {
		t.Fatal(err)
		return
	}
	t.Logf("%d runs passed, with %d faults, %d reconciles and %d writes\n%s",
		s.total.Runs, s.total.Faults, s.total.Reconciles, s.total.Writes, wrap(s.describeCalm()))
}

// describeCalm tells of trouble that the invariants may have overlooked.
func (s *search) describeCalm() string {
	count, last := s.calm.activity.Errors()
	text := fmt.Sprintf("In the calm run, %d of %d reconciles ended in an error.", count, s.calm.Reconciles)
	if count > 0 {
		text += " The last was of " + last
	}
	if quiet := s.world.Settle / 2; quiet > 0 {
		for _, controller := range s.calm.activity.BusyAfter(s.calm.Elapsed - quiet) {
			text += fmt.Sprintf("\n%s never went quiet: it still reconciled in the last %s of the calm run.", controller, quiet)
		}
	}
	return text
}
