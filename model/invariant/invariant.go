// Package invariant lets you add rules of your own to those that rollsim holds a run to.
// They read the same facts as the built-in ones: the truth, which no controller knows.
//
// Later releases may add fields.
package invariant

import (
	"iter"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

// An Invariant is something that must hold of every cluster at every moment. Each episode
// in which it does not is a finding of the metric invariant_violations, whose reason is Name.
type Invariant struct {
	Name    string
	Summary string
	// New returns the check for one cluster in one run, which may keep state of its own.
	// Concurrent runs call it.
	New func() Check
}

// A Check is called at the start, and after every change to a pool of its cluster. It returns
// nil while the invariant holds, and else an error whose text is the finding's message.
// It must depend on nothing but its events.
//
// The last pod's leaving a node is no event: the next one shows that [Machine.Draining] is false.
type Check func(Event) error

// An Event is a change to one pool. Its sequences are valid only during the call.
type Event struct {
	At time.Duration
	// By is the controller that made the change. It is empty if a user, a fault or a machine did.
	By   spec.Controller
	Pool Pool
	// Cluster yields every pool of the cluster that exists or has machines, this one included.
	Cluster iter.Seq[Pool]
}

// A Pool is a NodePool or a Windows set.
type Pool struct {
	Name     string       // "CLUSTER/POOL"
	Strategy api.Strategy // empty for a Windows set
	Paused   bool
	Replicas int32 // zero once it is being deleted
	// MaxUnavailable and MaxSurge are its limits, as numbers. A Windows cluster's sets share the first.
	MaxUnavailable, MaxSurge int32
	// Unavailable and Surge are the counts behind peak_unavailable and peak_surge.
	Unavailable, Surge int32
	// Wanted holds the scenario's values of the inputs that must reach existing nodes.
	// Target holds those that the controllers are rolling out.
	Wanted, Target kube.Map
	// Machines yields its machines by name.
	Machines iter.Seq[Machine]
}

// A Machine is a Machine and its Node, or a Windows instance that has no Machine.
type Machine struct {
	Name      string
	CreatedAt time.Duration
	// Runs holds its values of the inputs that must reach existing nodes. It is empty until it has booted.
	Runs     kube.Map
	OnTarget bool // no rollout has yet to replace or update it
	Joined   bool // it has had a Node
	Ready    bool
	Cordoned bool
	Draining bool // pods are being evicted from it
	Updating bool // in place
	Deleting bool
}
