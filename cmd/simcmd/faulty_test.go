package simcmd

import (
	"context"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/policies"
)

// onComplete is a completion policy that does something else first.
type onComplete func()

func (f onComplete) Complete(context.Context, policy.Progress) (bool, error) {
	f()
	return true, nil
}

// faultyPolicies returns the policies that the stories' faultysim has.
func faultyPolicies() []policies.Policy {
	completion := func(name string, build func() policy.Completion) policies.Policy {
		return policies.Policy{Point: policies.Completion, Name: name, Install: func(set *policy.Set, _ policies.Params) { set.Completion = build }}
	}
	var calls atomic.Int64
	// The rest follows in some seed well after the first.
	later := func(rest func()) func() policy.Completion {
		return func() policy.Completion {
			return onComplete(func() {
				if calls.Add(1) == 2000 {
					rest()
				}
			})
		}
	}
	return []policies.Policy{
		completion("panics", func() policy.Completion { return onComplete(func() { panic("lost count") }) }),
		completion("panics-when-built", func() policy.Completion { panic("no parts") }),
		completion("presses-ctrl-c", later(func() { signalSelf(os.Interrupt) })),
		completion("hangs", later(func() { hang(os.Interrupt) })),
		completion("hangs-until-sigterm", later(func() { hang(syscall.SIGTERM) })),
		completion("hangs-when-built", func() policy.Completion { hang(os.Interrupt); return nil }),
		completion("is-killed", later(func() { hang(os.Kill) })),
	}
}

func signalSelf(signal os.Signal) {
	if self, err := os.FindProcess(os.Getpid()); err == nil {
		_ = self.Signal(signal) // the story fails if it is lost
	}
}

// hang sends the program a signal, and never returns.
func hang(signal os.Signal) {
	signalSelf(signal)
	time.Sleep(time.Minute)
	os.Exit(99)
}

// starveStdin gives the program a standard input that never ends, and presses Ctrl-C once that is being read.
func starveStdin() {
	reader, writer, _ := os.Pipe()
	os.Stdin = reader
	go func() {
		defer writer.Close()
		_, _ = writer.WriteString(strings.Repeat("# more than a pipe holds\n", 8000))
		hang(os.Interrupt)
	}()
}
