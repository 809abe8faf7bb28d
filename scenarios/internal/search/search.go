// Package search runs the histories that package explore makes, and gathers what they show.
package search

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync/atomic"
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
	// Against, if set, names a variant of the same file. Each history runs under it too, and what it also has is
	// left out. It is loaded with the edits of the world that the searched variant was, but keeps the policies
	// and parameters that the file gives it.
	Against string
	Shard   result.Shard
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
	simplest map[explore.Kind]candidate // it has one for each of Discoveries
}

// A candidate is a history, and the violation that it is to be shrunk for.
type candidate struct {
	explore.Case
	explore.Violation
}

// Explore searches, and then shrinks what it found.
func Explore(ctx context.Context, s *result.Scenario, v *result.Variant, options Options) (*result.Exploration, error) {
	if s == nil || v == nil {
		return nil, errors.New("the scenario or the variant is nil")
	}
	if err := checkAsLoaded(v); err != nil {
		return nil, fmt.Errorf("%s, variant %s: %w", s.Name, v.Name, err)
	}
	x, err := newSearcher(ctx, s, v, options)
	if err != nil {
		return nil, err
	}
	if err := x.search(ctx); err != nil {
		return nil, fmt.Errorf("%s, variant %s: %w", s.Name, v.Name, err)
	}
	dropLuck(x.Exploration)
	x.shrink(ctx)
	x.Partial = ctx.Err() != nil
	return x.Exploration, nil
}

// checkAsLoaded fails for a variant that Go code has built or changed. Histories are edits of the
// scenario's text, and discoveries are written as text, so neither could hold such a change.
func checkAsLoaded(v *result.Variant) error {
	origin := load.OriginOf(v)
	if origin.Document == nil {
		return errors.New("cannot search a variant that was built by hand: get one from Load or Parse")
	}
	if !origin.HasPolicies(v) {
		return errors.New("cannot search with replaced Policies: " +
			"add yours to LoadOptions.Registry, and choose them by name")
	}
	// The loaded world may have been edited in place, so it is compiled again.
	compiled, err := origin.Document.Compile(origin.Registry)
	if err != nil {
		return err
	}
	if !reflect.DeepEqual(compiled.World, v.World) || load.CheckVariant(v) != nil {
		return errors.New("cannot search a changed World or Model: edit the scenario, or use LoadOptions.Set")
	}
	return nil
}

func newSearcher(ctx context.Context, s *result.Scenario, v *result.Variant, options Options) (*searcher, error) {
	if options.Runs < 0 || options.Time < 0 {
		return nil, errors.New("the number of runs and the time cannot be negative")
	}
	if err := run.CheckShard(options.Shard); err != nil {
		return nil, err
	}
	origin := load.OriginOf(v)
	base, err := baseOf(v, options.Against)
	if err != nil {
		return nil, err
	}
	search := result.Search{
		Scenario: s.Name, Variant: v.Name, Digest: fmt.Sprintf("%x", sha256.Sum256(base.TOML()))[:16],
		Assumptions: run.Assumptions(v.World), Seek: slices.Compact(slices.Sorted(slices.Values(base.Explore.Seek))),
	}
	search.Policies, search.Parameters = policiesOf(&base.Variants[0])
	if options.Against != "" {
		search.Against = &result.Baseline{Variant: base.Variants[1].Name}
		search.Against.Policies, search.Against.Parameters = policiesOf(&base.Variants[1])
	}
	for _, own := range origin.Registry.Invariants() {
		search.Invariants = append(search.Invariants, own.Name)
	}

	x := &searcher{options: options, registry: origin.Registry, simplest: map[explore.Kind]candidate{}}
	if !options.Systematic {
		x.prepareRandom(&search, base, v.World)
	} else if err := x.prepareSystematic(ctx, &search, explore.Case{Document: *base}); err != nil {
		return nil, err
	}
	if search.Cases > maxHistories {
		return nil, fmt.Errorf("%d runs are more than the limit of %d", search.Cases, maxHistories)
	}
	x.Exploration = newExploration(search)
	x.Shard = options.Shard
	return x, nil
}

