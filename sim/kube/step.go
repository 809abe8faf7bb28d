package kube

import "time"

// A StepKind says what a [Step] of a trace records.
type StepKind uint8

// The kinds of step.
const (
	StepChange    StepKind = iota // the scenario changed something
	StepFault                     // a fault began or struck
	StepStart                     // a process started, and listed every object
	StepResync                    // a process replayed its cache
	StepEvent                     // a watch event reached a cache
	StepReconcile                 // a controller reconciled one key
	StepWrite                     // the API server stored or removed an object
	StepFailure                   // a call returned an error
	StepPhysical                  // something happened to a machine, outside the API
)

// A StepID is a step's index in its trace. Index 0 is unused and means none.
type StepID int32

// A Step is one link in a chain of causes. A write's cause is the reconcile,
// change or fault that made it; an event's is the write; a reconcile's is the
// event, start or resync that queued it, or the reconcile that asked for a retry.
type Step struct {
	Kind  StepKind
	At    time.Duration
	End   time.Duration // when a reconcile returned
	Cause StepID
	Fault StepID // the fault that made this call fail or this event late

	Process    string
	Controller string
	Scope      string // the pool or cluster, such as "aro/workers"
	Resource   string // the kind of Name, such as "machineset"
	Name       string // the object; or the change or fault
	Verb       Verb   // of a write or a failed call
	Removed    bool   // the write took the object out of the store

	// Detail is the fields that a write changed, the error of a failed call or
	// reconcile, or a few words on any other step.
	Detail string
	Remark string // what a reconcile passed to [Log]
	Reads  []Read // a reconcile's cached reads
}

// A Read is one object as a reconcile found it in its cache.
type Read struct {
	Resource string
	Name     string // empty for a list, whose stale members are reads of their own
	Missing  bool   // the cache had no such object
	Write    StepID // the write that it saw
	Missed   StepID // the first later write, which had not reached the cache
	// Stale is how long before the read the missed write was stored.
	Stale time.Duration
}

// A Verb is a kind of API call.
type Verb string

// The verbs.
const (
	Get    Verb = "get"
	List   Verb = "list"
	Create Verb = "create"
	Update Verb = "update"
	Patch  Verb = "patch"
	Delete Verb = "delete"
)
