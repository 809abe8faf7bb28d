package run

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/internal/jsonfile"
	"github.com/rollsim/rollsim/scenarios/internal/plan"
	"github.com/rollsim/rollsim/scenarios/internal/private"
	"github.com/rollsim/rollsim/scenarios/internal/shard"
	"github.com/rollsim/rollsim/scenarios/result"
)

// A Part is one shard's result, and what errors are to call it.
type Part struct {
	File   string
	Result *result.Result
}

// Merge joins the shards of a run or a plan.
func Merge(parts []Part) (*result.Result, error) {
	var split []ShardFile
	for _, p := range parts {
		split = append(split, ShardFile{File: p.File, Shard: p.Result.Shard})
	}
	if err := CheckParts(split); err != nil {
		return nil, err
	}
	shards := make([]*result.Result, len(parts))
	for _, p := range parts {
		if err := checkWhole(p.Result); err != nil {
			return nil, fmt.Errorf("%s: shard %s %w", p.File, p.Result.Shard, err)
		}
		if difference := mismatch(p.Result, parts[0].Result); difference != "" {
			return nil, fmt.Errorf("%s: shard %s does not match %s: %s", p.File, p.Result.Shard, parts[0].File, difference)
		}
		shards[p.Result.Shard.Index] = p.Result
	}

	merged := &result.Result{Format: jsonfile.Format, Version: shards[0].Version, Scenarios: []result.ScenarioResult{}}
	for s := range shards[0].Scenarios {
		mergeScenario(shards, s).appendTo(merged)
	}
	if shards[0].Plan != nil {
		merged.Plan = plan.Merged(shards[0], merged)
	}
	return merged, nil
}

// mergeScenario tallies the shards' runs in the order in which one machine would have.
func mergeScenario(shards []*result.Result, s int) *tally {
	described := shards[0].Scenarios[s]
	described.File = stored(shards[0])[s].File
	t := newTally(described, true, false)
	row := make([]*record.Outcome, len(described.Variants))
	for i := 0; ; i++ {
		shard, place := shards[i%len(shards)], i/len(shards)
		var last *result.RunResult
		for v := range row {
			row[v] = nil
			if runs := shard.Scenarios[s].Variants[v].Runs; place < len(runs) {
				last = &runs[place]
				row[v] = outcomeOf(last, &stored(shard)[s].Runs[v][place])
			}
		}
		if last == nil {
			return t
		}
		t.add(last.Seed, row)
	}
}

func stored(r *result.Result) []shard.Scenario { return private.Get[[]shard.Scenario](r) }

func extrasOf(o *record.Outcome) shard.Run {
	extras := shard.Run{Strikes: o.Strikes, Extra: o.Extra, Pools: make([]shard.Pool, len(o.Pools))}
	for i := range o.Pools {
		extras.Pools[i] = shard.Pool{Values: o.Pools[i].Metrics, Causes: o.Pools[i].Causes}
	}
	return extras
}

func outcomeOf(run *result.RunResult, extras *shard.Run) *record.Outcome {
	o := &record.Outcome{Metrics: run.Metrics, Strikes: extras.Strikes, Extra: extras.Extra}
	o.Digest, _ = strconv.ParseUint(run.Digest, 16, 64) // checkRuns has parsed it
	for i := range extras.Pools {
		o.Pools = append(o.Pools, record.Pool{Metrics: extras.Pools[i].Values, Causes: extras.Pools[i].Causes})
	}
	for _, f := range run.Findings {
		at := time.Duration(math.Round(f.AtSeconds*1000)) * time.Millisecond
		o.Findings = append(o.Findings, record.Finding{Metric: f.Metric, At: at, Pool: f.Pool, Object: f.Object, Message: f.Message})
	}
	return o
}

