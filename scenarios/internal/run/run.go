// Package run runs the seeds of scenarios, sums them up, and merges shards.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/jsonfile"
	"github.com/rollsim/rollsim/scenarios/internal/load"
	"github.com/rollsim/rollsim/scenarios/internal/parallel"
	"github.com/rollsim/rollsim/scenarios/result"
)

const maxSeeds = 1_000_000

// Options says which seeds to run, and how. The zero value runs each
// scenario's own seeds on every core.
type Options struct {
	// Seeds, if positive, replaces every variant's number of seeds.
	Seeds int
	// Seed, if not nil, is the first seed in place of 1, and the only one unless Seeds is set.
	Seed  *uint64
	Shard result.Shard
	// Jobs is how many runs go on at once; zero means one per core. It never changes the result.
	Jobs int
	// KeepRuns puts every run in the result, whose size otherwise does not grow
	// with the number of seeds. A shard always keeps them.
	KeepRuns bool
	// Flags becomes each [result.ScenarioResult.Flags].
	Flags []string
	// Progress, if not nil, is called after each run, by one goroutine at a time.
	Progress func(done, total int)
}

func (o *Options) firstSeed() uint64 {
	if o.Seed == nil {
		return 1
	}
	return *o.Seed
}

func (o *Options) seeds(v *result.Variant) int {
	if o.Seed != nil {
		return max(o.Seeds, 1)
	}
	return cmp.Or(o.Seeds, v.Seeds)
}

// check fails unless these scenarios can be run so.
func (o *Options) check(scenarios []*result.Scenario) error {
	switch {
	case o.Seeds < 0 || o.Seeds > maxSeeds:
		return fmt.Errorf("cannot run %d seeds: the limit is %d", o.Seeds, maxSeeds)
	case o.Seeds > 0 && o.firstSeed() > math.MaxUint64-uint64(o.Seeds-1):
		return fmt.Errorf("%d seeds from %d run past the last seed", o.Seeds, o.firstSeed())
	}
	for _, s := range scenarios {
		if err := load.CheckScenario(s); err != nil {
			return err
		}
		for i := range s.Variants {
			if err := o.checkVariant(&s.Variants[i]); err != nil {
				return fmt.Errorf("%s: variant %q: %w", cmp.Or(s.File, s.Name), s.Variants[i].Name, err)
			}
		}
	}
	return CheckShard(o.Shard)
}

// checkVariant refuses what would pass with nothing tested. Only Go code can bring that about.
func (o *Options) checkVariant(v *result.Variant) error {
	if seeds := o.seeds(v); seeds < 1 || seeds > maxSeeds {
		return fmt.Errorf("it has %d seeds, and needs from 1 to %d", seeds, maxSeeds)
	}
	for _, e := range load.OriginOf(v).Expect {
		matches := func(p model.Pool) bool { return document.Matches(e.Pools, p.Name) }
		if e.Pools != "" && !slices.ContainsFunc(v.Model.Pools(), matches) {
			return fmt.Errorf("its expectation of %q matches no pool of its World", e.Pools)
		}
	}
	return nil
}

// Run runs every variant on the same seeds.
func Run(ctx context.Context, scenarios []*result.Scenario, options Options) (*result.Result, error) {
	return runWith(ctx, scenarios, options, Once)
}

// Once runs one seed of a variant, with no trace.
func Once(ctx context.Context, v *result.Variant, seed uint64) (*record.Outcome, error) {
	return v.Model.Run(ctx, load.RunOptions(v, seed))
}

// A simulator is [Once], or a test's stand-in.
type simulator func(context.Context, *result.Variant, uint64) (*record.Outcome, error)

type runner struct {
	Options
	simulate    simulator
	done, total int
}

func runWith(
	ctx context.Context, scenarios []*result.Scenario, options Options, simulate simulator,
) (*result.Result, error) {
	if err := options.check(scenarios); err != nil {
		return nil, err
	}
	r := &runner{Options: options, simulate: simulate}
	for _, s := range scenarios {
		for i := range s.Variants {
			r.total += r.Shard.Len(r.seeds(&s.Variants[i]))
		}
	}

	sharded := r.Shard != result.Shard{}
	all := newResult(Version(), r.Shard)
	for _, s := range scenarios {
		t := newTally(describe(s, &r.Options), r.KeepRuns, sharded)
		if err := r.run(ctx, s, t); err != nil {
			interrupted := ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx)))
			if !interrupted {
				return nil, err
			}
			all.Partial = true
		}
		if !all.Partial || t.seeds > 0 {
			t.appendTo(all)
		}
		if all.Partial {
			break
		}
	}
	return all, nil
}

func newResult(version string, s result.Shard) *result.Result {
	return &result.Result{Format: jsonfile.Format, Version: version, Shard: s, Scenarios: []result.ScenarioResult{}}
}

// run takes the seeds in turn, and in each the variants, so that differences
// between variants can be tallied without keeping any run.
func (r *runner) run(ctx context.Context, s *result.Scenario, t *tally) error {
	// An item is a cell in a table with a row for each seed and a column for each variant.
	width := len(s.Variants)
	seeds := 0
	for i := range s.Variants {
		seeds = max(seeds, r.seeds(&s.Variants[i]))
	}
	seedOf := func(item int) uint64 { return r.firstSeed() + uint64(r.Shard.Item(item/width)) }
	work := func(ctx context.Context, item int) (*record.Outcome, error) {
		v := &s.Variants[item%width]
		if r.Shard.Item(item/width) >= r.seeds(v) {
			return nil, nil // this variant has fewer seeds than another
		}
		outcome, err := r.simulate(ctx, v, seedOf(item))
		if err != nil {
			return nil, fmt.Errorf("%s: variant %q, seed %d: %w", s.File, v.Name, seedOf(item), err)
		}
		return outcome, nil
	}
	row := make([]*record.Outcome, width)
	collect := func(item int, outcome *record.Outcome) error {
		row[item%width] = outcome
		if item%width == width-1 {
			t.add(seedOf(item), row)
			clear(row)
		}
		if outcome != nil && r.Progress != nil {
			r.done++
			r.Progress(r.done, r.total)
		}
		return nil
	}
	return parallel.Ordered(ctx, r.Shard.Len(seeds)*width, r.Jobs, work, collect)
}
