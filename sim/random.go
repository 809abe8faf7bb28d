package sim

import (
	"math/bits"

	"golang.org/x/exp/rand" //nolint:staticcheck // Deprecated, so frozen: the same numbers in every Go release.
)

// A Seed names a random stream. Deriving one seed for each entity and purpose
// keeps a draw in one place from shifting the draws in another.
type Seed uint64

// Key derives the seed for a name.
func (s Seed) Key(name string) Seed {
	h := uint64(14695981039346656037) // FNV-1a
	for i := range len(name) {
		h = (h ^ uint64(name[i])) * 1099511628211
	}
	return s.Index(h)
}

// Index derives the seed for a number.
func (s Seed) Index(n uint64) Seed { return Seed(scramble(scramble(uint64(s)) + n)) }

// scramble is SplitMix64's output function.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Stream returns the seed's stream, from its start.
func (s Seed) Stream() Stream {
	var r Stream
	r.source.Seed(scramble(uint64(s)))
	return r
}

// A Stream is a sequence of random numbers that is the same on every platform.
type Stream struct{ source rand.PCGSource }

// Uint64 returns 64 uniform bits.
func (r *Stream) Uint64() uint64 { return r.source.Uint64() }

// IntN returns a uniform number from 0 to n-1.
func (r *Stream) IntN(n int) int { return int(r.below(uint64(n))) }

// Chance returns true with probability p.
func (r *Stream) Chance(p float64) bool { return r.unit() < p }

// below is biased by less than n in 2^64, which no run can notice.
func (r *Stream) below(n uint64) uint64 {
	high, _ := bits.Mul64(r.Uint64(), n)
	return high
}

// unit is uniform on [0, 1). Both operations are exact.
func (r *Stream) unit() float64 { return float64(r.Uint64()>>11) / (1 << 53) }
