package scenarios

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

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
	// Left is how many like findings that run had.
	Left int
	// Err is why the world cannot run without it, which settles nothing.
	Err error
}

// Confirming a cause takes at most mostRemovals runs, and fewer if they would exceed removalEvents.
const (
	mostRemovals  = 32
	removalEvents = 30_000_000
)

// Explain traces one run, follows each kind of finding back to its cause, and
// confirms that by running again without each change and fault.
func Explain(ctx context.Context, scenario *Scenario, options ExplainOptions) (*Explanation, error) {
	variant, err := variantToExplain(ctx, scenario, options)
	if err != nil {
		return nil, err
	}
	replay, err := trace(ctx, scenario, variant, options.Seed)
	if err != nil {
		return nil, err
	}
	e := &Explanation{Replay: replay}
	steps, wanted := replay.Outcome.Trace.Steps, func(record.Finding) bool { return true }
	if options.Object != "" {
		object, err := explain.Find(replay.Outcome, options.Object)
		if err != nil {
			return nil, fmt.Errorf("variant %q, seed %d: %w", variant.Name, options.Seed, err)
		}
		e.Story = &Story{object.String(), links(explain.Story(steps, object)), links(explain.Chain(steps, explain.Fate(steps, object)))}
		wanted = func(f record.Finding) bool {
			return f.Pool == object.Scope && (object.Name == "" || f.Object == object.Name)
		}
	}
	for _, findings := range explain.Group(filter(replay.Outcome.Findings, wanted)) {
		e.Groups = append(e.Groups, Group{Findings: findings, Chain: links(explain.Chain(steps, findings[0].Cause))})
	}
	return e, e.confirm(ctx, wanted)
}

func filter(findings []record.Finding, wanted func(record.Finding) bool) []record.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f record.Finding) bool { return !wanted(f) })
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

// confirm fills in the groups' removals.
func (e *Explanation) confirm(ctx context.Context, wanted func(record.Finding) bool) error {
	var groups [][]record.Finding
	for _, g := range e.Groups {
		groups = append(groups, g.Findings)
	}
	if len(groups) == 0 {
		return nil
	}
	suspects := e.suspects()
	bound := min(len(suspects), mostRemovals, max(2, int(removalEvents/(e.Outcome.Metrics[record.Events]+1))))
	left, errs := make([][]int, bound), make([]error, bound)
	runs, runCtx := errgroup.WithContext(ctx)
	runs.SetLimit(runtime.GOMAXPROCS(0))
	for i, mark := range suspects[:bound] {
		runs.Go(func() error {
			var findings []record.Finding
			findings, errs[i] = e.without(runCtx, mark)
			left[i] = explain.Left(groups, filter(findings, wanted))
			return runCtx.Err()
		})
	}
	if err := runs.Wait(); err != nil {
		return err
	}
	for g := range e.Groups {
		e.Groups[g].Untried = len(suspects) - bound
		for i, mark := range suspects[:bound] {
			e.Groups[g].Removals = append(e.Groups[g].Removals, Removal{mark, left[i][g], errs[i]})
		}
	}
	return nil
}

// suspects returns each change and fault that happened once, those on a chain first.
func (e *Explanation) suspects() []record.Mark {
	onChain := func(mark record.Mark) bool {
		for _, g := range e.Groups {
			for _, link := range g.Chain {
				step := &e.Outcome.Trace.Steps[link.Step]
				if (step.Kind == kube.StepChange || step.Kind == kube.StepFault) && step.Name == mark.Label {
					return true
				}
			}
		}
		return false
	}
	type identity struct {
		fault bool
		index int
	}
	seen := map[identity]bool{}
	var first, rest []record.Mark
	for _, mark := range e.Outcome.Trace.Marks {
		switch id := (identity{mark.Fault, mark.Index}); {
		case seen[id]: // a later wave
		case onChain(mark):
			seen[id], first = true, append(first, mark)
		default:
			seen[id], rest = true, append(rest, mark)
		}
	}
	return append(first, rest...)
}

// without returns the findings of the same run, less one change or fault.
func (e *Explanation) without(ctx context.Context, mark record.Mark) ([]record.Finding, error) {
	world := *e.Variant.World
	world.Duration = e.Variant.Model.Duration() // its default would move with the last change or fault
	if mark.Fault {
		world.Faults = slices.Delete(slices.Clone(world.Faults), mark.Index, mark.Index+1)
	} else {
		world.Changes = slices.Delete(slices.Clone(world.Changes), mark.Index, mark.Index+1)
	}
	m, err := model.New(&world)
	if err != nil {
		return nil, err
	}
	outcome, err := m.Run(ctx, model.Options{Seed: e.Seed, Policies: e.Variant.Policies})
	if err != nil {
		return nil, err
	}
	return outcome.Findings, nil
}
