package main

import (
	"flag"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/cmd/sim-real/internal/clusterapi"
	"github.com/rollsim/rollsim/scenarios"
)

var repeats = flag.Int("repeats", 4, "how many runs of one seed must agree")

// Half of the runs have one processor and half two. Each half begins in a new worker, and goes on in a used one.
func TestOneSeedGivesOneHistory(t *testing.T) {
	v := &loadReal(t, "faulty").Variants[0]
	t.Cleanup(func() { clusterapi.StopWorkers() })
	first := runSeed(t, v, 1)
	for i, strikes := range first.Strikes {
		assert.Positive(t, strikes, "fault %d never struck", i)
	}
	assert.NotEqual(t, first.Digest, runSeed(t, v, 2).Digest)

	for _, processors := range []int{1, 2} {
		clusterapi.StopWorkers()
		t.Setenv("GOMAXPROCS", strconv.Itoa(processors))
		for run := range *repeats / 2 {
			require.Equal(t, first, runSeed(t, v, 1), "run %d at GOMAXPROCS %d", run, processors)
		}
	}
}

func TestJobsChangeNoResult(t *testing.T) {
	loaded := []*scenarios.Scenario{loadReal(t, "faulty")}
	run := func(jobs int) *scenarios.Result {
		result, err := scenarios.Run(t.Context(), loaded, scenarios.RunOptions{Seeds: 2, Jobs: jobs, KeepRuns: true})
		require.NoError(t, err)
		return result
	}
	assert.Equal(t, run(1), run(2))
}
