// Package explore searches for the history that breaks a set of policies, and
// shrinks what it finds. It knows the scenario language, and no policy or bug.
package explore

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/invariant"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/document"
)

// runSeed is the seed of every run, so that whatever is found shows in the first seed of the
// file that is written. Random histories differ in their seed_offset instead.
const runSeed = 1

// A Case is one history of one fleet.
type Case struct {
	// Document has one resolved variant, or two, of which the second is the baseline of a comparison.
	document.Document
	// Takeover, if positive, is when the variant's policies replace upstream's.
	Takeover time.Duration
	// Once makes a comparison rest on one run of each variant, so that nothing in it is [Steady].
	Once bool
}

// Size counts the changes and faults.
func (c *Case) Size() int { return len(c.Changes) + len(c.Faults) }

// A Kind is a metric or an invariant, and the sort of pool in which it was violated.
type Kind struct {
	Metric    record.Metric
	Invariant string // empty for a built-in rule
	Pool      PoolKind
	Reason    record.Reason // empty except in a comparison
}

// A PoolKind is a sort of pool that has controllers of its own.
type PoolKind string

// The sorts of pool.
const (
	Replace PoolKind = "replace"
	InPlace PoolKind = "in-place"
	Windows PoolKind = "windows"
)

// A Violation is the first finding of one kind in a run. A finding of a metric that is sought counts as one.
type Violation struct {
	Kind
	Finding record.Finding
	Novelty Novelty
	// inBaseline counts the baseline's findings of the same rule, and inBaselinePool those in the same pool.
	inBaseline, inBaselinePool int
}

// A Verdict is what running a case showed.
type Verdict struct {
	Violations []Violation
	// Baseline holds the kinds that the baseline of a comparison showed.
	Baseline []Kind
	// Inherited is true if upstream's policies did harm before they were replaced.
	Inherited bool
	// Apart holds the reasons of the violations that are Cluster API's own. Those are not among Violations.
	Apart   []record.Reason
	Faults  []spec.Fault
	Outcome *record.Outcome
}

func (v *Verdict) find(kind Kind) *Violation {
	if i := slices.IndexFunc(v.Violations, func(found Violation) bool { return found.Kind == kind }); i >= 0 {
		return &v.Violations[i]
	}
	return nil
}

// has reports whether the verdict has a violation of the same kind in the same pool.
func (v *Verdict) has(like *Violation) bool {
	return slices.ContainsFunc(v.Violations, func(found Violation) bool {
		return found.Kind == like.Kind && found.Finding.Pool == like.Finding.Pool
	})
}

// An InvalidError is a case that is no valid scenario.
type InvalidError struct{ error }

func (c *Case) compares() bool { return len(c.Variants) > 1 }

// Run compiles and runs a case. Its verdict has one violation of each kind.
func (c *Case) Run(ctx context.Context, registry policies.Registry) (*Verdict, error) {
	return c.runFor(ctx, registry, func(Kind) bool { return true })
}

// runFor leaves out the kinds that are not wanted, since each can cost a comparison many runs.
func (c *Case) runFor(ctx context.Context, registry policies.Registry, wanted func(Kind) bool) (*Verdict, error) {
	ours, err := c.side(registry, 0)
	if err != nil {
		return nil, err
	}
	verdict, err := ours.run(ctx, runSeed)
	if err != nil {
		return nil, err
	}
	verdict.Violations = slices.DeleteFunc(verdict.Violations, func(v Violation) bool { return !wanted(v.Kind) })
	if c.compares() {
		if err := c.compare(ctx, registry, ours, verdict); err != nil {
			return nil, err
		}
	}
	return verdict, nil
}

// A side is a case, compiled for one of its variants.
type side struct {
	*Case
	compiled   *document.Compiled
	invariants []invariant.Invariant
}

func (c *Case) side(registry policies.Registry, variant int) (*side, error) {
	scenario := c.Scenario()
	if variant > 0 { // Compile takes the first
		var err error
		if scenario, err = scenario.Resolve(scenario.VariantNames()[variant], document.Flags{Registry: registry}); err != nil {
			return nil, InvalidError{err}
		}
	}
	compiled, err := scenario.Compile(registry)
	if err != nil {
		return nil, InvalidError{err}
	}
	return &side{c, compiled, registry.Invariants()}, nil
}

// run returns the first violation of each kind. For a comparison, it tells reasons and pools apart too.
func (s *side) run(ctx context.Context, seed uint64) (*Verdict, error) {
	world := s.compiled.World
	options := model.Options{Seed: seed, Policies: s.compiled.Policies, Invariants: s.invariants}
	outcome, err := s.compiled.Model.Run(ctx, options)
	if err != nil {
		return nil, err
	}
	verdict := &Verdict{Faults: world.Faults, Outcome: outcome}
	for _, f := range outcome.Findings {
		if !f.Metric.IsViolation() && !slices.Contains(s.Explore.Seek, f.Metric) {
			continue
		}
		if f.Invariant() == "" && f.Reason.IsClusterAPIDefect() {
			verdict.Apart = append(verdict.Apart, f.Reason)
			continue
		}
		v := Violation{Kind: Kind{Metric: f.Metric, Invariant: f.Invariant(), Pool: poolKind(world, f.Pool)}, Finding: f}
		known := verdict.find(v.Kind) != nil
		if s.compares() {
			v.Reason = f.Reason
			known = verdict.has(&v)
		}
		if s.inherited(v.Kind, &f, world.Patience) {
			verdict.Inherited = true
		} else if !known {
			verdict.Violations = append(verdict.Violations, v)
		}
	}
	return verdict, nil
}

// poolKind tells the sort of the pool or Windows set that is named "CLUSTER/POOL".
func poolKind(w *spec.World, name string) PoolKind {
	cluster, pool, _ := strings.Cut(name, "/")
	i := slices.IndexFunc(w.Clusters, func(c spec.Cluster) bool { return c.Name == cluster })
	if i < 0 {
		return Windows
	}
	inPlace := func(p *spec.Pool) bool { return p != nil && p.Name == pool && p.Upgrade == api.InPlace }
	if slices.ContainsFunc(w.Clusters[i].Pools, func(p spec.Pool) bool { return inPlace(&p) }) ||
		slices.ContainsFunc(w.Changes, func(c spec.Change) bool { return inPlace(c.Create) }) {
		return InPlace
	}
	return Replace
}
