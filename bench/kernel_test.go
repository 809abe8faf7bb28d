package bench

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/bench/internal/unit"
	"github.com/rollsim/rollsim/sim"
)

var errEnough = errors.New("enough events")

// runKernel times b.N events, each of which calls count.
func runKernel(b *testing.B, start func(k *sim.Kernel, count func(), d *unit.Delays)) {
	k, d, left := &sim.Kernel{}, unit.Delays(1), b.N+unit.Timers
	defer k.Close()
	for range unit.Timers {
		start(k, func() {
			if left--; left == 0 {
				k.Fail(errEnough)
			}
		}, &d)
	}
	b.ReportAllocs()
	b.ResetTimer()
	err := k.Run(sim.Never)
	b.StopTimer()
	require.ErrorIs(b, err, errEnough)
	unit.Report(b, 1, "F/op")
}

// The target is 1.3 F and no allocation.
func BenchmarkTimer(b *testing.B) {
	runKernel(b, func(k *sim.Kernel, count func(), d *unit.Delays) {
		var again func()
		again = func() {
			count()
			k.After(d.Next(), again)
		}
		again()
	})
}

// The target is 2.8 F and no allocation.
func BenchmarkSleep(b *testing.B) {
	runKernel(b, func(k *sim.Kernel, count func(), d *unit.Delays) {
		k.Go(func() {
			for {
				count()
				k.Sleep(d.Next())
			}
		})
	})
}
