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
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/document"
)

// runSeed is the seed of every run. Histories differ by their changes and faults,
// so that whatever is found shows in the first seed of the file that is written.
const runSeed = 1

// A Case is one history of one fleet.
type Case struct {
	document.Document // resolved: it has one variant
	// Takeover, if positive, is when the variant's policies replace upstream's.
	Takeover time.Duration
}

// Size counts the changes and faults.
func (c *Case) Size() int { return len(c.Changes) + len(c.Faults) }

// A Kind is a metric or an invariant, and the sort of pool in which it was violated.
type Kind struct {
	Metric    record.Metric
	Invariant string // empty for a built-in rule
	Pool      PoolKind
}

// A PoolKind is a sort of pool that has controllers of its own.
type PoolKind string

// The sorts of pool.
const (
	Replace PoolKind = "replace"
	InPlace PoolKind = "in-place"
	Windows PoolKind = "windows"
)

// A Violation is the first finding of one kind in a run.
type Violation struct {
	Kind
	Finding record.Finding
}

// A Verdict is what running a case showed.
type Verdict struct {
	Violations []Violation
	// Inherited is true if upstream's policies did harm before they were replaced.
	Inherited bool
	Faults    []spec.Fault
	Outcome   *record.Outcome
}

func (v *Verdict) find(kind Kind) *Violation {
	if i := slices.IndexFunc(v.Violations, func(found Violation) bool { return found.Kind == kind }); i >= 0 {
		return &v.Violations[i]
	}
	return nil
}

// An InvalidError is a case that is no valid scenario.
type InvalidError struct{ error }

// Run compiles and runs a case.
func (c *Case) Run(ctx context.Context, registry policies.Registry) (*Verdict, error) {
	compiled, err := c.Scenario().Compile(registry)
	if err != nil {
		return nil, InvalidError{err}
	}
	options := model.Options{Seed: runSeed, Policies: compiled.Policies, Invariants: registry.Invariants()}
	outcome, err := compiled.Model.Run(ctx, options)
	if err != nil {
		return nil, err
	}
	verdict := &Verdict{Faults: compiled.World.Faults, Outcome: outcome}
	for _, f := range outcome.Findings {
		if !f.Metric.IsViolation() {
			continue
		}
		kind := Kind{Metric: f.Metric, Invariant: f.Invariant(), Pool: poolKind(compiled.World, f.Pool)}
		if c.inherited(kind, &f, compiled.World.Patience) {
			verdict.Inherited = true
		} else if verdict.find(kind) == nil {
			verdict.Violations = append(verdict.Violations, Violation{kind, f})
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
