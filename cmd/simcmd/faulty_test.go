package simcmd

import (
	"context"
	"os"
	"sync/atomic"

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
	interrupt := func() {
		if self, err := os.FindProcess(os.Getpid()); calls.Add(1) == 2000 && err == nil {
			_ = self.Signal(os.Interrupt) // the story fails if it is lost
		}
	}
	return []policies.Policy{
		completion("panics", func() policy.Completion { return onComplete(func() { panic("lost count") }) }),
		completion("panics-when-built", func() policy.Completion { panic("no parts") }),
		completion("presses-ctrl-c", func() policy.Completion { return onComplete(interrupt) }),
	}
}
