package sim

import (
	"math"
	"time"
)

// A Distribution is a random duration. The zero value is always zero.
//
// Draws are equal on every platform. That rules out math.Exp and math.Log,
// and each product here is converted before it is added, which forbids the
// compiler to fuse the two operations.
type Distribution struct {
	low, high time.Duration // for a log-normal, its median and 99th percentile
	sigma     float64       // zero unless log-normal
}

// z99 is the standard normal distribution's 99th percentile.
const z99 = 2.3263478740408408

// Fixed is always d.
func Fixed(d time.Duration) Distribution { return Distribution{low: d, high: d} }

// Uniform is equally likely to be anything from low to high.
func Uniform(low, high time.Duration) Distribution {
	return Distribution{low: low, high: max(low, high)}
}

// LogNormal is the log-normal distribution with this median and 99th percentile.
func LogNormal(median, p99 time.Duration) Distribution {
	if median <= 0 || p99 <= median {
		return Fixed(median)
	}
	return Distribution{median, p99, logarithm(float64(p99)/float64(median)) / z99}
}

// Low returns the smallest value, or a log-normal's median.
func (d Distribution) Low() time.Duration { return d.low }

// High returns the largest value, or a log-normal's 99th percentile.
func (d Distribution) High() time.Duration { return d.high }

// Draw takes one value from r.
func (d Distribution) Draw(r *Stream) time.Duration {
	switch {
	case d.low == d.high:
		return d.low
	case d.sigma == 0:
		return d.low + time.Duration(r.below(uint64(d.high-d.low)+1))
	}
	const longest = float64(Never / 4) // leaves room to add it to the clock
	return time.Duration(min(float64(d.low)*exponential(float64(d.sigma*normal(r))), longest))
}

// normal draws a standard normal by Marsaglia's polar method.
func normal(r *Stream) float64 {
	for {
		u, v := float64(2*r.unit())-1, float64(2*r.unit())-1
		if s := float64(u*u) + float64(v*v); s > 0 && s < 1 {
			return u * math.Sqrt(-2*logarithm(s)/s)
		}
	}
}

// logarithm sums the series of 2·atanh((m-1)/(m+1)) for x's mantissa m.
func logarithm(x float64) float64 {
	mantissa, exponent := math.Frexp(x)
	y := (mantissa - 1) / (mantissa + 1)
	sum := 0.0
	for n := 23.0; n > 0; n -= 2 {
		sum = float64(sum*float64(y*y)) + 1/n
	}
	return float64(2*y*sum) + float64(float64(exponent)*math.Ln2)
}

// exponential sums Taylor's series for what is left of x after whole doublings.
func exponential(x float64) float64 {
	doublings := math.Floor(x / math.Ln2)
	rest := x - float64(doublings*math.Ln2)
	sum := 1.0
	for n := 14.0; n > 0; n-- {
		sum = 1 + float64(sum*rest)/n
	}
	return math.Ldexp(sum, int(doublings))
}
