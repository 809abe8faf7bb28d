package simcmd

import (
	"flag"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rollsim/rollsim/policies"
)

var update = flag.Bool("update", false, "rewrite the output that the stories compare with")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"sim":        func() { Main(policies.Builtin()) },
		"faultysim":  func() { Main(policies.Builtin().With(faultyPolicies()...)) },
		"starvedsim": func() { starveStdin(); Main(policies.Builtin()) },
		"mysim":      func() { Main(extendedRegistry()) },
		"twicesim":   func() { Main(extendedRegistry().WithInvariants(extendedRegistry().Invariants()[0])) },
	})
}

// TestScripts plays the stories in testdata/script.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/script",
		UpdateScripts: *update,
		Cmds:          map[string]func(*testscript.TestScript, bool, []string){"status": status},
	})
}

// status, as in "status 2 sim run nothing", runs a command that must exit with that status.
func status(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N command args...")
	}
	got, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := err.(interface{ ExitCode() int }); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}
