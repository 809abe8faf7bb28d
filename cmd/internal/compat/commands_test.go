package compat

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/cmd/simcmd"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/policies"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"sim":             func() { simcmd.Main(policies.Builtin()) },
		"interrupted-sim": func() { simcmd.Main(policies.Builtin().With(pressesCtrlC())) },
	})
}

// TestCommands runs each line of a release's commands.txt, which explains its own columns.
func TestCommands(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		for line := range strings.Lines(r.read(t, "commands.txt")) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				assertNone(t, r.commandBreaks(t, line))
			}
		}
	})
}

func (r release) commandBreaks(t *testing.T, line string) []string {
	scratch := t.TempDir()
	words := strings.Fields(line)
	statuses, comparison, sample, args := words[0], words[1], words[2], words[3:]
	if comparison == "record" {
		if *record == "" {
			return nil
		}
		comparison = "status"
	}
	require.Contains(t, comparisons, comparison, line)
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "$OUT", scratch)
	}
	status, output, stderr := r.run(t, *binary, args...)
	if !slices.Contains(strings.Split(statuses, "|"), strconv.Itoa(status)) {
		return []string{fmt.Sprintf("%s: the exit status is %d: %s", line, status, stderr)}
	}
	if sample == "-" {
		return nil
	}
	if strings.Contains(line, "$OUT") {
		data, err := os.ReadFile(filepath.Join(scratch, sample))
		require.NoError(t, err, line)
		output = string(data)
	}
	// A sample that several lines name is recorded from the first.
	name := filepath.Join("output", sample)
	if _, err := os.Stat(filepath.Join(string(r), name)); err != nil {
		r.sample(t, name, output)
	}
	breaks := comparisons[comparison](t, r.read(t, name), output)
	for i := range breaks {
		breaks[i] = fmt.Sprintf("sim %s: %s", strings.Join(args, " "), breaks[i])
	}
	return breaks
}

func (r release) run(t *testing.T, program string, args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir = string(r)
	cmd.Stdout, cmd.Stderr = &out, &errs
	err := cmd.Run()
	require.NotNil(t, cmd.ProcessState, "%v", err)
	return cmd.ProcessState.ExitCode(), out.String(), errs.String()
}

func TestCommandCheckCanFail(t *testing.T) {
	for line, want := range map[string]string{
		"0 status - run --no-such-flag":                   "the exit status is 2",
		"2 status - list":                                 "the exit status is 0",
		"0 names  metrics.json list inputs --format json": "violation is gone",
	} {
		breaks := strings.Join(release("testdata/cae8858").commandBreaks(t, line), "\n")
		assert.Contains(t, breaks, want, line)
	}
}

// interrupter is a completion policy that sends its own process a Ctrl-C.
type interrupter struct{ once sync.Once }

func (i *interrupter) Complete(context.Context, policy.Progress) (bool, error) {
	i.once.Do(func() {
		self, _ := os.FindProcess(os.Getpid()) // it cannot fail on Unix
		_ = self.Signal(os.Interrupt)          // the test fails if it is lost
	})
	return true, nil
}

func pressesCtrlC() policies.Policy {
	shared := &interrupter{}
	install := func(set *policy.Set, _ policies.Params) {
		set.Completion = func() policy.Completion { return shared }
	}
	return policies.Policy{Point: policies.Completion, Name: "ctrl-c", Install: install}
}

func TestInterruptStatus(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot send itself Ctrl-C")
	}
	status, _, stderr := release(".").run(t, "interrupted-sim",
		"run", "blocked-drain", "--policy", "completion=ctrl-c", "--seeds", "100000")
	assert.Equal(t, 130, status, stderr)
}
