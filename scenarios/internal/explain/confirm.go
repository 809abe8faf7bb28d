package explain

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/load"
	"github.com/rollsim/rollsim/scenarios/result"
	"github.com/rollsim/rollsim/sim/kube"
)

// An experiment takes at most mostRemovals runs, and fewer if they would exceed removalEvents.
const (
	mostRemovals  = 32
	removalEvents = 30_000_000
)

// An experiment confirms causes, by running a replay again without each change and fault.
type experiment struct {
	result.Replay
	steps      Steps
	pool       string // empty for the whole fleet
	groups     [][]record.Finding
	candidates []candidate
	untried    int
}

// A candidate is a change or a fault, and how the run went without it.
type candidate struct {
	mark record.Mark
	step kube.StepID
	// left counts that run's findings by group, and findings holds those that [Recurs] may ask for.
	findings []record.Finding
	left     []int
	err      error
}

func newExperiment(replay result.Replay, steps Steps, pool string) *experiment {
	x := &experiment{Replay: replay, steps: steps, pool: pool}
	x.groups = Group(x.relevant(replay.Outcome))
	if len(x.groups) == 0 {
		return x
	}
	all := x.likeliestFirst()
	affordable := max(2, int(removalEvents/(replay.Outcome.Metrics[record.Events]+1)))
	x.candidates = all[:min(len(all), mostRemovals, affordable)]
	x.untried = len(all) - len(x.candidates)
	slices.SortFunc(x.candidates, func(a, b candidate) int { return int(a.step - b.step) })
	return x
}

// likeliestFirst lists each change and fault once, beginning with those on a chain of causes.
func (x *experiment) likeliestFirst() (all []candidate) {
	trace := x.Outcome.Trace
	onChain := map[kube.StepID]bool{}
	for _, group := range x.groups {
		for _, link := range Chain(x.steps, Last(x.steps, group[0]), Evidence{}) {
			onChain[link.Step] = true
		}
	}
	// A change in waves has a mark for each, and is removed as a whole.
	seen := map[record.Mark]bool{}
	steps := x.steps.Origins()
	for _, chained := range []bool{true, false} {
		for i, mark := range trace.Marks {
			id := record.Mark{Fault: mark.Fault, Index: mark.Index}
			if onChain[steps[i]] == chained && !seen[id] {
				seen[id] = true
				all = append(all, candidate{mark: mark, step: steps[i]})
			}
		}
	}
	return all
}

func (x *experiment) relevant(outcome *record.Outcome) []record.Finding {
	elsewhere := func(f record.Finding) bool { return x.pool != "" && f.Pool != x.pool }
	return slices.DeleteFunc(slices.Clone(outcome.Findings), elsewhere)
}

// comparable keeps the findings that share a rule and a pool with the first of some group, without their words.
func (x *experiment) comparable(findings []record.Finding) (kept []record.Finding) {
	for _, f := range findings {
		if slices.ContainsFunc(x.groups, func(g []record.Finding) bool { return g[0].Pool == f.Pool && g[0].Rule() == f.Rule() }) {
			f.Object, f.Message = "", ""
			kept = append(kept, f)
		}
	}
	return kept
}

// run fails only if ctx ends: a world that cannot run without a candidate is that candidate's result.
func (x *experiment) run(ctx context.Context) error {
	var runs errgroup.Group
	runs.SetLimit(atOnce(x.Variant, float64(x.Outcome.Metrics[record.Events])))
	for i := range x.candidates {
		runs.Go(func() error {
			s := &x.candidates[i]
			outcome, err := x.without(ctx, s.mark)
			s.err = err
			if err == nil {
				findings := x.relevant(outcome)
				s.left, s.findings = Left(x.groups, findings), x.comparable(findings)
			}
			return ctx.Err()
		})
	}
	return runs.Wait()
}

func (x *experiment) without(ctx context.Context, mark record.Mark) (*record.Outcome, error) {
	world := *x.Variant.World
	world.Duration = x.Variant.Model.Duration() // its default would move with the last change or fault
	if mark.Fault {
		world.Faults = slices.Delete(slices.Clone(world.Faults), mark.Index, mark.Index+1)
	} else {
		world.Changes = withoutChange(world.Changes, mark.Index)
	}
	m, err := load.Remodel(x.Variant, &world)
	if err != nil {
		return nil, err
	}
	return m.Run(ctx, load.RunOptions(x.Variant, x.Seed))
}

// withoutChange returns a list that lacks one change. Those that came after it now come after what it did.
func withoutChange(changes []spec.Change, index int) []spec.Change {
	gone := &changes[index]
	rest := slices.Concat(changes[:index], changes[index+1:])
	for i := range rest {
		c := &rest[i]
		at := slices.Index(c.After, gone.Name)
		if at < 0 {
			continue
		}
		c.After = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.After[:at], c.After[at+1:], gone.After))))
		c.At = max(c.At, gone.At)
		if len(c.After) == 0 {
			c.Wait = 0
		}
	}
	return rest
}

// conclude explains some findings of one group, in the light of the other runs.
func (x *experiment) conclude(group int, findings []record.Finding) result.Group {
	g := result.Group{Findings: findings, Untried: x.untried}
	before := len(x.groups[group])
	var evidence Evidence
	for _, s := range x.candidates {
		removal := result.Removal{Mark: s.mark, Before: before, Err: s.err}
		if s.err == nil {
			removal.Left = s.left[group]
			removal.Gone = removal.Left == 0 ||
				removal.Left < before && !Recurs(findings[0], x.groups[group], s.findings)
			switch {
			case removal.Gone && s.step > 0 && s.mark.From <= findings[0].At:
				evidence.Needed = append(evidence.Needed, s.step)
			case removal.Left >= before:
				evidence.Incidental = append(evidence.Incidental, s.step)
			}
		}
		g.Removals = append(g.Removals, removal)
	}
	if len(evidence.Needed) == 0 {
		evidence.Incidental = nil // two faults may each be enough
	}
	g.Chain = Chain(x.steps, Last(x.steps, findings[0]), evidence)
	return g
}
