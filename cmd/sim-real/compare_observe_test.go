package main

import (
	"context"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/cmd/sim-real/internal/clusterapi"
	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/model/invariant"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios"
)

// An observation is one run of a single pool, on either engine.
type observation struct {
	Created, Deleted int // Machines
	Metrics          record.Values
	// Harms holds each finding as "METRIC (REASON)", sorted.
	Harms []string
}

func parseVariant(t *testing.T, source string, set ...string) scenarios.Variant {
	t.Helper()
	s, err := scenarios.Parse("scenario.toml", []byte(source), scenarios.LoadOptions{Set: set})
	require.NoError(t, err, source)
	return s.Variants[0]
}

// onRealControllers returns the variant on the engine, and a tap that follows its next run.
func onRealControllers(t *testing.T, v scenarios.Variant) (scenarios.Variant, *tap) {
	t.Helper()
	e, tapped := clusterapi.Engine(), &tap{sets: map[string]engine.Set{}, machines: map[string]engine.Template{}}
	start := e.Start
	e.Start = func(ctx context.Context, setup engine.Setup) (_ engine.Session, err error) {
		tapped.manifest = *setup.Pools[0].Manifest
		tapped.Session, err = start(ctx, setup)
		return tapped, err
	}
	var err error
	v.Model, err = v.Model.On(&e)
	require.NoError(t, err)
	return v, tapped
}

func observe(t *testing.T, v scenarios.Variant, seed uint64) (o observation) {
	t.Helper()
	deleting := map[string]bool{}
	countMachines := func(e invariant.Event) error { //nolint:unparam // It is an invariant.Check that only listens.
		for m := range e.Pool.Machines {
			was, known := deleting[m.Name]
			if !known && m.CreatedAt > 0 {
				o.Created++
			}
			if m.Deleting && !was {
				o.Deleted++
			}
			deleting[m.Name] = m.Deleting
		}
		return nil
	}
	outcome, err := v.Model.Run(t.Context(), model.Options{
		Seed: seed, Policies: v.Policies,
		Invariants: []invariant.Invariant{{Name: "count", New: func() invariant.Check { return countMachines }}},
	})
	require.NoError(t, err)
	o.Metrics = outcome.Metrics
	for _, f := range outcome.Findings {
		o.Harms = append(o.Harms, f.Metric.String()+" ("+string(f.Reason)+")")
	}
	slices.Sort(o.Harms)
	return o
}

// A tap listens to the real controllers of a single pool, for what no metric has.
type tap struct {
	engine.Session
	manifest engine.Manifest
	sets     map[string]engine.Set
	machines map[string]engine.Template

	// pairs holds each (old, new) value of the MachineSets' replicas, in order.
	pairs [][2]int32
	// These are true once that family of counters, or both at once, has said "done" while an old Machine existed.
	legacyEarly, nativeEarly, bothEarly bool
}

func (p *tap) Advance(inputs []engine.Input, limit time.Duration) (engine.Report, error) {
	for _, in := range inputs {
		if in.Kind == engine.ApplyPool {
			p.manifest = in.Manifest
			p.notePair()
		}
	}
	report, err := p.Session.Advance(inputs, limit)
	for _, e := range report.Events {
		switch {
		case e.Kind == engine.SetWritten && e.Gone:
			delete(p.sets, e.Name)
		case e.Kind == engine.SetWritten:
			p.sets[e.Name] = e.Set
			p.notePair()
		case e.Kind == engine.MachineWritten && e.Gone:
			delete(p.machines, e.Name)
		case e.Kind == engine.MachineWritten:
			p.machines[e.Name] = p.sets[e.Machine.Set].Template
		case e.Kind == engine.DeploymentWritten:
			p.noteCounters(e.Deployment)
		}
	}
	return report, err
}

func (p *tap) notePair() {
	var pair [2]int32
	for _, set := range p.sets {
		if set.Template == p.manifest.Template {
			pair[1] += set.Replicas
		} else {
			pair[0] += set.Replicas
		}
	}
	if len(p.pairs) == 0 || p.pairs[len(p.pairs)-1] != pair {
		p.pairs = append(p.pairs, pair)
	}
}

func (p *tap) noteCounters(d engine.Deployment) {
	s, n := d.Status, p.manifest.Replicas
	isOld := func(t engine.Template) bool { return t != p.manifest.Template }
	if s.ObservedGeneration < d.Generation || s.Replicas != n || !slices.ContainsFunc(slices.Collect(maps.Values(p.machines)), isOld) {
		return
	}
	legacy := s.Legacy.Updated == n && s.Legacy.Available == n
	native := s.Native.UpToDate == n && s.Native.Available == n
	p.legacyEarly = p.legacyEarly || legacy
	p.nativeEarly = p.nativeEarly || native
	p.bothEarly = p.bothEarly || legacy && native
}
