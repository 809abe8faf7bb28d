// Package engine lets other code stand in for the model's MachineDeployment, MachineSet,
// Machine and MachineHealthCheck controllers in plain Cluster API clusters.
//
// The model still plays everything round them: the user, the infrastructure provider, the
// kubelets, the control plane, the autoscaler and the topology controller. It tells the engine
// what those do as [Input]s, and copies the engine's [Event]s into its own store, where the
// usual checkers judge them. The two take turns, so only one of them runs at any moment.
//
// All that crosses is plain data, which encoding/gob can carry to another process. No time in it
// is absolute, since the model stops an engine's clock while nothing happens. Later releases may
// add fields and kinds: name the fields in composite literals, and fail on an unknown kind.
package engine

import (
	"context"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
)

// Model is the name of the default engine, which is the model's own controllers.
const Model = "model"

// An Engine is one implementation of Cluster API's controllers.
type Engine struct {
	Name    string
	Summary string
	// MaxMachines is the most replicas, over all pools, that a world may ask for. Zero means no limit.
	MaxMachines int
	// Check, if not nil, says why the engine cannot run a world, or returns nil. It is asked only about
	// worlds that this package can express. The error's place lets a scenario's reader name the line.
	Check func(*spec.World) *spec.Error
	// Start begins one run. Any number of goroutines may call it at once, and equal setups
	// and inputs must give equal reports. Once ctx is done, the session's calls fail.
	Start func(ctx context.Context, setup Setup) (Session, error)
}

// A Session is one run of an engine. One goroutine uses it.
type Session interface {
	// Advance stores the inputs at once and in order, free of any fault. It then runs the controllers until
	// limit has passed, or until the first instant at which there is an event to report, if that is sooner.
	// The limit may be zero. Events that the inputs themselves cause may be reported or left out, but
	// for an object that goes: that is always reported.
	//
	// The first call has no inputs and a limit of zero. It reports the settled fleet: for each pool
	// of the setup, a write of its deployment, of its one set, and of each of its machines.
	Advance(inputs []Input, limit time.Duration) (Report, error)
	// Close ends the run, and frees what it holds.
	Close() error
}

// A Setup is a fleet that has long been healthy. The engine makes it so before the run begins, in whatever way is
// cheapest: every pool has all its replicas, and each machine is provisioned and has a Ready Node.
type Setup struct {
	Seed     uint64
	Clusters []Cluster
	// Pools lists every pool of the run. Inputs and events name a pool by its index here.
	Pools []Pool
	// Each call takes a time in APILatency, and each watch event one in CacheLag.
	APILatency, CacheLag Quantiles
}

// Quantiles is a distribution as equally likely values, in rising order. To draw from it, pick one. It is never empty.
type Quantiles []time.Duration

// A Cluster has its own manager process, and its own faults.
type Cluster struct {
	Name    string
	Version string // of its control plane, such as "v1.33.0"
	// Preflight is the MachineSets' checks. It is never empty.
	Preflight spec.Preflight
	// Topology is true if the Cluster has a spec.topology, which one of those checks asks.
	Topology bool
}

// A Pool is a place for a MachineDeployment.
type Pool struct {
	Cluster int    // an index of the setup's
	Name    string // the MachineDeployment's, unique in its cluster
	// Manifest is nil if the pool is created later. A pool that starts paused is paused once it has settled.
	Manifest *Manifest
}

// A Manifest is a MachineDeployment's spec, and its MachineHealthCheck's.
type Manifest struct {
	Replicas int32
	Template Template
	// Restarts counts the user's restarts. When it grows, rollout.after is set to the present time.
	Restarts                 int
	Paused                   bool // by the annotation cluster.x-k8s.io/paused
	OnDelete                 bool
	MaxSurge, MaxUnavailable api.Amount
	DrainTimeout             time.Duration // zero means none

	// AutoRepair is true if the pool has a MachineHealthCheck, which the fields below describe.
	AutoRepair     bool
	StartupTimeout time.Duration // zero turns that check off
	UnreadyTimeout time.Duration // for a Ready condition that is False or Unknown
	MaxUnhealthy   api.Amount
}

// A Template is what machines are built from. Events give it back exactly as it was given.
type Template struct {
	Version string // such as "v1.33.0"
	// These name the two templates, which the engine creates when it first meets them. Bootstrap data is ready at once.
	Bootstrap, Infrastructure string
}
