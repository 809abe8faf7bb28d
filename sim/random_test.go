package sim_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollsim/rollsim/sim"
)

// These values must be the same on every platform. Changing them changes every result.
func TestDrawsArePinned(t *testing.T) {
	r := sim.Seed(1).Key("boot").Index(7).Stream()
	assert.Equal(t, uint64(3938086244818957156), r.Uint64())
	assert.Equal(t, 368, r.IntN(1000))
	assert.Equal(t, time.Duration(372895900091), sim.Uniform(time.Minute, time.Hour).Draw(&r))
	var sum time.Duration
	for range 100_000 { // enough for one fused multiply-add to show
		sum += sim.LogNormal(5*time.Hour, 12*time.Hour).Draw(&r)
	}
	assert.Equal(t, time.Duration(1932971661308676562), sum)
}

func TestDerivedSeedsGiveUnrelatedStreams(t *testing.T) {
	seen := map[uint64]bool{}
	for s := range sim.Seed(50) {
		seeds := []sim.Seed{s, s.Key(""), s.Key("a"), s.Key("ab"), s.Key("a").Key("b"), s.Key("b").Key("a")}
		for n := range uint64(20) {
			seeds = append(seeds, s.Index(n))
		}
		for _, seed := range seeds {
			r := seed.Stream()
			for range 5 {
				seen[r.Uint64()] = true
			}
		}
	}
	assert.Len(t, seen, 50*26*5)
}

// The model takes one draw from each of many streams, so their first draws must be fair too.
func TestFirstDrawsAreFair(t *testing.T) {
	const n = 60_000
	var faces [6]int
	hits := map[float64]int{}
	for i := range uint64(n) {
		r := sim.Seed(1).Index(i).Stream()
		for _, p := range []float64{0, 0.2, 1} {
			if twin := r; twin.Chance(p) {
				hits[p]++
			}
		}
		faces[r.IntN(len(faces))]++
	}
	for _, count := range faces {
		assert.InEpsilon(t, n/6, count, 0.04)
	}
	assert.InEpsilon(t, n/5, hits[0.2], 0.04)
	assert.Zero(t, hits[0])
	assert.Equal(t, n, hits[1])
}

func sample(d sim.Distribution, n int) []time.Duration {
	r, draws := sim.Seed(1).Stream(), make([]time.Duration, n)
	for i := range draws {
		draws[i] = d.Draw(&r)
	}
	slices.Sort(draws)
	return draws
}

func TestQuantiles(t *testing.T) {
	const n = 100_000
	uniform, logNormal := sample(sim.Uniform(time.Minute, 3*time.Minute), n), sample(sim.LogNormal(5*time.Minute, 12*time.Minute), n)
	for _, q := range []float64{0.01, 0.1, 0.5, 0.9, 0.99} {
		assert.InEpsilon(t, 1+2*q, uniform[int(q*n)].Minutes(), 0.01, "uniform at %v", q)
		assert.InEpsilon(t, 5*math.Pow(12.0/5, math.Erfinv(2*q-1)/math.Erfinv(0.98)), logNormal[int(q*n)].Minutes(), 0.015, "log-normal at %v", q)
	}
}

func TestDistributionsKeepToTheirRange(t *testing.T) {
	for name, c := range map[string]struct {
		sim.Distribution
		values []time.Duration
	}{
		"zero":             {sim.Distribution{}, []time.Duration{0}},
		"fixed":            {sim.Fixed(4), []time.Duration{4}},
		"both ends":        {sim.Uniform(4, 6), []time.Duration{4, 5, 6}},
		"reversed":         {sim.Uniform(4, 2), []time.Duration{4}},
		"p99 under median": {sim.LogNormal(4, 2), []time.Duration{4}},
	} {
		assert.Equal(t, c.values, slices.Compact(sample(c.Distribution, 100)), name)
		assert.Equal(t, slices.Max(c.values), c.High(), name)
	}
	wild := sample(sim.LogNormal(time.Second, sim.Never/2), 10_000)
	assert.GreaterOrEqual(t, wild[0], time.Duration(0))
	assert.Less(t, wild[len(wild)-1], sim.Never/2)
}
