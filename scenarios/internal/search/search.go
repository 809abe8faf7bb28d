// Package search runs the histories that package explore makes, and gathers what they show.
package search

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/explore"
	"github.com/rollsim/rollsim/scenarios/internal/load"
	"github.com/rollsim/rollsim/scenarios/internal/parallel"
	"github.com/rollsim/rollsim/scenarios/internal/run"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/result"
)

// maxHistories is far more than a year of searching.
const maxHistories = math.MaxInt32

// Options says how to search. The zero value tries the scenario's number of
// random histories on every core.
type Options struct {
	// Runs, if positive, replaces the scenario's number of histories.
	Runs int
	// Time, if positive, ends the search after that long. Unless Runs is set, nothing else does.
	Time time.Duration
	// FirstSeed, if not nil, is the first history's seed in place of 1.
	FirstSeed *uint64
	// Systematic tries every single failure of the scenario as written, in place of random histories.
	Systematic bool
	Shard      result.Shard
	// Jobs is how many runs go on at once; zero means one per core. It never changes the result.
	Jobs int
	// Progress, if not nil, is called after each run, by one goroutine at a time.
	Progress func(done, total int)
}

// A searcher runs one search of one variant.
type searcher struct {
	*result.Exploration
	options  Options
	registry policies.Registry
	history  func(seed uint64) explore.History
	simplest map[explore.Kind]candidate
}

type candidate struct {
	explore.Case
	explore.Violation
}

// Explore searches, and then shrinks what it found.
func Explore(ctx context.Context, s *result.Scenario, v *result.Variant, options Options) (*result.Exploration, error) {
	x, err := newSearcher(ctx, s, v, options)
	if err != nil {
		return nil, err
	}
	if err := x.search(ctx); err != nil {
		return nil, fmt.Errorf("%s, variant %s: %w", s.Name, v.Name, err)
	}
	// After an interrupt there is still a moment in which to make the findings readable.
	shrinking, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(400*time.Millisecond, cancel) })()
	err = parallel.Ordered(context.WithoutCancel(ctx), len(x.Discoveries), options.Jobs, func(_ context.Context, i int) (candidate, error) {
		d := &x.Discoveries[i]
		c := x.simplest[explore.Kind{Metric: d.Metric, Pool: explore.PoolKind(d.Pools)}]
		c.Case, c.Violation = explore.Shrink(shrinking, x.registry, c.Case, c.Violation)
		return c, nil
	}, func(i int, c candidate) error {
		x.describe(&x.Discoveries[i], c)
		return nil
	})
	x.Partial = ctx.Err() != nil
	return x.Exploration, err
}

func newSearcher(ctx context.Context, s *result.Scenario, v *result.Variant, options Options) (*searcher, error) {
	origin := load.OriginOf(v)
	base := *origin.Document
	base.Variants = slices.Clone(base.Variants)
	base.Variants[0].Expect = nil // they are about the scenario as written, and name pools that shrinking may drop
	search := result.Search{
		Scenario: s.Name, Variant: v.Name, Digest: fmt.Sprintf("%x", sha256.Sum256(base.TOML()))[:16], FirstSeed: *cmp.Or(options.FirstSeed, new(uint64(1))),
		Assumptions: run.Assumptions(v.World), Cases: options.Runs,
	}
	if preset := base.Variants[0].Preset; preset != "" {
		search.Policies = []string{"preset " + string(preset)}
	}
	for _, c := range base.Variants[0].Policies {
		search.Policies = append(search.Policies, string(c.Point)+"="+c.Name)
	}
	x := &searcher{options: options, registry: origin.Registry, simplest: map[explore.Kind]candidate{}}
	if options.Systematic {
		written := explore.Case{Document: base}
		verdict, err := written.Run(ctx, x.registry)
		if err != nil {
			return nil, err
		}
		census := explore.NewCensus(written, verdict.Outcome)
		search.Cases, search.FirstSeed, search.Calls, search.Writes = census.Len(), 0, census.Calls, census.Writes
		x.history = func(i uint64) explore.History { return explore.History{Case: census.Case(int(i))} }
	} else {
		e := explore.EnvelopeOf(&base)
		search.Envelope = &result.Envelope{
			Changes: run.Names(e.Changes), Faults: run.Names(e.Faults), MaxChanges: e.MaxChanges, MaxFaults: e.MaxFaults,
			MaxLagSeconds: run.Seconds(e.MaxLag), MaxMachineLagSeconds: run.Seconds(e.MaxMachineLag),
			MaxDownSeconds: run.Seconds(e.MaxDown), HorizonSeconds: run.Seconds(e.Horizon), Takeover: e.Takeover,
		}
		if options.Time == 0 {
			search.Cases = cmp.Or(options.Runs, base.Explore.Runs, explore.DefaultRuns)
		}
		if stale := string(spec.StaleStatus); slices.Contains(e.Faults, spec.StaleStatus) && !slices.Contains(search.Assumptions, stale) {
			search.Assumptions = append(search.Assumptions, stale)
		}
		x.history = explore.NewGenerator(&base, v.World).History
	}
	if search.Cases > maxHistories {
		return nil, fmt.Errorf("%d runs are more than the limit of %d", search.Cases, maxHistories)
	}
	x.Exploration = newExploration(search)
	x.Shard = options.Shard
	return x, nil
}

