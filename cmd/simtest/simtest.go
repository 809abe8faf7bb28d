// Package simtest runs scenarios and searches inside "go test":
//
//	func TestMyPolicy(t *testing.T) {
//		load := scenarios.LoadOptions{Registry: registry, Policies: []string{"planner=mine"}}
//		simtest.Run(t, "testdata/fleet.toml", load, scenarios.RunOptions{})
//		simtest.Explore(t, "testdata/fleet.toml", load, scenarios.ExploreOptions{Runs: 200})
//	}
//
// A scenario is named as for [scenarios.Load]: a file, a folder or a built-in one.
// One that cannot be loaded or run stops the test. What it finds fails the test, and lets it go on.
package simtest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/reports"
	"github.com/rollsim/rollsim/scenarios"
)

var page = reports.Options{Width: 110}

// Run runs a scenario as "sim run" does. The test fails if a variant misses an expectation or, if it states
// none, has a violation. The failure shows the report, and explains a seed of each such variant.
func Run(t testing.TB, scenario string, load scenarios.LoadOptions, options scenarios.RunOptions) *scenarios.Result {
	t.Helper()
	loaded := mustLoad(t, scenario, load)
	result, err := scenarios.Run(t.Context(), loaded, options)
	check(t, err)
	if result.Partial {
		t.Fatalf("%s: interrupted before every seed had run", scenario)
	}

	var failures strings.Builder
	for i, s := range result.Scenarios {
		logWarnings(t, s.Warnings)
		for _, v := range s.Variants {
			if why, seed := failure(&v); why != "" {
				explanation := explain(t, loaded[i], v.Name, seed)
				fmt.Fprintf(&failures, "\n%s, variant %s %s.\n\n%s", s.Name, v.Name, why, explanation)
			}
		}
	}
	if failures.Len() > 0 {
		var report strings.Builder
		check(t, reports.Write(&report, reports.Text, result, page))
		t.Errorf("\n%s%s", &report, &failures)
	}
	return result
}

// failure says why a variant fails the test, and in which seed that shows. It says nothing if it passes.
func failure(v *scenarios.VariantResult) (why string, seed uint64) {
	for _, e := range v.Expectations {
		if !e.Passed {
			return "misses an expectation", e.Miss.Seed
		}
	}
	if len(v.Expectations) > 0 || v.Metrics[record.Violations].Max == 0 {
		return "", 0
	}
	first := slices.IndexFunc(v.Findings, func(f scenarios.Finding) bool { return f.Metric.IsViolation() })
	return "has a violation, and no expectation that allows it", v.Findings[first].Seed
}

// Explore searches each variant of a scenario as "sim explore" does, and returns the searches in that order.
// Each kind of violation that it finds fails the test, with the shrunk scenario and its explanation.
// With options.Against, only what that variant does not have too fails it.
func Explore(
	t testing.TB, scenario string, load scenarios.LoadOptions, options scenarios.ExploreOptions,
) []*scenarios.Exploration {
	t.Helper()
	var searches []*scenarios.Exploration
	for _, s := range mustLoad(t, scenario, load) {
		for i := range s.Variants {
			search, err := scenarios.Explore(t.Context(), s, &s.Variants[i], options)
			check(t, err)
			switch {
			case search.Partial:
				t.Fatalf("%s: interrupted before every history had run", scenario)
			case search.Runs == 0:
				t.Fatalf("%s, variant %s: the search ran no history, so it shows nothing", s.Name, s.Variants[i].Name)
			}
			for _, d := range search.Discoveries {
				// The other options are already written into the shrunk scenario.
				shrunk, err := scenarios.Parse(d.File, []byte(d.Source), scenarios.LoadOptions{Registry: load.Registry})
				check(t, err)
				explanation := explain(t, shrunk, shrunk.Variants[0].Name, d.Finding.Seed)
				t.Errorf("%s, variant %s: %d of %d histories have the violation that %s shows:\n\n%s\n%s",
					s.Name, s.Variants[i].Name, d.Runs, search.Runs, d.File, d.Source, explanation)
			}
			searches = append(searches, search)
		}
	}
	return searches
}

func mustLoad(t testing.TB, scenario string, options scenarios.LoadOptions) []*scenarios.Scenario {
	t.Helper()
	loaded, err := scenarios.Load(scenario, options)
	check(t, err)
	for _, s := range loaded {
		logWarnings(t, s.Warnings)
	}
	return loaded
}

// explain returns what "sim explain" prints for one run.
func explain(t testing.TB, s *scenarios.Scenario, variant string, seed uint64) string {
	t.Helper()
	explanation, err := scenarios.Explain(t.Context(), s, scenarios.ExplainOptions{Variant: variant, Seed: seed})
	check(t, err)
	var out strings.Builder
	check(t, reports.WriteExplanation(&out, explanation, page))
	return out.String()
}

func logWarnings(t testing.TB, warnings []string) {
	t.Helper()
	for _, warning := range warnings {
		t.Log("warning:", warning)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
