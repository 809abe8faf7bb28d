package facts

import (
	"github.com/rollsim/rollsim/model/api"
)

// Events are what can be listened to. Each is sent once the facts show it, unless it says otherwise.
type Events struct {
	// PoolChanged follows every change to a pool's machines, size, target or wanted inputs.
	PoolChanged Listeners[*Pool]
	// WantChanged says that the scenario wants other inputs on the pool's nodes. The counts do not show that yet.
	WantChanged Listeners[*Pool]
	// ObstaclesChanged says that one of the pool's machines may have met an obstacle, or got past one.
	ObstaclesChanged Listeners[*Pool]

	// TargetSet says that the pool has a new target.
	TargetSet Listeners[*Pool]
	// RolloutCounted says that the target has disrupted a node, or stood long enough, to be a rollout.
	RolloutCounted Listeners[*Pool]
	// TargetReached says that every node is on the target, for the first time.
	TargetReached Listeners[*Pool]
	// TargetRecorded says that the NodePool claims so, for the first time.
	TargetRecorded Listeners[*Pool]
	// EarlierTargetRecorded says that it claims so of a target that was reached, and has only just been superseded.
	EarlierTargetRecorded Listeners[*Pool]
	// TargetRetired says that the target is about to be superseded, that the pool is being deleted, or that the run is ending.
	TargetRetired Listeners[*Pool]

	// MachineChanged follows every change to a machine, from its coming to its going.
	MachineChanged Listeners[*Machine]
	// MachineCreated says that a MachineSet of Cluster API has created it.
	MachineCreated Listeners[*Machine]
	// Disrupting says that a controller is about to replace or update its node for the target.
	Disrupting Listeners[*Machine]
	// TakenDown says that a controller has taken an available node out of service.
	TakenDown Listeners[*Machine]
	// Removing says that a controller is about to delete the machine, and why.
	Removing Listeners[Removal]
	// Interrupted says that a live node is being terminated, rebooted or updated. It is sent once for each drain that is due.
	Interrupted Listeners[*Machine]
	// DrainChanged says that the machine's node has begun or ceased to be drained.
	DrainChanged Listeners[*Machine]
	// Breached says that a controller is about to take a pod down past its disruption budget.
	Breached Listeners[Breach]
	// Labelled says that one more node of the Windows set has WMCO's upgrade label.
	Labelled Listeners[*Pool]

	// SecretsChanged follows every change to a pool's Secrets, or to what names them.
	SecretsChanged Listeners[*Pool]
	// PairChanged comes before that if a Secret came or went, or its first reference or its last.
	PairChanged Listeners[*SecretPair]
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

// A Removal is a controller's deletion of a Machine.
type Removal struct {
	*Machine
	Purpose Purpose
}

// A Purpose is what a Machine is deleted for.
type Purpose uint8

// The purposes.
const (
	ByRequest  Purpose = iota // a user or a fault has deleted it, or its owner
	ForRepair                 // it has failed a health check
	ForRollout                // it is to be replaced
	AsSurplus                 // its MachineSet has too many, and no rollout explains that
)

// A CopyDeletion is a controller's deletion of a guest ConfigMap.
type CopyDeletion struct {
	Pool *Pool
	Copy *api.MirroredConfig
}

// Listeners hear of one kind of event, in the order in which they were added.
type Listeners[E any] struct {
	all  []func(E)
	room [5]func(E) // for the first few, since a search sets up a thousand worlds a second
}

// Add adds a listener.
func (l *Listeners[E]) Add(listener func(E)) {
	if l.all == nil {
		l.all = l.room[:0]
	}
	l.all = append(l.all, listener)
}

func send[E any](f *Fleet, listeners *Listeners[E], event E) {
	if !f.begun {
		return
	}
	for _, listener := range listeners.all {
		listener(event)
	}
}
