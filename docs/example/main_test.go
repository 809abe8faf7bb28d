package main

import (
	"flag"
	"testing"

	"github.com/rollsim/rollsim/cmd/simtest"
	"github.com/rollsim/rollsim/scenarios"
)

// "go test -max-deleting 2" shows what a failure looks like.
var limit = flag.String("max-deleting", "1", "the gentle planner's max_deleting")

func TestScenario(t *testing.T) {
	simtest.Run(t, "drains.toml", scenarios.LoadOptions{Registry: registry}, scenarios.RunOptions{})
}

func TestSearch(t *testing.T) {
	load := scenarios.LoadOptions{
		Registry: registry,
		Variants: []string{"gentle"},
		Set:      []string{"policies.planner.max_deleting=" + *limit},
	}
	simtest.Explore(t, "drains.toml", load, scenarios.ExploreOptions{Runs: 100})
}
