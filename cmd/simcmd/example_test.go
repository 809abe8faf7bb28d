package simcmd_test

import (
	"context"

	"github.com/rollsim/rollsim/cmd/simcmd"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/policies"
)

type keepForever struct{}

func (keepForever) CleanUp(context.Context, *policy.Pool, *policy.Target) error { return nil }

func (keepForever) Sweep(context.Context, policy.Leftover) (policy.Disposal, error) {
	return policy.Disposal{}, nil
}

// This main is sim with one more policy, which "--policy secrets=keep-forever" picks.
func ExampleMain() {
	simcmd.Main(policies.Builtin().With(policies.Policy{
		Point: policies.Secrets, Name: "keep-forever", Summary: "Never deletes a Secret",
		Install: func(set *policy.Set, _ policies.Params) {
			set.Secrets = func() policy.Secrets { return keepForever{} }
		},
	}))
}
