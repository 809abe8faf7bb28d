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
	// Start is the date of time 0, for windows. Zero means the default of [World.StartTime].
	Start time.Time `toml:"start"`
	// Duration is when faults stop. Zero means an hour after the last change or fault.
	Duration time.Duration `toml:"duration,derived"`
	// Settle is how long after Duration, and after the last progress, the run ends.
	Settle time.Duration `toml:"settle"`
	// Patience is how long, free of faults, a controller may take to react.
	Patience time.Duration `toml:"patience"`
	Assume   []Assumption  `toml:"assume"`
	// SeedOffset is added to each run's seed, so that a world's first seed can stand for any other.
	SeedOffset int `toml:"seed_offset"`

	// Inputs defines every input: those of [BuiltinInputs], and any more.
	Inputs []Input
	// Operator holds the starting values of operator inputs.
	Operator kube.Map
	// Timing gives API latency and cache lag, and the durations of what belongs to no pool.
	Timing Timing `toml:"timing"`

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

func init() { enum("assumption", GuestCopyDrivesRollout, CachedReadsFail) }

// FirstVersion is the version of the HyperShift operator and of WMCO at the start.
const FirstVersion = "v1"

// Timing holds how long things take.
type Timing struct {
	Provision  sim.Distribution `toml:"provision"` // from request to a running instance
	Boot       sim.Distribution `toml:"boot"`      // then to a Ready node; the payload is fetched halfway
	Drain      sim.Distribution `toml:"drain"`
	Terminate  sim.Distribution `toml:"terminate"`
	Update     sim.Distribution `toml:"update"` // applying a config in place
	Reboot     sim.Distribution `toml:"reboot"`
	Configure  sim.Distribution `toml:"configure"` // WMCO setting up a Windows instance
	Render     sim.Distribution `toml:"render"`    // an ignition payload
	APILatency sim.Distribution `toml:"api_latency"`
	CacheLag   sim.Distribution `toml:"cache_lag"`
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

// A Cluster is a HostedCluster with its NodePools, or a plain Cluster API cluster with its MachineDeployments.
type Cluster struct {
	Name     string       `toml:"name,required,object"`
	Platform api.Platform `toml:"platform,required"`
	Release  api.Release  `toml:"release,required"`
	Labels   Labels       // its pools inherit them
	Inputs   kube.Map
	Pools    []Pool

	Workloads []Workload

	Manager Manager `toml:"manager"` // empty means HyperShift, which takes none of the fields below
	// Topology is true of a cluster made from a ClusterClass, whose version reaches its pools in their order.
	Topology           bool `toml:"topology"`
	UpgradeConcurrency int  `toml:"upgrade_concurrency"` // zero means one
	// Preflight, if empty, is on under a topology or if a change moves the control plane, and otherwise off.
	Preflight Preflight `toml:"preflight"`
}

// A WindowsCluster is a standalone cluster whose Windows nodes WMCO runs.
type WindowsCluster struct {
	Name   string       `toml:"name,required,object"`
	Sets   []WindowsSet `toml:"machine_sets"`
	BYOH   int32        `toml:"byoh"` // instances without a Machine; they form the set [BYOHSet]
	Labels Labels       // its sets inherit them
	Inputs kube.Map
	Timing *Timing `toml:"timing"` // nil for the world's

	Workloads []Workload
}

// BYOHSet is the name under which BYOH instances are selected and reported.
const BYOHSet = "byoh"

// A WindowsSet is a Machine API MachineSet.
type WindowsSet struct {
	Name     string `toml:"name,required,object"`
	Replicas int32  `toml:"replicas,required"`
	Labels   Labels `toml:"labels"`
}