// checkWhole fails unless a shard holds exactly its seeds. The error continues "shard I/N".
func checkWhole(r *result.Result) error {
	if r.Partial {
		return errors.New("is partial: it was interrupted, so run it again")
	}
	damaged := errors.New(`is damaged: its "merge" section is missing or does not fit its scenarios`)
	if len(stored(r)) != len(r.Scenarios) {
		return damaged
	}
	if r.Plan != nil && !plan.Mergeable(r) {
		return damaged
	}
	for i := range r.Scenarios {
		s := &r.Scenarios[i]
		if len(stored(r)[i].Runs) != len(s.Variants) {
			return damaged
		}
		for v := range s.Variants {
			if err := checkRuns(&s.Variants[v], stored(r)[i].Runs[v], r.Shard); err != nil {
				return fmt.Errorf("is truncated or damaged: scenario %q, variant %q: %w", s.Name, s.Variants[v].Name, err)
			}
		}
	}
	return nil
}

func checkRuns(v *result.VariantResult, extras []shard.Run, part result.Shard) error {
	if got, want := min(len(v.Runs), len(extras)), part.Len(v.PlannedSeeds); got != want || len(v.Runs) != len(extras) {
		return fmt.Errorf("it has %d whole runs, and should have %d and no others", got, want)
	}
	for i := range v.Runs {
		run, want := &v.Runs[i], v.FirstSeed+uint64(part.Item(i))
		if run.Seed != want {
			return fmt.Errorf("it has seed %d in place of seed %d", run.Seed, want)
		}
		_, err := strconv.ParseUint(run.Digest, 16, 64)
		if err != nil || len(extras[i].Pools) != len(v.Pools) || len(extras[i].Strikes) != len(v.Faults) {
			return fmt.Errorf("seed %d is incomplete", run.Seed)
		}
	}
	return nil
}

// mismatch says how two shards differ in what they set out to run, if they do.
func mismatch(a, b *result.Result) string {
	if a.Version != b.Version {
		return fmt.Sprintf("it comes from version %q, not %q", a.Version, b.Version)
	}
	if (a.Plan == nil) != (b.Plan == nil) {
		return `only one comes from "sim plan"`
	}
	scenarioName := func(s *result.ScenarioResult) string { return s.Name }
	if x, y := namesOf(a.Scenarios, scenarioName), namesOf(b.Scenarios, scenarioName); !slices.Equal(x, y) {
		return fmt.Sprintf("it has the scenarios %q, not %q", x, y)
	}
	for i := range a.Scenarios {
		if difference := scenarioMismatch(&a.Scenarios[i], &b.Scenarios[i]); difference != "" {
			return fmt.Sprintf("scenario %q %s", a.Scenarios[i].Name, difference)
		}
	}
	return ""
}

func scenarioMismatch(a, b *result.ScenarioResult) string {
	variantName := func(v *result.VariantResult) string { return v.Name }
	switch x, y := namesOf(a.Variants, variantName), namesOf(b.Variants, variantName); {
	case a.Source != b.Source:
		return "has a different text"
	case !slices.Equal(a.Flags, b.Flags):
		return fmt.Sprintf("ran with the flags %q, not %q", a.Flags, b.Flags)
	case !slices.Equal(x, y):
		return fmt.Sprintf("has the variants %q, not %q", x, y)
	}
	for i := range a.Variants {
		x, y := blank(&a.Variants[i]), blank(&b.Variants[i])
		if x.FirstSeed != y.FirstSeed || x.PlannedSeeds != y.PlannedSeeds {
			return fmt.Sprintf("has %s, not %s", seedRange(&x), seedRange(&y))
		}
		if !reflect.DeepEqual(x, y) {
			return fmt.Sprintf("has a different variant %q", x.Name)
		}
	}
	return ""
}

func namesOf[T any](items []T, name func(*T) string) []string {
	names := make([]string, len(items))
	for i := range items {
		names[i] = name(&items[i])
	}
	return names
}

func seedRange(v *result.VariantResult) string {
	if v.PlannedSeeds == 1 {
		return fmt.Sprintf("seed %d", v.FirstSeed)
	}
	return fmt.Sprintf("seeds %d to %d", v.FirstSeed, v.FirstSeed+uint64(v.PlannedSeeds-1))
}
