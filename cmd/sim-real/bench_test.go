//go:build linux

package main

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/cmd/sim-real/internal/clusterapi"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios"
)

// BenchmarkRollout creates a pool and rolls it, with a new seed each time. Its CPU time is that of
// this process and of its workers, their start included: -benchtime 1x gives the cost of a first run.
func BenchmarkRollout(b *testing.B) {
	for _, v := range loadReal(b, "create-and-roll").Variants {
		b.Run(v.Name, func(b *testing.B) { benchmarkRollout(b, &v) })
	}
}

func benchmarkRollout(b *testing.B, v *scenarios.Variant) {
	clusterapi.StopWorkers()
	before := ownCPU(b)
	var seed uint64
	var reconciles int64
	for b.Loop() {
		seed++
		metrics := runSeed(b, v, seed).Metrics
		require.EqualValues(b, v.Model.Pools()[0].Replicas, metrics[record.NodesDisrupted])
		reconciles += metrics[record.Reconciles]
	}
	cpu := (clusterapi.StopWorkers().CPU + ownCPU(b) - before).Seconds()
	b.ReportMetric(cpu/float64(b.N), "CPU-s/op")
	b.ReportMetric(float64(reconciles)/float64(b.N), "reconciles/op")
	b.ReportMetric(float64(reconciles)/cpu, "reconciles/CPU-s")
}

// BenchmarkWorlds runs many small worlds, each of which leaks goroutines. The peak must not grow with their number.
func BenchmarkWorlds(b *testing.B) {
	v := &loadReal(b, "smallest").Variants[0]
	clusterapi.StopWorkers()
	var seed uint64
	for b.Loop() {
		seed++
		runSeed(b, v, seed)
	}
	b.ReportMetric(float64(clusterapi.StopWorkers().Workers), "workers")
	// Linux counts in KiB, and gives the largest of all the children that this process has had.
	b.ReportMetric(float64(usage(b, syscall.RUSAGE_CHILDREN).Maxrss)/1024, "worker-MiB")
	b.ReportMetric(float64(usage(b, syscall.RUSAGE_SELF).Maxrss)/1024, "parent-MiB")
}

func usage(b *testing.B, who int) (u syscall.Rusage) {
	require.NoError(b, syscall.Getrusage(who, &u))
	return u
}

func ownCPU(b *testing.B) time.Duration {
	u := usage(b, syscall.RUSAGE_SELF)
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}
