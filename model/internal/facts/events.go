package facts

import (
	"time"

	"github.com/rollsim/rollsim/model/api"
)

// Events are what can be listened to. Each is sent once the facts show it, unless it says otherwise.
type Events struct {
	// PoolChanged follows every change to a pool's machines, size, target or wanted inputs.
	PoolChanged Listeners[*Pool]
	// WantChanged says that the scenario wants other inputs on the pool's nodes. The counts do not show that yet.
	WantChanged Listeners[*Pool]

	// TargetSet says that the pool has a new target.
	TargetSet Listeners[*Pool]
	// RolloutCounted says that the target has disrupted a node, or stood long enough, to be a rollout.
	RolloutCounted Listeners[*Pool]
	// TargetReached says that every node is on the target, for the first time.
	TargetReached Listeners[*Pool]
	// TargetRecorded says that the NodePool claims so, for the first time.
	TargetRecorded Listeners[*Pool]
	// TargetRetired says that the target is about to be superseded, or that the run is ending.
	TargetRetired Listeners[*Pool]

	// MachineChanged follows every change to a machine, from its coming to its going.
	MachineChanged Listeners[*Machine]
	// MachineCreated says that a MachineSet of Cluster API has created it.
	MachineCreated Listeners[*Machine]
	// Disrupting says that a controller is about to replace or update its node for the target.
	Disrupting Listeners[*Machine]
	// TakenDown says that a controller has taken an available node out of service.
	TakenDown Listeners[Takedown]
	// DrainChanged says that the machine's node has begun or ceased to be drained.
	DrainChanged Listeners[*Machine]
	// Labelled says that one more node of the Windows set has WMCO's upgrade label.
	Labelled Listeners[*Pool]

	// SecretsChanged follows every change to a pool's Secrets, or to what names them.
	SecretsChanged Listeners[*Pool]
	// Denied says that a machine could not get its user data or payload, and that no fault is the cause.
	Denied Listeners[Denial]
	// Served says that the machine no longer waits on a controller for either.
	Served Listeners[*Machine]

	// CopiesChanged follows every change to the guest's copies of a pool's KubeletConfig, or to the one wanted.
	CopiesChanged Listeners[*Pool]
	// CopyDeleted says that a controller has deleted one.
	CopyDeleted Listeners[CopyDeletion]

	// Ended is sent for each pool when the run ends.
	Ended Listeners[*Pool]
}

// A Takedown is a controller's taking of an available node out of service.
type Takedown struct {
	*Machine
	// OldestView is the oldest moment whose state the decision can rest on.
	OldestView time.Duration
}

// A CopyDeletion is a controller's deletion of a guest ConfigMap.
type CopyDeletion struct {
	Pool *Pool
	Copy *api.MirroredConfig
}

// Listeners hear of one kind of event, in the order in which they were added.
type Listeners[E any] []func(E)

// Add adds a listener.
func (l *Listeners[E]) Add(listener func(E)) { *l = append(*l, listener) }

func send[E any](f *Fleet, listeners Listeners[E], event E) {
	if !f.begun {
		return
	}
	for _, listener := range listeners {
		listener(event)
	}
}
