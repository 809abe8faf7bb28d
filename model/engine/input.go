package engine

import (
	"time"

	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

// An Input is something that the world round the controllers does. Its kind says which
// fields it has. One for an object that has gone, or that is already so, is no error.
type Input struct {
	Kind    InputKind
	Cluster int // an index of the setup's, for every kind but the two of a fault
	Pool    int // likewise, for the kinds that concern a pool or one of its machines
	// Name is an object's. A Machine shares its name with its InfraMachine and its Node.
	Name string

	Resource spec.Resource
	Manifest Manifest
	Node     Node
	Version  string
	Fault    Fault
}

// An InputKind is a kind of [Input].
type InputKind string

// What users, the autoscaler and the topology controller do to a Pool.
const (
	// ApplyPool creates or updates the pool's objects from Manifest. Without AutoRepair, it deletes any health check.
	ApplyPool InputKind = "apply-pool"
	// Delete deletes the object of this Resource and Name: a "machinedeployment", "machineset", "machine" or "node".
	Delete InputKind = "delete"
	// MarkMachine gives the Machine of this Name the delete-machine annotation, and UnmarkMachine takes it away.
	MarkMachine   InputKind = "mark-machine"
	UnmarkMachine InputKind = "unmark-machine"
)

// What happens to the machine of a Pool and Name.
const (
	// Provisioned gives the InfraMachine its provider ID, and marks it provisioned.
	Provisioned InputKind = "provisioned"
	// ProvisionFailed gives the InfraMachine a failure reason, for good.
	ProvisionFailed InputKind = "provision-failed"
	// Terminated answers [InstanceDeleted]: it takes the provider's finalizer off the InfraMachine.
	Terminated InputKind = "terminated"
	// SetNode sets the Ready condition from Node. A Node that is new is registered, with one pod to drain.
	SetNode InputKind = "set-node"
	// Drained answers [DrainBegun]: the Node's pod goes. Until then it stays, and no eviction removes or marks it.
	Drained InputKind = "drained"
)

// What happens to a Cluster.
const (
	// UpgradeControlPlane sets the control plane's spec.version to Version. FinishControlPlane sets its status.version.
	UpgradeControlPlane InputKind = "upgrade-control-plane"
	FinishControlPlane  InputKind = "finish-control-plane"
	// StopManager kills the controllers' process, if it runs. StartManager starts it with empty queues and caches.
	StopManager  InputKind = "stop-manager"
	StartManager InputKind = "start-manager"
)

// A fault's two ends. These have no Cluster.
const (
	// BeginFault puts Fault in force.
	BeginFault InputKind = "begin-fault"
	// EndFault ends the fault with the ID of Fault. Events that it has delayed still arrive late.
	EndFault InputKind = "end-fault"
)

// A Node is what a rollout needs of one.
type Node struct {
	Ready         bool
	Unreachable   bool // the Ready condition is Unknown
	Unschedulable bool // only events give this
}

// A Fault strikes the controllers' calls, watches or process. Its fields mean what those of [spec.Fault] do.
type Fault struct {
	ID int
	// Kind is one of:
	//   - [spec.APIErrors]: the writes and live reads that match fail with Error, after they are stored if Applied.
	//   - [spec.CacheLag]: the watch events that match arrive Lag late, and hold up those behind them.
	//   - [spec.APIOutage]: every call to API fails and its watches are silent. When the fault ends, they relist.
	//   - [spec.Restart]: the manager dies right after a write, and stays down until [StartManager].
	Kind spec.FaultKind
	// It strikes the objects of these pools, and an outage all of these clusters. Both are indexes of the setup's.
	Pools, Clusters []int

	Controller spec.Controller // empty fields match everything
	Verb       kube.Verb       // an apply that creates its object is a create, and any other a patch
	Resource   spec.Resource

	Error   spec.APIError // never empty for APIErrors
	Applied bool
	API     spec.API // never empty for APIOutage; Guest holds the Nodes and pods
	Lag     time.Duration

	// Of the calls or writes that match, the first Skip pass. Each later one is struck with
	// probability Rate (zero means all), at most Count (zero means no limit). Seed is for those draws.
	Rate        float64
	Count, Skip int
	Seed        uint64
}
