package explain

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/internal/run"
	"github.com/rollsim/rollsim/scenarios/result"
)

// Options says which run to explain.
type Options struct {
	// Variant is a variant's name. Empty means the first that has a finding in this seed.
	Variant string
	Seed    uint64
	// Object asks for the story of one pool, machine or Secret, and only for its findings.
	Object string
}

// Explain traces one run, and finds the causes of its findings.
func Explain(ctx context.Context, scenario *result.Scenario, options Options) (*result.Explanation, error) {
	variant, err := variantToExplain(ctx, scenario, options)
	if err != nil {
		return nil, err
	}
	replay := result.Replay{Scenario: scenario, Variant: variant, Seed: options.Seed}
	if err := trace(ctx, &replay); err != nil {
		return nil, err
	}
	e, steps := &result.Explanation{Replay: replay}, replay.Outcome.Trace.Steps
	e.Assumptions = run.Assumptions(variant.World)
	slices.Sort(e.Assumptions)
	e.Assumptions = slices.Compact(e.Assumptions)
	var object Object
	if options.Object != "" {
		if object, err = Find(replay.Outcome, options.Object); err != nil {
			return nil, fmt.Errorf("variant %q, seed %d: %w", variant.Name, options.Seed, err)
		}
		fate := Chain(steps, Fate(steps, object), Evidence{})
		e.Story = &result.Story{Object: object.String(), Events: Story(steps, object), Fate: fate}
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

func variantToExplain(ctx context.Context, scenario *result.Scenario, options Options) (*result.Variant, error) {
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
