package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/internal/load"
	"github.com/rollsim/rollsim/scenarios/internal/run"
	"github.com/rollsim/rollsim/scenarios/result"
	"github.com/rollsim/rollsim/sim/kube"
)

// Options says which run to explain.
type Options struct {
	// Variant is a variant's name. Empty means the first that has a finding in this seed.
	Variant string
	Seed    uint64
	// Object asks for the story of one pool, machine or Secret, and only for its findings.
	Object string
	// Narrow keeps the trace out of memory: that of a large run goes to a temporary file. The explanation
	// reads the same, but its trace then has no Spans or Levels, and only the Steps that are told.
	Narrow bool
}

// Explain traces one run, and finds the causes of its findings.
func Explain(ctx context.Context, scenario *result.Scenario, options Options) (*result.Explanation, error) {
	if err := load.CheckScenario(scenario); err != nil {
		return nil, err
	}
	variant, err := variantToExplain(ctx, scenario, options)
	if err != nil {
		return nil, err
	}
	replay := result.Replay{Scenario: scenario, Variant: variant, Seed: options.Seed}
	if options.Narrow {
		return explainNarrowly(ctx, replay, options.Object, spoolMemory)
	}
	traced := load.RunOptions(variant, options.Seed)
	traced.Trace = true
	if err := play(ctx, &replay, traced); err != nil {
		return nil, err
	}
	return explain(ctx, replay, hold(replay.Outcome.Trace.Steps), options.Object)
}

// explainNarrowly holds about so many bytes of steps in memory.
func explainNarrowly(ctx context.Context, replay result.Replay, name string, room int) (*result.Explanation, error) {
	steps := newSpool(room)
	defer steps.close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	options := load.RunOptions(replay.Variant, replay.Seed)
	options.OnStep = func(id kube.StepID, step *kube.Step) {
		if steps.add(id, step); steps.err != nil {
			stop()
		}
	}
	if err := play(ctx, &replay, options); err != nil || steps.err != nil {
		return nil, cmp.Or(steps.failure(), err)
	}
	e, err := explain(ctx, replay, steps, name)
	if err == nil {
		narrow(e, steps)
	}
	if err := cmp.Or(steps.failure(), err); err != nil {
		return nil, err
	}
	return e, nil
}

// explain takes a replay that has run, and the name of an object or none.
func explain(ctx context.Context, replay result.Replay, steps Steps, name string) (_ *result.Explanation, err error) {
	variant := replay.Variant
	e := &result.Explanation{Replay: replay, Assumptions: run.Union([]string{}, run.Assumptions(variant.World)...)}
	var object Object
	if name != "" {
		object, err = Find(replay.Outcome, steps, name)
		if err != nil {
			return nil, fmt.Errorf("variant %q, seed %d: %w", variant.Name, replay.Seed, err)
		}
		fate := Chain(steps, Fate(steps, object), Evidence{})
		e.Story = &result.Story{Object: object.String(), Events: Story(steps, object), Fate: fate}
	}
	// Other runs give machines and Secrets other names, so they are compared by pool.
	experiment := newExperiment(replay, steps, object.Scope)
	if err := experiment.run(ctx); err != nil {
		return nil, err
	}
	aboutAnother := func(f record.Finding) bool { return object.Name != "" && f.Object != object.Name }
	for _, act := range replay.Outcome.Excused {
		if (object.Scope == "" || act.Pool == object.Scope) && !aboutAnother(act) {
			e.Excused = append(e.Excused, act)
		}
	}
	for i, findings := range experiment.groups {
		findings = slices.DeleteFunc(slices.Clone(findings), aboutAnother)
		if len(findings) > 0 {
			e.Groups = append(e.Groups, experiment.conclude(i, findings))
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
		outcome, err := run.Once(ctx, v, options.Seed)
		if err != nil {
			return nil, fmt.Errorf("variant %q, seed %d: %w", v.Name, options.Seed, err)
		}
		if len(outcome.Findings) > 0 {
			return v, nil
		}
	}
	if options.Variant != "" || len(names) == 0 {
		known := cmp.Or(strings.Join(names, ", "), "none")
		return nil, fmt.Errorf("%s has no variant %q; it has %s", scenario.File, options.Variant, known)
	}
	return &scenario.Variants[0], nil
}
