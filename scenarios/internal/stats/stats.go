// Package stats sums up streams of integers in bounded memory. Sums are exact,
// and whatever passes through a transcendental function is rounded, so that the
// figures are the same on every processor.
package stats

import (
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// tail is the probability that a 95% interval leaves on each side.
const tail = 0.025

// A Range holds the mean and the extremes of a stream. The zero value is empty.
type Range struct {
	N        int
	Min, Max int64
	// The sum has 128 bits, since node-milliseconds over many seeds outgrow 64.
	high int64
	low  uint64
}

// Add takes one value.
func (r *Range) Add(x int64) {
	if r.N++; r.N == 1 {
		r.Min, r.Max = x, x
	}
	r.Min, r.Max = min(r.Min, x), max(r.Max, x)
	var carry uint64
	r.low, carry = bits.Add64(r.low, uint64(x), 0)
	r.high += int64(carry) + x>>63
}

func (r *Range) sum() *big.Int {
	sum := big.NewInt(r.high)
	return sum.Lsh(sum, 64).Add(sum, new(big.Int).SetUint64(r.low))
}

// Mean returns the float nearest to the mean divided by unit, or zero for an empty stream.
func (r *Range) Mean(unit int64) float64 {
	const exact = 1 << 53
	switch {
	case r.N == 0:
		return 0
	case r.high == 0 && r.low < exact:
		return float64(r.low) / float64(int64(r.N)*unit)
	default:
		mean, _ := new(big.Rat).SetFrac(r.sum(), big.NewInt(int64(r.N)*unit)).Float64()
		return mean
	}
}

// Moments is a Range that also knows its spread. Do not copy it once it has a value.
type Moments struct {
	Range
	squares       big.Int
	value, square big.Int // kept so that Add does not allocate
}

// Add takes one value.
func (m *Moments) Add(x int64) {
	m.Range.Add(x)
	if x != 0 {
		m.value.SetInt64(x)
		m.squares.Add(&m.squares, m.square.Mul(&m.value, &m.value))
	}
}

// Interval returns Student's 95% interval for the mean divided by unit. It needs two values.
func (m *Moments) Interval(unit int64) (low, high float64, ok bool) {
	if m.N < 2 {
		return 0, 0, false
	}
	mean := m.Mean(unit)
	if m.Min == m.Max {
		return mean, mean, true
	}
	n, sum := big.NewInt(int64(m.N)), m.sum()
	spread := new(big.Int).Mul(n, &m.squares)
	spread.Sub(spread, sum.Mul(sum, sum))
	variance, _ := new(big.Rat).SetFrac(spread, big.NewInt(int64(m.N)*int64(m.N-1))).Float64()

	t := round(distuv.StudentsT{Sigma: 1, Nu: float64(m.N - 1)}.Quantile(1-tail), 5)
	half := round(t*stat.StdErr(math.Sqrt(variance), float64(m.N))/float64(unit), 6)
	return round(mean-half, 12), round(mean+half, 12), true
}

// Proportion returns the Clopper-Pearson 95% interval for k successes in n trials.
func Proportion(k, n int) (low, high float64) {
	high = 1
	if k > 0 {
		low = round(distuv.Beta{Alpha: float64(k), Beta: float64(n - k + 1)}.Quantile(tail), 6)
	}
	if k < n {
		high = round(distuv.Beta{Alpha: float64(k + 1), Beta: float64(n - k)}.Quantile(1-tail), 6)
	}
	share := float64(k) / float64(n)
	return min(low, share), max(high, share) // rounding must not leave the estimate out
}

// round keeps some significant digits.
func round(x float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', digits-1, 64), 64)
	return rounded
}