// A trial is one history and its verdict, which is nil if it is no valid scenario.
type trial struct {
	seed    uint64
	history explore.History
	verdict *explore.Verdict
}

func (x *searcher) search(ctx context.Context) error {
	started, total := time.Now(), x.Shard.Len(cmp.Or(x.Search.Cases, maxHistories))
	if x.options.Time > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, x.options.Time)
		defer cancel()
	}
	err := parallel.Ordered(ctx, total, x.options.Jobs, func(ctx context.Context, i int) (t trial, err error) {
		t.seed = x.Search.FirstSeed + uint64(x.Shard.Item(i))
		t.history = x.history(t.seed)
		if t.verdict, err = t.history.Run(ctx, x.registry); err == nil || errors.As(err, &explore.InvalidError{}) {
			return t, nil
		}
		return t, fmt.Errorf("history %d: %w\n\nIt is seed 1 of this scenario:\n\n%s", t.seed, err, t.history.Scenario().TOML())
	}, func(i int, t trial) error {
		x.count(&t)
		switch progress := x.options.Progress; {
		case progress == nil:
		case x.Search.Cases == 0:
			progress(int(time.Since(started)/time.Second), int(x.options.Time/time.Second))
		default:
			progress(i+1, total)
		}
		return nil
	})
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return nil
	}
	return err
}

func (x *searcher) count(t *trial) {
	if t.verdict == nil {
		x.Invalid++
		return
	}
	x.Runs++
	if t.history.Takeover > 0 {
		x.Takeovers++
	}
	if t.verdict.Inherited {
		x.Inherited++
	}
	var changes, faults []result.Coverage
	for _, kind := range t.history.Kinds {
		changes = cover(changes, result.Coverage{Kind: string(kind), Times: 1})
	}
	for i, f := range t.verdict.Faults {
		faults = cover(faults, result.Coverage{Kind: string(f.Kind), Times: t.verdict.Outcome.Strikes[i]})
	}
	for _, c := range changes {
		x.Changes = cover(x.Changes, result.Coverage{Kind: c.Kind, Runs: 1, Times: c.Times})
	}
	for _, c := range faults {
		x.Faults = cover(x.Faults, result.Coverage{Kind: c.Kind, Runs: min(1, c.Times), Times: c.Times})
	}
	for _, v := range t.verdict.Violations {
		if discover(x.Exploration, result.Discovery{Metric: v.Metric, Pools: string(v.Pool), Runs: 1, Seed: t.seed, Found: t.history.Size()}) {
			x.simplest[v.Kind] = candidate{t.history.Case, v}
		}
	}
}

// describe writes a shrunk case as a scenario that states what it shows.
func (x *searcher) describe(d *result.Discovery, c candidate) {
	name := strings.ReplaceAll(d.Metric.String(), "_", "-")
	if c.Pool != explore.Replace {
		name += "-" + string(c.Pool)
	}
	scenario := c.Scenario()
	d.File, d.Changes, d.Faults, d.Finding = name+".toml", len(scenario.Changes), len(scenario.Faults), run.FindingOf(1, &c.Finding)
	scenario.Format, scenario.Name, scenario.Description = document.Format, name, c.Finding.Message
	scenario.Seeds, scenario.Explore = 1, document.Explore{}
	scenario.Comment = fmt.Sprintf("Found by \"sim explore\" in history %d of %s, and shrunk.\n%s at %s, %s:\n%s\n\nTo see why: sim explain %s",
		d.Seed, x.Search.Scenario, d.Metric, text.FormatDuration(c.Finding.At.Round(time.Second)), c.Finding.Object, c.Finding.Message, d.File)
	scenario.Variants = slices.Clone(scenario.Variants)
	scenario.Variants[0].Expect = document.Expect{document.AtLeast(d.Metric, 1)}
	d.Source = string(scenario.TOML())
}
