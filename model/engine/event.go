package engine

import (
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

// A Report is what one [Session.Advance] has done.
type Report struct {
	// Elapsed is how far the clock has moved. It is the limit, unless there are events.
	Elapsed time.Duration
	// Events all happened at the end of that time, in this order.
	Events []Event
	// Work is what the controllers have done for each pool since the run began. It may be shorter than the pools.
	Work []kube.Work
}

// An Event is something that the controllers have done or met. Its kind says which fields it has.
type Event struct {
	Kind EventKind
	Pool int // an index of the setup's
	// Name is an object's. A Machine shares its name with its InfraMachine and its Node.
	Name string
	// Controller is "machinedeployment", "machineset", "machine" or "health-check". It is empty
	// if no controller acted, as for an input or the garbage collector.
	Controller spec.Controller
	// Age is how long ago that controller's reconcile began.
	Age time.Duration

	// A write gives the whole object as it now stands, or as it last stood if it has Gone.
	Deleting, Gone bool
	Deployment     Deployment
	Set            Set
	Machine        Machine
	Node           Node

	// These are for what faults do, and Delay for [Retrying] too.
	Fault    int // the ID of a [Fault]
	Resource spec.Resource
	Verb     kube.Verb
	Delay    time.Duration
}

// An EventKind is a kind of [Event].
type EventKind string

// Stored writes. One that changes nothing that an event holds is best left out, since each costs a turn.
const (
	DeploymentWritten EventKind = "deployment-written"
	SetWritten        EventKind = "set-written"
	MachineWritten    EventKind = "machine-written"
	NodeWritten       EventKind = "node-written" // only its cordon, and that it has gone, are read
)

// What the controllers ask of the world, once for each machine.
const (
	// InstanceWanted says that an InfraMachine has its Machine as owner and its bootstrap data.
	// From then on it has the provider's finalizer, as have those of the setup.
	InstanceWanted EventKind = "instance-wanted"
	// InstanceDeleted says that an InfraMachine with that finalizer is being deleted. Its Machine may be gone.
	InstanceDeleted EventKind = "instance-deleted"
	// DrainBegun is the first attempt to evict a Node's pod.
	DrainBegun EventKind = "drain-begun"
)

// What faults do. Each has its Fault, and the Pool of the object. All but an outage's count as strikes.
const (
	// CallFailed is a Controller's call, with its Verb, Resource and Name. Delay is how long it holds the caller.
	CallFailed EventKind = "call-failed"
	// EventDelayed is a write to a Resource, stored now, that will reach the cache after Delay.
	EventDelayed EventKind = "event-delayed"
	// Crashed is the death of the manager of the pool's cluster, after a Controller's write.
	Crashed EventKind = "crashed"
)

// Retrying says that a Controller's reconcile for a Pool has failed, and will be repeated after Delay.
// The checkers allow for that wait if a fault has caused it.
const Retrying EventKind = "retrying"

// A Deployment is what the controllers write of a MachineDeployment.
type Deployment struct {
	Generation int32 // which the status's ObservedGeneration is compared with
	Revision   int32
	Status     api.MachineDeploymentStatus
}

// A Set is a MachineSet.
type Set struct {
	Generation   int32 // which the status's ObservedGeneration is compared with
	Revision     int32
	NoCreate     bool // its disable-machine-create annotation is "true"; upstream also writes "false"
	Replicas     int32
	Template     Template
	DrainTimeout time.Duration
	Status       api.MachineSetStatus
}

// A Machine is built from the template of its set, which has been reported before it.
type Machine struct {
	Set          string
	DrainTimeout time.Duration
	// Status needs neither of its two times, which the model fills in.
	Status api.MachineStatus
}
