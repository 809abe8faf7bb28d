package bench

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/bench/internal/unit"
	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios"
)

// rolling is a fleet with one pool in each cluster, which is the costly way round,
// and one edit that replaces every node. Like any run, it then settles for a day.
func rolling(pools, replicas int) string {
	return fmt.Sprintf(`
cluster = [{ name = "c", count = %d, platform = "aws", pool = [{ name = "workers", replicas = %d }] }]
change = [{ at = "1m", set = { config = "b" } }]`, pools, replicas)
}

func idle(pools int) string {
	return fmt.Sprintf(`
duration = "12h"
cluster = [{ name = "c", count = %d, platform = "aws", pool = [{ name = "workers", replicas = 10 }] }]`, pools)
}

// The small scenarios of each subsystem. Each may cost three times the 3-node pool.
var subsystems = []gatedCase{
	{"completion", rolling(1, 3) + `
fault = [{ kind = "stale-status" }]`},
	{"control-plane", `
cluster = [{ name = "c", release = "4.21.0", pool = [{ name = "workers", replicas = 3, inputs = { kubelet_config = "a" } }] }]
change = [{ at = "1m", control_plane = "4.22.0" }, { at = "30m", release = "4.22.0" }]`},
	{"mirror", `
inputs = { immutable_sources = true }
cluster = [{ name = "c", release = "4.22.0", pool = [{ name = "workers", replicas = 3, inputs = { kubelet_config = "a" } }] }]
change = [{ at = "1m", operator = "v2", set = { immutable_sources = false } }]
fault = [{ kind = "api-error", at = "1m", for = "10m", rate = 0.5 }]`},
	{"in-place", `
cluster = [{ name = "c", pool = [{ name = "workers", replicas = 3, upgrade = "in-place" }] }]
change = [{ at = "1m", set = { config = "b" } }]`},
	{"windows", `
windows = [{ name = "win", machine_sets = [{ name = "a", replicas = 2 }, { name = "b", replicas = 1 }], byoh = 1 }]
change = [{ at = "1m", wmco = "v2", set = { windows_user_data = "b" } }]`},
}

// A cost is what some runs of a scenario took, on average.
type cost struct{ nanoseconds, allocations, events, machines float64 }

func variant(tb testing.TB, source string) *scenarios.Variant {
	s, err := scenarios.Parse("bench", []byte(source), scenarios.LoadOptions{})
	require.NoError(tb, err)
	return &s.Variants[0]
}

func read(name string) float64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64())
}

// measure makes whole runs, set-up included, with a new seed for as long as more says so.
func measure(b *testing.B, v *scenarios.Variant, more func() bool) cost {
	var before, after runtime.MemStats
	var c cost
	runtime.ReadMemStats(&before)
	start, runs := time.Now(), 0.0
	for ; more(); runs++ {
		outcome, err := v.Model.Run(b.Context(), model.Options{Seed: uint64(runs) + 1, Policies: v.Policies})
		if err != nil {
			b.Fatal(err)
		}
		c.events += float64(outcome.Metrics[record.Events])
		c.machines += float64(outcome.Metrics[record.NodesDisrupted])
	}
	elapsed := time.Since(start)
	runtime.ReadMemStats(&after)
	return cost{float64(elapsed) / runs, float64(after.Mallocs-before.Mallocs) / runs, c.events / runs, c.machines / runs}
}

func times(n int) func() bool {
	return func() bool {
		n--
		return n >= 0
	}
}

// peakHeap returns the most memory that the heap and stacks held during one run,
// garbage included, at the collector's default pace.
func peakHeap(b *testing.B, v *scenarios.Variant) float64 {
	held := func() float64 {
		return read("/memory/classes/heap/objects:bytes") + read("/memory/classes/heap/stacks:bytes")
	}
	runtime.GC()
	base, peak, done := held(), make(chan float64), make(chan bool)
	go func() {
		most := base
		for {
			select {
			case <-done:
				peak <- most
				return
			case <-time.After(time.Millisecond):
				most = max(most, held())
			}
		}
	}()
	measure(b, v, times(1))
	close(done)
	return <-peak - base
}

// The target is 3,500 F.
func BenchmarkSmallPool(b *testing.B) {
	c := measure(b, variant(b, rolling(1, 3)), b.Loop)
	unit.Report(b, 1, "F/run")
	b.ReportMetric(c.events, "events/run")
	b.ReportMetric(c.allocations, "allocs/run")
}

// The target is 1,200 F for 36 hours, alone or in a fleet.
func BenchmarkIdlePool(b *testing.B) {
	for _, pools := range []int{1, 500} {
		b.Run(fmt.Sprint("pools=", pools), func(b *testing.B) {
			measure(b, variant(b, idle(pools)), b.Loop)
			unit.Report(b, float64(pools), "F/pool")
		})
	}
}

// The targets are 2,200 F and 300 allocations a machine, and 300 MB for 5,000 pools.
func BenchmarkFleet(b *testing.B) {
	for _, pools := range []int{500, 5000} {
		b.Run(fmt.Sprint("pools=", pools), func(b *testing.B) {
			v := variant(b, rolling(pools, 10))
			c := measure(b, v, b.Loop)
			unit.Report(b, c.machines, "F/machine")
			b.ReportMetric(c.allocations/c.machines, "allocs/machine")
			b.ReportMetric(peakHeap(b, v)/1e6, "peak-MB")
		})
	}
}

// The targets for ten times the fleet are 13 times the time, 11 times the memory and 10.5 times the events.
func BenchmarkTenTimesTheFleet(b *testing.B) {
	small, large := variant(b, rolling(500, 10)), variant(b, rolling(5000, 10))
	one := measure(b, small, times(5))
	ten := measure(b, large, b.Loop)
	again := measure(b, small, times(5)) // on both sides, against drift in the machine's speed
	b.ReportMetric(2*ten.nanoseconds/(one.nanoseconds+again.nanoseconds), "x-time")
	b.ReportMetric(ten.events/one.events, "x-events")
	b.ReportMetric(peakHeap(b, large)/peakHeap(b, small), "x-memory")
}

func BenchmarkSubsystem(b *testing.B) {
	for _, c := range subsystems {
		b.Run(c.name, func(b *testing.B) {
			pool := measure(b, variant(b, rolling(1, 3)), times(500))
			b.ReportMetric(measure(b, variant(b, c.source), b.Loop).nanoseconds/pool.nanoseconds, "x-small-pool")
			unit.Report(b, 1, "F/run")
		})
	}
}
