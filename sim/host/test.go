package host

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

// replayVariable names the environment variable that makes Test replay one run.
const replayVariable = "HOST_REPLAY"

// Test searches the world as [Search] does, and fails the test with the first
// failure. It prints the faults, the writes that led to it, and the command that
// replays it, which is to be run in the test's folder.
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
		}
		return
	}
	result, err := Search(w)
	if failure, ok := errors.AsType[*Failure](err); ok {
		t.Fatalf("%s\nReplay it, with logs:\n  %s=%s go test -run %s .",
			failure.story(), replayVariable, failure.Replay, runPattern(t.Name()))
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("%d runs passed, with %d faults, %d reconciles and %d writes", result.Runs, result.Faults, result.Reconciles, result.Writes)
}

// runPattern returns the argument of -run that selects one test, quoted for a shell.
func runPattern(test string) string {
	var levels []string
	for level := range strings.SplitSeq(test, "/") {
		levels = append(levels, "^"+regexp.QuoteMeta(level)+"$")
	}
	return fmt.Sprintf("'%s'", strings.ReplaceAll(strings.Join(levels, "/"), "'", `'\''`))
}
