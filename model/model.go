// Package model builds and runs one world.
package model

import (
	"context"
	"errors"
	"time"

	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
)

// A Model is a world that has been checked and is ready to run. It is
// immutable, so any number of goroutines may run it at once.
type Model struct{ world *spec.World }

// New checks a world and resolves its selectors. An error is a [*spec.Error].
// The caller must not change the world afterwards.
func New(world *spec.World) (*Model, error) { return &Model{world}, nil }

// Duration returns when faults stop: the world's, or else its default.
func (m *Model) Duration() time.Duration { return m.world.Duration }

// A Pool describes a pool or Windows set.
type Pool struct {
	Name     string // "CLUSTER/POOL"
	Replicas int32
}

// Pools lists the pools and Windows sets, those created later included, in the order of an outcome's.
func (m *Model) Pools() []Pool { return nil }

// Options says how to run a model.
type Options struct {
	Seed     uint64
	Policies policy.Source
	// Trace records the run's history, which changes nothing else in the outcome.
	Trace bool
}

// Run simulates the world once. It fails with ctx's error when cancelled, with a
// [*sim.PanicError] when a policy panics, and with [sim.ErrSpin] when one spins.
func (m *Model) Run(ctx context.Context, options Options) (*record.Outcome, error) {
	return nil, errors.New("the controllers are not written yet")
}
