package explain

import (
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/result"
	"github.com/rollsim/rollsim/sim/kube"
)

// An inquiry takes at most mostRemovals runs, and fewer if they would exceed removalEvents.
const (
	mostRemovals  = 32
	removalEvents = 30_000_000
)

// An inquiry confirms causes, by running a replay again without each change and fault.
type inquiry struct {
	result.Replay
	pool     string // empty for the whole fleet
	groups   [][]record.Finding
	suspects []suspect
	untried  int
}

// A suspect is a change or a fault, and how the run went without it.
type suspect struct {
	mark record.Mark
	step kube.StepID
	// findings are that run's, and left counts them by group.
	findings []record.Finding
	left     []int
	err      error
}

func newInquiry(replay result.Replay, pool string) *inquiry {
	q := &inquiry{Replay: replay, pool: pool}
	if q.groups = Group(q.relevant(replay.Outcome)); len(q.groups) == 0 {
		return q
	}
	trace, onChain := replay.Outcome.Trace, map[kube.StepID]bool{}
	for _, group := range q.groups {
		for _, link := range Chain(trace.Steps, Last(trace.Steps, group[0]), Evidence{}) {
			onChain[link.Step] = true
		}
	}
	type identity struct {
		fault bool
		index int
	}
	// A change in waves has a mark for each, and is removed as a whole.
	seen, steps := map[identity]bool{}, Origins(trace)
	for _, chained := range []bool{true, false} {
		for i, mark := range trace.Marks {
			if id := (identity{mark.Fault, mark.Index}); onChain[steps[i]] == chained && !seen[id] {
				seen[id], q.suspects = true, append(q.suspects, suspect{mark: mark, step: steps[i]})
			}
		}
	}
	bound := min(len(q.suspects), mostRemovals, max(2, int(removalEvents/(replay.Outcome.Metrics[record.Events]+1))))
	q.suspects, q.untried = q.suspects[:bound], len(q.suspects)-bound
	slices.SortFunc(q.suspects, func(a, b suspect) int { return int(a.step - b.step) })
	return q
}

func (q *inquiry) relevant(outcome *record.Outcome) []record.Finding {
	return slices.DeleteFunc(slices.Clone(outcome.Findings), func(f record.Finding) bool { return q.pool != "" && f.Pool != q.pool })
}

// run fails only if ctx ends: a world that cannot run without a suspect is that suspect's result.
func (q *inquiry) run(ctx context.Context) error {
	var runs errgroup.Group
	runs.SetLimit(runtime.GOMAXPROCS(0))
	for i := range q.suspects {
		runs.Go(func() error {
			s := &q.suspects[i]
			var outcome *record.Outcome
			if outcome, s.err = q.without(ctx, s.mark); s.err == nil {
				s.findings = q.relevant(outcome)
				s.left = Left(q.groups, s.findings)
			}
			return ctx.Err()
		})
	}
	return runs.Wait()
}

func (q *inquiry) without(ctx context.Context, mark record.Mark) (*record.Outcome, error) {
	world := *q.Variant.World
	world.Duration = q.Variant.Model.Duration() // its default would move with the last change or fault
	if mark.Fault {
		world.Faults = slices.Delete(slices.Clone(world.Faults), mark.Index, mark.Index+1)
	} else {
		world.Changes = slices.Delete(slices.Clone(world.Changes), mark.Index, mark.Index+1)
	}
	m, err := model.New(&world)
	if err != nil {
		return nil, err
	}
	return m.Run(ctx, model.Options{Seed: q.Seed, Policies: q.Variant.Policies})
}

// conclude explains some findings of one group, in the light of the other runs.
func (q *inquiry) conclude(group int, findings []record.Finding) result.Group {
	g, before := result.Group{Findings: findings, Untried: q.untried}, len(q.groups[group])
	var evidence Evidence
	for _, s := range q.suspects {
		removal := result.Removal{Mark: s.mark, Before: before, Err: s.err}
		if s.err == nil {
			removal.Left = s.left[group]
			removal.Gone = removal.Left == 0 || removal.Left < before && !Recurs(findings[0], q.groups[group], s.findings)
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
	steps := q.Outcome.Trace.Steps
	g.Chain = Chain(steps, Last(steps, findings[0]), evidence)
	return g
}
