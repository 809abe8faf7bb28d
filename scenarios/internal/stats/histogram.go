package stats

import (
	"maps"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/stat"
)

const (
	exactValues = 2048
	keptBits    = 10
)

// A Histogram holds the quantiles of a stream of values that are not negative.
// They are exact up to 2,048 different values besides zero, and within 0.1%
// beyond. The zero value is empty.
type Histogram struct {
	zeros    int // apart, since most values are
	counts   map[int64]int
	min, max int64 // of those in counts
	coarse   bool
}

// Add takes one value.
func (h *Histogram) Add(x int64) {
	if x == 0 {
		h.zeros++
		return
	}
	if h.counts == nil {
		h.counts, h.min, h.max = map[int64]int{}, x, x
	}
	h.min, h.max = min(h.min, x), max(h.max, x)
	if h.coarse {
		x = bucket(x)
	}
	h.counts[x]++
	if !h.coarse && len(h.counts) > exactValues {
		buckets := map[int64]int{}
		for value, count := range h.counts {
			buckets[bucket(value)] += count
		}
		h.counts, h.coarse = buckets, true
	}
}

// bucket returns the middle of the values that share x's leading bits.
func bucket(x int64) int64 {
	dropped := bits.Len64(uint64(x)) - keptBits
	if dropped <= 0 {
		return x
	}
	return x>>dropped<<dropped | 1<<(dropped-1)
}

// Zeros returns how many values were zero.
func (h *Histogram) Zeros() int { return h.zeros }

// Quantiles returns the least values that half, and 95%, of the stream do not exceed.
func (h *Histogram) Quantiles() (p50, p95 float64) {
	if len(h.counts) == 0 {
		return 0, 0
	}
	values, weights := []float64{0}, []float64{float64(h.zeros)}
	for _, value := range slices.Sorted(maps.Keys(h.counts)) {
		values = append(values, float64(min(max(value, h.min), h.max)))
		weights = append(weights, float64(h.counts[value]))
	}
	return stat.Quantile(0.5, stat.Empirical, values, weights), stat.Quantile(0.95, stat.Empirical, values, weights)
}