// baseOf returns what every history begins as. It has no expectations, since those are
// about the scenario as written, and name pools that shrinking may drop.
func baseOf(v *result.Variant, against string) (*document.Document, error) {
	origin := load.OriginOf(v)
	if against == "" {
		base := *origin.Document
		base.Variants = slices.Clone(base.Variants)
		base.Variants[0].Expect = nil
		return &base, nil
	}
	if names := origin.Written.VariantNames(); !slices.Contains(names, against) {
		return nil, origin.Written.Errorf("", "--against: %w", text.Unknown("variant", against, names))
	}
	pair, err := origin.Written.Pair(origin.Document.Variants[0].Name, against, origin.Flags)
	if err != nil {
		return nil, err
	}
	// Nothing has checked the baseline yet, and a mistake in it would rule out every history.
	baseline, err := pair.Resolve(pair.Variants[1].Name, document.Flags{Registry: origin.Registry})
	if err == nil {
		_, err = baseline.Compile(origin.Registry)
	}
	return pair, err
}

func policiesOf(v *document.Variant) (chosen, parameters []string) {
	if v.Preset != "" {
		chosen = []string{"preset " + string(v.Preset)}
	}
	for _, c := range v.Policies {
		chosen = append(chosen, string(c.Point)+"="+c.Name)
		parameters = append(parameters, c.Settings()...)
	}
	return chosen, parameters
}

// prepareSystematic counts the calls and writes that could fail.
func (x *searcher) prepareSystematic(ctx context.Context, search *result.Search, written explore.Case) error {
	census, err := explore.NewCensus(ctx, x.registry, written)
	if err != nil {
		return err
	}
	search.Cases = census.Len()
	search.Calls, search.Writes = census.Calls, census.Writes
	x.history = func(i uint64) explore.History { return explore.History{Case: census.Case(int(i))} }
	return nil
}

func (x *searcher) prepareRandom(search *result.Search, base *document.Document, world *spec.World) {
	e := explore.EnvelopeOf(base)
	search.Envelope = &result.Envelope{
		Changes: run.Names(e.Changes), Faults: run.Names(e.Faults), MaxChanges: e.MaxChanges, MaxFaults: e.MaxFaults,
		MaxLagSeconds: run.Seconds(e.MaxLag), MaxMachineLagSeconds: run.Seconds(e.MaxMachineLag),
		MaxDownSeconds: run.Seconds(e.MaxDown), HorizonSeconds: run.Seconds(e.Horizon), Takeover: e.Takeover,
		RandomFleets: base.Explore.RandomFleets, SparesMachineCreation: e.SparesMachineCreation(),
	}
	search.FirstSeed = *cmp.Or(x.options.FirstSeed, new(uint64(1)))
	search.Cases = x.options.Runs
	if x.options.Time == 0 {
		search.Cases = cmp.Or(search.Cases, base.Explore.Runs, explore.DefaultRuns)
	}
	stale := string(spec.StaleStatus)
	if slices.Contains(e.Faults, spec.StaleStatus) && !slices.Contains(search.Assumptions, stale) {
		search.Assumptions = append(search.Assumptions, stale)
	}
	if base.Explore.RandomFleets {
		x.history = explore.FleetGenerator{Base: base, Registry: x.registry}.History
	} else {
		x.history = explore.NewGenerator(base, world).History
	}
}

// A trial is one history and its verdict, which is nil if it is no valid scenario.
type trial struct {
	seed    uint64
	history explore.History
	verdict *explore.Verdict
}

