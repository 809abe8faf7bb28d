package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

func momentsOf(values ...int64) *Moments {
	m := &Moments{}
	for _, x := range values {
		m.Add(x)
	}
	return m
}

// Gosset's sleep data, in tenths of an hour; R's paired t.test gives 0.7001142 to 2.4598858.
func TestIntervalMatchesAPublishedOne(t *testing.T) {
	m := momentsOf(12, 24, 13, 13, 0, 10, 18, 8, 46, 14)
	low, high, ok := m.Interval(10)
	require.True(t, ok)
	assert.InDelta(t, 1.58, m.Mean(10), 0)
	assert.InDelta(t, 0.7001142, low, 1e-4)
	assert.InDelta(t, 2.4598858, high, 1e-4)
}

func TestIntervalNeedsTwoValues(t *testing.T) {
	_, _, ok := momentsOf(3).Interval(1)
	assert.False(t, ok)
	low, high, _ := momentsOf(3, 3).Interval(1)
	assert.Equal(t, []float64{3, 3}, []float64{low, high})
}

func TestSumsNeitherOverflowNorCancel(t *testing.T) {
	assert.InDelta(t, math.MaxInt64, momentsOf(math.MaxInt64, math.MaxInt64, math.MaxInt64).Mean(1), 0)
	assert.InDelta(t, -2, momentsOf(-7, 3).Mean(1), 0)
	low, high, _ := momentsOf(1e10+1, 1e10+2, 1e10+3).Interval(1)
	assert.InDelta(t, 2*2.484, high-low, 0.1)
}

func TestIntervalCoverage(t *testing.T) {
	const trials = 4000
	random := rand.New(rand.NewPCG(1, 2))
	for name, c := range map[string]struct {
		n     int
		mean  float64
		draw  func() float64
		least float64
	}{
		"normal, few seeds": {3, 5000, func() float64 { return 5000 + 1000*random.NormFloat64() }, 0.94},
		"uniform":           {20, 500, func() float64 { return float64(random.IntN(1001)) }, 0.94},
		"counts":            {50, 2, distuv.Poisson{Lambda: 2, Src: random}.Rand, 0.935},
		"skewed times":      {200, 1e5 * math.Exp(0.125), func() float64 { return 1e5 * math.Exp(random.NormFloat64()/2) }, 0.935},
		"paired difference": {20, -100, func() float64 { return -100 + 500*(random.ExpFloat64()-random.ExpFloat64()) }, 0.94},
	} {
		covered := 0.0
		for range trials {
			var m Moments
			for range c.n {
				m.Add(int64(math.Round(c.draw())))
			}
			if low, high, _ := m.Interval(1); low <= c.mean && c.mean <= high {
				covered++
			}
		}
		assert.GreaterOrEqual(t, covered/trials, c.least, name)
		assert.LessOrEqual(t, covered/trials, 0.965, name)
	}
}

// The coverage is summed over the binomial distribution, not sampled.
func TestProportionCoverage(t *testing.T) {
	for _, n := range []int{1, 20, 200} {
		for _, p := range []float64{0.001, 0.02, 0.1, 0.5, 0.93} {
			covered := 0.0
			for k := 0; k <= n; k++ {
				if low, high := Proportion(k, n); low <= p && p <= high {
					covered += distuv.Binomial{N: float64(n), P: p}.Prob(float64(k))
				}
			}
			assert.GreaterOrEqual(t, covered, 0.95, "n=%d p=%v", n, p)
			if n == 200 && p == 0.5 {
				assert.Less(t, covered, 0.97)
			}
		}
	}
}

func TestNoneOfManyIsAnUpperBound(t *testing.T) {
	for _, n := range []int{1, 1000, 1_000_000} {
		low, high := Proportion(0, n)
		assert.Zero(t, low)
		assert.InEpsilon(t, 1-math.Pow(0.025, 1/float64(n)), high, 1e-5)
	}
}

func TestQuantilesAgainstSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for n, tolerance := range map[int]float64{1: 0, 2: 0, 20: 0, exactValues: 0, 200_000: 0.001} {
		var h Histogram
		values := make([]float64, n)
		for i := range values {
			if i%10 != 1 {
				values[i] = math.Ceil(1e6 * math.Exp(3*random.NormFloat64()))
			}
		}
		for _, x := range values {
			h.Add(int64(x))
		}
		slices.Sort(values)
		p50, p95 := h.Quantiles()
		for p, got := range map[float64]float64{0.5: p50, 0.95: p95} {
			want := stat.Quantile(p, stat.Empirical, values, nil)
			assert.InDelta(t, want, got, want*tolerance, "n=%d p=%v", n, p)
		}
		assert.Less(t, len(h.counts), 16_000)
	}
}
