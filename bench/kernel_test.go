package bench

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/sim"
)

var errEnough = errors.New("enough events")

// runKernel times b.N events, each of which calls count.
func runKernel(b *testing.B, start func(k *sim.Kernel, count func(), d *delays)) {
	k, d, left := &sim.Kernel{}, delays(1), b.N+timers
	defer k.Close()
	for range timers {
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
	reportF(b, 1, "F/op")
}

// The target is 1.3 F and no allocation.
func BenchmarkTimer(b *testing.B) {
	runKernel(b, func(k *sim.Kernel, count func(), d *delays) {
		var again func()
		again = func() {
			count()
			k.After(d.next(), again)
		}
		again()
	})
}

// The target is 2.8 F and no allocation.
func BenchmarkSleep(b *testing.B) {
	runKernel(b, func(k *sim.Kernel, count func(), d *delays) {
		k.Go(func() {
			for {
				count()
				k.Sleep(d.next())
			}
		})
	})
}