// search runs this shard's histories. It is no error if ctx or the time limit ends it early.
func (x *searcher) search(ctx context.Context) error {
	started := time.Now()
	total := x.Shard.Len(cmp.Or(x.Search.Cases, maxHistories))
	if x.options.Time > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, x.options.Time)
		defer cancel()
	}
	err := parallel.Ordered(ctx, total, x.options.Jobs, x.try, func(i int, t trial) error {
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

// try runs this shard's i-th history.
func (x *searcher) try(ctx context.Context, i int) (trial, error) {
	seed := x.Search.FirstSeed + uint64(x.Shard.Item(i))
	history := x.history(seed)
	verdict, err := history.Run(ctx, x.registry)
	if err != nil && !errors.As(err, &explore.InvalidError{}) {
		const format = "history %d: %w\n\nIt is seed 1 of this scenario:\n\n%s"
		return trial{}, fmt.Errorf(format, seed, err, history.Scenario().TOML())
	}
	return trial{seed, history, verdict}, nil
}

// shrink gives each discovery its smallest history. After an interrupt it goes on
// for a moment, since a history that has not been shrunk is hard to read.
func (x *searcher) shrink(ctx context.Context) {
	const grace = 400 * time.Millisecond
	shrinking, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	defer stop()
	// Each is kept as soon as it is ready, since one before it may never be.
	shrunk := make([]atomic.Pointer[candidate], len(x.Discoveries))
	for i := range x.Discoveries {
		shrunk[i].Store(new(x.simplest[kindOf(&x.Discoveries[i])]))
	}
	work := func(ctx context.Context, i int) (struct{}, error) {
		c := *shrunk[i].Load()
		c.Case, c.Violation = explore.Shrink(ctx, x.registry, c.Case, c.Violation)
		shrunk[i].Store(&c)
		return struct{}{}, nil
	}
	// Only the interrupt can make this fail.
	_ = parallel.Ordered(shrinking, len(shrunk), x.options.Jobs, work, func(int, struct{}) error { return nil })
	for i := range shrunk {
		x.describe(&x.Discoveries[i], *shrunk[i].Load())
	}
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
	// A kind may come up several times in one history, which still counts as one run.
	var changes, faults, excused, apart []result.Coverage
	for _, kind := range t.history.Kinds {
		changes = cover(changes, result.Coverage{Kind: string(kind), Times: 1})
	}
	for i, f := range t.verdict.Faults {
		faults = cover(faults, result.Coverage{Kind: string(f.Kind), Times: t.verdict.Outcome.Strikes[i]})
	}
	for _, act := range t.verdict.Outcome.Excused {
		excused = cover(excused, result.Coverage{Kind: string(act.Reason), Times: 1})
	}
	for _, c := range excused {
		excuse(x.Exploration, result.Coverage{Kind: c.Kind, Runs: 1, Times: c.Times})
	}
	for _, reason := range t.verdict.Apart {
		apart = cover(apart, result.Coverage{Kind: string(reason), Times: 1})
	}
	for _, c := range apart {
		x.Apart = cover(x.Apart, result.Coverage{Kind: c.Kind, Runs: 1, Times: c.Times})
	}
	for _, c := range changes {
		x.Changes = cover(x.Changes, result.Coverage{Kind: c.Kind, Runs: 1, Times: c.Times})
	}
	for _, c := range faults {
		x.Faults = cover(x.Faults, result.Coverage{Kind: c.Kind, Runs: min(1, c.Times), Times: c.Times})
	}
	compares := x.Search.Against != nil
	if compares {
		countComparison(x.Exploration, t.verdict)
	}
	for _, v := range t.verdict.Violations {
		if compares && v.Novelty == explore.Shared {
			continue
		}
		d := result.Discovery{
			Metric: v.Metric, Invariant: v.Invariant, Pools: string(v.Pool), Reason: v.Reason,
			Rare: v.Novelty == explore.Rare, Runs: 1, Seed: t.seed, Found: t.history.Size(),
		}
		simplest := discover(x.Exploration, d)
		if simplest {
			x.simplest[v.Kind] = candidate{t.history.Case, v}
		}
	}
}
