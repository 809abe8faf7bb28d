package explore

import (
	"math/bits"
	"time"

	"github.com/rollsim/rollsim/sim"
)

// A chooser makes the choices of one history, in integers alone.
type chooser struct{ sim.Stream }

func (d *chooser) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d *chooser) between(low, high int) int { return low + d.IntN(high-low+1) }

// logUniform returns a duration whose order of magnitude is uniform, since races live
// at every scale. It is a whole number of milliseconds.
func (d *chooser) logUniform(low, high time.Duration) time.Duration {
	if high <= low {
		return high
	}
	order := d.between(bits.Len64(uint64(low.Milliseconds())), bits.Len64(uint64(high.Milliseconds())))
	top := 1 << order
	return max(low, min(high, time.Duration(d.between(top/2, top))*time.Millisecond))
}

func pick[T any](d *chooser, from []T) T { return from[d.IntN(len(from))] }

// maybe returns one of the choices, or half the time the zero value, which matches everything.
func maybe[T any](d *chooser, from []T) (choice T) {
	if len(from) > 0 && d.oneIn(2) {
		choice = pick(d, from)
	}
	return choice
}

// some returns about half of the choices, and at least one. Leaving kinds out of a
// history altogether lets the others meet more often.
func some[T any](d *chooser, from []T) []T {
	var chosen []T
	for _, choice := range from {
		if d.oneIn(2) {
			chosen = append(chosen, choice)
		}
	}
	if len(chosen) == 0 && len(from) > 0 {
		chosen = append(chosen, pick(d, from))
	}
	return chosen
}
