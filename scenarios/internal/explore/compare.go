package explore

import (
	"context"
	"iter"
	"slices"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/document"
)

// A case with two variants asks what the first has and the second, its baseline, has not. One run of each cannot
// tell. Other policies make other calls, so all that follows happens a moment sooner or later, and a race that
// both variants have may be lost by only one. The baseline therefore gets further chances to show a finding.
const (
	// comparedSeeds is the most seeds in which both run.
	comparedSeeds = 20
	// steadySeeds is in how many of them a finding must show to be [Steady]. Were it equally likely in both
	// variants, it would get that far, with none in the baseline, in about one history of 10,000 at worst.
	steadySeeds = 10
	// maxShift is by how many calls or writes a fault that counts them is moved, each way.
	maxShift = 8
)

// A Novelty says how sure it is that the baseline lacks a finding.
type Novelty int

// The novelties, from the least sure.
const (
	// Shared means that the baseline has a finding of the same reason in the same pool, or that there is no baseline.
	Shared Novelty = iota
	// Rare means that it has none, but that could be luck, since the finding depends on timing.
	Rare
	// Steady means that it has none, while the first variant has one in most seeds.
	Steady
)

// A suspect is a finding that the baseline may lack.
type suspect struct {
	Violation
	seeds int // in which the first variant has shown it
}

// A comparison judges the first variant's findings in one history.
type comparison struct {
	verdict  *Verdict
	suspects []suspect
}

// compare gives each of a verdict's violations its novelty. Of those of one kind, it keeps the most novel.
func (c *Case) compare(ctx context.Context, registry policies.Registry, ours *side, verdict *Verdict) error {
	baseline, err := c.side(registry, 1)
	if err != nil {
		return err
	}
	first, err := baseline.run(ctx, runSeed)
	if err != nil {
		return err
	}
	x := &comparison{verdict: verdict}
	for _, v := range verdict.Violations {
		v.Novelty = Rare
		v.inBaseline, v.inBaselinePool = count(first.Outcome, &v.Finding)
		x.suspects = append(x.suspects, suspect{v, 1})
	}
	x.noteBaseline(first, Rare)
	if !c.Once {
		if err := x.trySeeds(ctx, ours, baseline); err != nil {
			return err
		}
		if err := x.tryShifts(ctx, registry, c); err != nil {
			return err
		}
	}
	slices.SortStableFunc(x.suspects, func(a, b suspect) int { return int(b.Novelty - a.Novelty) })
	verdict.Violations = nil
	for _, s := range x.suspects {
		if verdict.find(s.Kind) == nil {
			verdict.Violations = append(verdict.Violations, s.Violation)
		}
	}
	return nil
}

// count returns how many findings of the same rule as f an outcome has, in all and in f's pool.
func count(outcome *record.Outcome, f *record.Finding) (all, inPool int) {
	for _, other := range outcome.Findings {
		if other.Rule() != f.Rule() {
			continue
		}
		all++
		if other.Pool == f.Pool {
			inPool++
		}
	}
	return all, inPool
}

func (x *comparison) has(novelty Novelty) bool {
	return slices.ContainsFunc(x.suspects, func(s suspect) bool { return s.Novelty == novelty })
}

// noteBaseline takes a run of the baseline, and marks as shared the suspects that it has, up to a novelty.
func (x *comparison) noteBaseline(run *Verdict, upTo Novelty) {
	for _, v := range run.Violations {
		if !slices.Contains(x.verdict.Baseline, v.Kind) {
			x.verdict.Baseline = append(x.verdict.Baseline, v.Kind)
		}
	}
	for i := range x.suspects {
		if s := &x.suspects[i]; s.Novelty <= upTo && run.has(&s.Violation) {
			s.Novelty = Shared
		}
	}
}

// trySeeds runs both variants with other boot times, latencies and dice, until each suspect is settled.
func (x *comparison) trySeeds(ctx context.Context, ours, baseline *side) error {
	for seed := uint64(runSeed + 1); seed <= comparedSeeds && x.has(Rare); seed++ {
		theirs, err := baseline.run(ctx, seed)
		if err != nil {
			return err
		}
		x.noteBaseline(theirs, Rare)
		again, err := ours.run(ctx, seed)
		if err != nil {
			return err
		}
		for i := range x.suspects {
			s := &x.suspects[i]
			if s.Novelty != Rare || !again.has(&s.Violation) {
				continue
			}
			s.seeds++
			if s.seeds == steadySeeds {
				s.Novelty = Steady
			}
		}
	}
	return nil
}

// tryShifts runs the baseline with each fault that counts calls or writes moved a little. No seed moves such
// a fault, and one variant's third write may well be the other's fourth.
func (x *comparison) tryShifts(ctx context.Context, registry policies.Registry, c *Case) error {
	for shifted := range shifts(*c) {
		if !x.has(Rare) && !x.has(Steady) {
			break
		}
		baseline, err := shifted.side(registry, 1)
		if err != nil {
			return err
		}
		theirs, err := baseline.run(ctx, runSeed)
		if err != nil {
			return err
		}
		x.noteBaseline(theirs, Steady)
	}
	return nil
}

func shifts(base Case) iter.Seq[Case] {
	c := &candidates{base: base}
	for i, f := range base.Faults {
		countsCalls := f.Kind == spec.APIErrors && f.Count != nil
		for distance := 1; distance <= maxShift; distance++ {
			for _, by := range []int{distance, -distance} {
				c.try(countsCalls && f.Skip+by >= 0, func(n *Case) { n.Faults[i].Skip += by })
				c.try(f.AfterWrites > 0 && f.AfterWrites+by > 0, func(n *Case) { n.Faults[i].AfterWrites += by })
			}
		}
	}
	return c.seq
}

// Expectations returns what a file should expect of the variant that has the violation, and of its baseline.
// They are about the whole fleet, unless the baseline breaks the same rule somewhere.
func (v *Violation) Expectations() (ours, baseline document.Bound) {
	ours = document.AtLeast(v.Metric, 1)
	ours.Invariant = v.Invariant
	if v.inBaseline > 0 {
		ours.Pools = literal(v.Finding.Pool)
	}
	baseline = ours
	baseline.Min, baseline.Max = float64(v.inBaselinePool), float64(v.inBaselinePool)
	return ours, baseline
}
