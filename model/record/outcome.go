package record

import (
	"time"

	"github.com/rollsim/rollsim/sim/kube"
)

// An Outcome is the result of one run.
type Outcome struct {
	// Digest hashes every stored write and its time.
	Digest  uint64
	End     time.Duration
	Metrics Values
	// Pools holds every pool and Windows set, in the same order in each run of a world.
	Pools    []Pool
	Findings []Finding // in order of time
	// Excused holds what [ExcusedActs] counts, in order of time.
	Excused []Finding
	// Strikes counts how often each of the world's faults struck.
	Strikes []int
	// Extra is the most machines above replicas at once, by instance type.
	Extra []Extra
	// Calls counts the API calls that controllers made, live reads included.
	Calls int
	// Trace is nil unless the run was traced.
	Trace *Trace
}

// A Pool is the outcome for one NodePool or Windows set.
type Pool struct {
	Name     string // "CLUSTER/POOL"
	Replicas int32  // at the start, or when it was created
	Metrics  Values
	// Causes names the inputs that differed between its targets, in order of name.
	// A WMCO upgrade is named "wmco".
	Causes []string
	End    PoolEnd
}

// Extra is a number of spare machines of one instance type, which is empty if
// the pools do not set instance_type.
type Extra struct {
	InstanceType string
	Machines     int
}

// A Finding is one violation, one other harm, or a pool that ends blocked.
type Finding struct {
	Metric  Metric
	At      time.Duration
	Pool    string // "CLUSTER/POOL"
	Object  string // a pool as "CLUSTER/POOL", or a machine, Secret or ConfigMap by its name
	Message string // for people; code goes by Reason
	// Reason says in which way the metric's rule was broken, or what a blocked pool waits on.
	// Of [InvariantViolations] it is the invariant's name.
	Reason Reason
	// Signature is equal in findings of one Reason that differ only in their objects, counts and
	// times. It tells apart, say, the inputs behind two rollouts. Compare it only within one program.
	Signature uint64
	// Since is when the act or the omission behind it happened.
	Since time.Duration
	// Cause is that act in a traced run, or else the last write that bears on it.
	Cause kube.StepID
}

// A Trace is everything that happened in one run.
type Trace struct {
	// Steps is indexed by [kube.StepID]; Steps[0] is unused.
	Steps []kube.Step
	// Spans holds the life of each machine and Secret, in order of start.
	Spans []Span
	// Levels holds a pool's counts each time that they change, in order of time.
	Levels []Level
	// Marks holds the changes and faults, in order of time.
	Marks []Mark
	// Stages holds the changes of campaigns, each after those that it waits for.
	Stages []Stage
	// Thinned names the pools that had too long a history for a timeline. Spans may then hold only a sample
	// of their machines and Secrets, and Levels only the extremes of quick changes. A whole trace has none.
	Thinned []string
}

// A Span is a time that a machine or Secret spent in one state.
type Span struct {
	Pool     string
	Object   string
	State    State
	From, To time.Duration
}

// A State is what a machine or Secret is doing.
type State string

// The states of machines, then of Secrets.
const (
	Starting State = "starting" // it has no Ready node yet
	Current  State = "current"  // available, and on the target
	Outdated State = "outdated" // available, and off the target
	Down     State = "down"     // NotReady, cordoned or being updated
	Deleting State = "deleting"

	InUse    State = "in use"
	Orphaned State = "orphaned" // nothing names it
	Missing  State = "missing"  // something names it, and it is gone
)

// IsSecret reports whether the state is a Secret's.
func (s State) IsSecret() bool { return s == InUse || s == Orphaned || s == Missing }

// A Level is one pool's counts from a moment on.
type Level struct {
	At        time.Duration
	Pool      string
	Replicas  int32
	Available int32
	Surge     int32 // machines above replicas
	Outdated  int32 // nodes off the target
	// MaxUnavailable and MaxSurge are the limits. In a Windows cluster the first
	// is shared by all sets, and the second is -1 for none.
	MaxUnavailable, MaxSurge int32
}

// A Mark is a change, or the time for which a fault lasted.
type Mark struct {
	Fault    bool
	Index    int // in the world's changes or faults
	Label    string
	From, To time.Duration // equal for a change
}
