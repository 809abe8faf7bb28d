package run

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/rollsim/rollsim/scenarios/internal/plan"
	"github.com/rollsim/rollsim/scenarios/internal/shard"
	"github.com/rollsim/rollsim/scenarios/result"
)

// checkComplete fails unless a shard holds exactly its seeds. The error continues "shard I/N".
func checkComplete(r *result.Result) error {
	if r.Partial {
		return errors.New("is partial: it was interrupted, so run it again")
	}
	damaged := errors.New(`is damaged: its "merge" section is missing or does not fit its scenarios`)
	if len(stored(r)) != len(r.Scenarios) {
		return damaged
	}
	if r.Plan != nil && plan.StoredIn(r) == nil {
		return damaged
	}
	for i := range r.Scenarios {
		s := &r.Scenarios[i]
		if len(stored(r)[i].Runs) != len(s.Variants) {
			return damaged
		}
		for v := range s.Variants {
			if err := checkRuns(&s.Variants[v], stored(r)[i].Runs[v], r.Shard); err != nil {
				return fmt.Errorf("is truncated or damaged: scenario %q, variant %q: %w",
					s.Name, s.Variants[v].Name, err)
			}
		}
	}
	return nil
}

func checkRuns(v *result.VariantResult, extras []shard.Run, part result.Shard) error {
	got, want := min(len(v.Runs), len(extras)), part.Len(v.PlannedSeeds)
	if got != want || len(v.Runs) != len(extras) {
		return fmt.Errorf("it has %d whole runs, and should have %d and no others", got, want)
	}
	for i := range v.Runs {
		run := &v.Runs[i]
		if want := v.FirstSeed + uint64(part.Item(i)); run.Seed != want {
			return fmt.Errorf("it has seed %d in place of seed %d", run.Seed, want)
		}
		_, err := strconv.ParseUint(run.Digest, 16, 64)
		fits := len(extras[i].Pools) == len(v.Pools) && len(extras[i].Strikes) == len(v.Faults)
		short := func(p shard.Pool) bool { return len(p.Values) < len(v.Metrics) }
		if err != nil || !fits || len(v.Metrics) == 0 || slices.ContainsFunc(extras[i].Pools, short) {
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
	if x, y := namesOf(a.Scenarios, scenarioName), namesOf(b.Scenarios, scenarioName); !slices.Equal(x, y) {
		return fmt.Sprintf("it has the scenarios %q, not %q", x, y)
	}
	for i := range a.Scenarios {
		if difference := scenarioMismatch(&a.Scenarios[i], &b.Scenarios[i]); difference != "" {
			return fmt.Sprintf("scenario %q %s", a.Scenarios[i].Name, difference)
		}
	}
	if !reflect.DeepEqual(plan.StoredIn(a), plan.StoredIn(b)) {
		return "its plan is of other dumps"
	}
	return ""
}

func scenarioMismatch(a, b *result.ScenarioResult) string {
	switch x, y := namesOf(a.Variants, variantName), namesOf(b.Variants, variantName); {
	case a.Source != b.Source:
		return "has a different text"
	case !slices.Equal(a.Flags, b.Flags):
		return fmt.Sprintf("ran with the flags %q, not %q", a.Flags, b.Flags)
	case minimized(a) != minimized(b):
		return fmt.Sprintf("ran with %s, and the other with %s", minimized(a), minimized(b))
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

func scenarioName(s *result.ScenarioResult) string { return s.Name }
func variantName(v *result.VariantResult) string   { return v.Name }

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
