package scenarios

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/internal/explain"
	"github.com/rollsim/rollsim/sim/kube"
)

// ExplainOptions says which run to explain.
type ExplainOptions struct {
	// Variant is a variant's name. Empty means the first that has a finding in this seed.
	Variant string
	Seed    uint64
	// Object asks for the story of one pool, machine or Secret, and only for its findings.
	Object string
}

// An Explanation says why the findings of one run happened.
type Explanation struct {
	Replay
	// Assumptions names the claims that the variant leans on, as a [ScenarioResult] does.
	Assumptions []string
	// Groups holds the findings, like with like, violations first.
	Groups []Group
	// Story is nil unless an object was asked for.
	Story *Story
}

// A Group is like findings, and the cause of the first.
type Group struct {
	Findings []record.Finding
	Chain    []Link
	// Removals holds the runs that lacked one change or fault each.
	Removals []Removal
	// Untried counts the changes and faults that the bound on those runs left out.
	Untried int
}

// A Story is what happened to one object.
type Story struct {
	Object string // "CLUSTER/POOL", or "CLUSTER/POOL/NAME"
	Events []Link
	// Fate is the chain that ends in its deletion or else its creation, if the run holds either.
	Fate []Link
}

// A Link is one step of the trace, in a chain of causes or in a story.
type Link struct {
	Step kube.StepID
	// Repeats counts the like steps, such as retries, that were folded into it.
	Repeats int
	// Skipped holds the steps that were left out just before it.
	Skipped []kube.StepID
}

// A Removal is what became of a group's findings in a run without one change or fault.
type Removal struct {
	Mark record.Mark
	// Gone is true if that run lacked the group's first finding.
	Gone bool
	// Before and Left count the like findings with it and without it: in the
	// whole fleet or, if an object was asked for, in its pool.
	Before, Left int
	// Err is why the world cannot run without it, which settles nothing.
	Err error
}

// Explain traces one run, follows each kind of finding back to its cause, and
// confirms that by running again without each change and fault.
func Explain(ctx context.Context, scenario *Scenario, options ExplainOptions) (*Explanation, error) {
	variant, err := variantToExplain(ctx, scenario, options)
	if err != nil {
		return nil, err
	}
	replay := Replay{Scenario: scenario, Variant: variant, Seed: options.Seed}
	if err := replay.run(ctx); err != nil {
		return nil, err
	}
	e, steps := &Explanation{Replay: replay}, replay.Outcome.Trace.Steps
	e.Assumptions = union([]string{}, assumptions(variant.World)...)
	var object explain.Object
	if options.Object != "" {
		if object, err = explain.Find(replay.Outcome, options.Object); err != nil {
			return nil, fmt.Errorf("variant %q, seed %d: %w", variant.Name, options.Seed, err)
		}
		fate := explain.Chain(steps, explain.Fate(steps, object), explain.Evidence{})
		e.Story = &Story{object.String(), links(explain.Story(steps, object)), links(fate)}
	}
	// Other runs give machines and Secrets other names, so they are compared by pool.
	inquiry := newInquiry(replay, object.Scope)
	if err := inquiry.run(ctx); err != nil {
		return nil, err
	}
	for i, findings := range inquiry.groups {
		findings = slices.DeleteFunc(slices.Clone(findings), func(f record.Finding) bool { return object.Name != "" && f.Object != object.Name })
		if len(findings) > 0 {
			e.Groups = append(e.Groups, inquiry.conclude(i, findings))
		}
	}
	return e, nil
}

func links(found []explain.Link) []Link {
	converted := make([]Link, len(found))
	for i, link := range found {
		converted[i] = Link(link)
	}
	return converted
}

func variantToExplain(ctx context.Context, scenario *Scenario, options ExplainOptions) (*Variant, error) {
	var names []string
	for i := range scenario.Variants {
		v := &scenario.Variants[i]
		if v.Name == options.Variant || options.Variant == "" && len(scenario.Variants) == 1 {
			return v, nil
		}
		names = append(names, strconv.Quote(v.Name))
		if options.Variant != "" {
			continue
		}
		outcome, err := v.Model.Run(ctx, model.Options{Seed: options.Seed, Policies: v.Policies})
		if err != nil {
			return nil, fmt.Errorf("variant %q, seed %d: %w", v.Name, options.Seed, err)
		}
		if len(outcome.Findings) > 0 {
			return v, nil
		}
	}
	if options.Variant != "" || len(names) == 0 {
		return nil, fmt.Errorf("%s has no variant %q; it has %s", scenario.File, options.Variant, strings.Join(names, ", "))
	}
	return &scenario.Variants[0], nil
}
