// Package model builds and runs one world: HyperShift, Cluster API and WMCO as
// controllers on simulated API servers, with observers that measure the outcome.
package model

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/model/internal/script"
	"github.com/rollsim/rollsim/model/internal/world"
	"github.com/rollsim/rollsim/model/invariant"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// A Model is a world that has been checked and is ready to run. It is
// immutable, so any number of goroutines may run it at once.
type Model struct {
	script *script.Script
	engine *engine.Engine
}

// New checks a world and resolves its selectors. It refuses, with a [*spec.Error],
// what a scenario file could not say. The caller must not change the world afterwards.
func New(w *spec.World) (*Model, error) {
	s, err := script.New(w)
	if err != nil {
		return nil, err
	}
	return &Model{script: s}, nil
}

// Duration returns when faults stop: the world's, or else its default.
func (m *Model) Duration() time.Duration { return m.script.Duration }

// A Pool describes a pool or Windows set.
type Pool struct {
	Name     string // "CLUSTER/POOL"
	Replicas int32
}

// Pools lists the pools and Windows sets, those created later included, in the order of an outcome's.
func (m *Model) Pools() []Pool {
	pools := make([]Pool, len(m.script.Pools))
	for i, p := range m.script.Pools {
		pools[i] = Pool{p.Name, p.Replicas}
	}
	return pools
}

// StagedGroups says how the world's staged changes are spread over its stages.
func (m *Model) StagedGroups() []record.StagedGroup { return m.script.StagedGroups() }

// On returns the model with an engine in place of its own Cluster API controllers, and so of any
// planner among its policies. It refuses, with a [*spec.Error], a world that the engine cannot run.
func (m *Model) On(e *engine.Engine) (*Model, error) {
	if e == nil || e.Start == nil {
		return nil, errors.New("the engine is nil, or has no Start")
	}
	if bad := m.script.CheckEngine(e); bad != nil {
		return nil, bad
	}
	return &Model{m.script, e}, nil
}

// Engine returns what [Model.On] was given, or nil if the model runs its own controllers.
func (m *Model) Engine() *engine.Engine { return m.engine }

// Options says how to run a model.
type Options struct {
	Seed     uint64
	Policies policy.Source
	// Invariants are checked besides the built-in rules.
	Invariants []invariant.Invariant
	// Trace records the run's history, which changes nothing else in the outcome.
	Trace bool
	// Timeline records as much of a trace as a picture needs, in little memory: of the Steps only the changes
	// and faults, so that no StepID is valid, and of a long history only a sample. Trace outranks it.
	Timeline bool
	// OnStep, if not nil, traces a run that may be too large to hold, and outranks both. It is lent each step
	// once that is complete, so a reconcile comes after the steps that it caused. The outcome's trace then has
	// no Steps and no Levels, and one Span for the life of each machine and Secret, in its first state.
	OnStep func(kube.StepID, *kube.Step)
}

// Run simulates the world once. It fails with ctx's error when cancelled, with a
// [*sim.PanicError] when a policy panics, and with [sim.ErrSpin] when one spins.
// If a policy edits an object that it has only read, the error wraps
// [kube.ErrEdited].
func (m *Model) Run(ctx context.Context, options Options) (outcome *record.Outcome, err error) {
	var w *world.World
	defer func() {
		// A policy's constructor and its watch handlers run outside any reconcile.
		if r := recover(); r != nil {
			outcome, err = nil, &sim.PanicError{Value: fmt.Sprint(r), Stack: string(debug.Stack())}
		}
		if w == nil {
			return
		}
		// An edit voids the outcome, and may well be the cause of any other failure.
		if edited := w.Server.CheckEdits(); edited != nil {
			outcome, err = nil, errors.Join(edited, err)
		}
	}()
	for _, own := range options.Invariants {
		if own.New == nil {
			return nil, fmt.Errorf("invariant %q has no New", own.Name)
		}
	}
	w = world.New(m.script, world.Options{
		Seed: options.Seed, Policies: options.Policies, Invariants: options.Invariants,
		Trace: options.Trace, Timeline: options.Timeline, OnStep: options.OnStep,
	})
	defer w.Close()
	w.Kernel.Interrupt = ctx.Err
	if m.engine != nil {
		w.Use(ctx, m.engine)
	}
	if err := w.Start(); err != nil {
		return nil, err
	}
	return w.Finish()
}
