// Package spec describes one world as plain data: a fleet, and the changes and
// faults that happen to it. It is what a scenario file compiles to.
//
// Later releases may add fields, so name the fields in composite literals.
package spec

import (
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// A World is a settled, healthy fleet and its future. Nothing in it is
// defaulted, except where a field says so.
type World struct {
	// Duration is when faults stop. Zero means an hour after the last change or fault.
	Duration time.Duration
	// Settle is how long after Duration, and after the last progress, the run ends.
	Settle time.Duration
	// Patience is how long, free of faults, a controller may take to react.
	Patience time.Duration
	Assume   []Assumption

	// Inputs defines every input: those of [BuiltinInputs], and any more.
	Inputs []Input
	// Operator holds the starting values of operator inputs.
	Operator kube.Map
	// Timing gives API latency and cache lag, and the durations of what belongs to no pool.
	Timing Timing

	Clusters []Cluster
	Windows  []WindowsCluster
	Changes  []Change
	Faults   []Fault
}

// An Assumption is a claim that upstream's source does not bear out.
type Assumption string

// The assumptions.
const (
	// GuestCopyDrivesRollout makes the rollout hash follow the guest's KubeletConfig copy.
	GuestCopyDrivesRollout Assumption = "guest-copy-drives-rollout"
	// CachedReadsFail lets api-error faults strike cached lists.
	CachedReadsFail Assumption = "cached-reads-fail"
)

// FirstVersion is the version of the HyperShift operator and of WMCO at the start.
const FirstVersion = "v1"

// Timing holds how long things take.
type Timing struct {
	Provision  sim.Distribution // from request to a running instance
	Boot       sim.Distribution // from there to a Ready node; the payload is fetched halfway
	Drain      sim.Distribution
	Terminate  sim.Distribution
	Update     sim.Distribution // applying a config in place
	Reboot     sim.Distribution
	Configure  sim.Distribution // WMCO setting up a Windows instance
	Render     sim.Distribution // an ignition payload
	APILatency sim.Distribution
	CacheLag   sim.Distribution
}

// DefaultTiming returns guesses at a public cloud's durations.
func DefaultTiming() Timing {
	return Timing{
		Provision:  sim.Uniform(time.Minute, 2*time.Minute),
		Boot:       sim.LogNormal(5*time.Minute, 10*time.Minute),
		Drain:      sim.Uniform(time.Minute, 3*time.Minute),
		Terminate:  sim.Uniform(30*time.Second, 90*time.Second),
		Update:     sim.Uniform(time.Minute, 2*time.Minute),
		Reboot:     sim.Uniform(2*time.Minute, 4*time.Minute),
		Configure:  sim.Uniform(6*time.Minute, 10*time.Minute),
		Render:     sim.Uniform(20*time.Second, 90*time.Second),
		APILatency: sim.Uniform(5*time.Millisecond, 30*time.Millisecond),
		CacheLag:   sim.Uniform(5*time.Millisecond, 50*time.Millisecond),
	}
}

// A Cluster is a HostedCluster with its NodePools.
type Cluster struct {
	Name     string
	Platform api.Platform
	Release  api.Release
	Inputs   kube.Map
	Pools    []Pool
}

// A Pool is a NodePool.
type Pool struct {
	Name     string
	Replicas int32 // when autoscaled, the size at the start
	// Autoscale is zero unless the pool is autoscaled.
	Autoscale      api.Autoscale
	Upgrade        api.Strategy
	MaxSurge       api.Amount
	MaxUnavailable api.Amount    // in place, zero means one
	DrainTimeout   time.Duration // zero means none
	AutoRepair     bool
	StartupTimeout time.Duration // zero turns that check off
	Paused         bool
	Release        api.Release // zero means its cluster's
	Inputs         kube.Map    // without "release"
	// Timing is nil for the world's. Its APILatency and CacheLag are not used.
	Timing *Timing
}

// DefaultPool returns a pool of no replicas with upstream's defaults.
func DefaultPool(name string) Pool {
	return Pool{Name: name, Upgrade: api.Replace, MaxSurge: api.Amount{N: 1}, StartupTimeout: 20 * time.Minute}
}

// A WindowsCluster is a standalone cluster whose Windows nodes WMCO runs.
type WindowsCluster struct {
	Name   string
	Sets   []WindowsSet
	BYOH   int32 // instances without a Machine; they form the set [BYOHSet]
	Inputs kube.Map
	Timing *Timing // nil for the world's
}

// BYOHSet is the name under which BYOH instances are selected and reported.
const BYOHSet = "byoh"

// A WindowsSet is a Machine API MachineSet.
type WindowsSet struct {
	Name     string
	Replicas int32
}
