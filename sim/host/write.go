package host

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A Verb is what a call asks of the API server.
type Verb string

// The verbs are those of Kubernetes' audit log. Server-side apply is a [Patch].
const (
	Get              Verb = "get"
	List             Verb = "list"
	Create           Verb = "create"
	Update           Verb = "update"
	Patch            Verb = "patch"
	Delete           Verb = "delete"
	DeleteCollection Verb = "deletecollection"
)

// Writes reports whether the verb asks for a change.
func (v Verb) Writes() bool { return v != Get && v != List }

// Writers that are not among [World.Processes] have these names in [Actor.Process].
const (
	ScriptProcess    = "script"
	CollectorProcess = "garbage-collector"
	NamespaceProcess = "namespace-controller"
)

// An Actor is the code that made a call. All but Process is known only for a
// call that was made with the context of a reconcile, or one derived from it.
type Actor struct {
	Process    string
	Controller string
	// Request is what is being reconciled, as "namespace/name" for the usual type.
	Request string
	// Reconcile numbers the reconciles of a run from 1, in the order that they began.
	Reconcile int
	// Started is when that reconcile began, from the start of the run.
	Started time.Duration
}

// A Call is a request of a process to the API server. Reads from a cache are not calls.
type Call struct {
	// At is the time from the start of the run.
	At time.Duration
	Actor
	Verb        Verb
	Kind        schema.GroupVersionKind
	Subresource string
	// Name is empty for a list, and for a create that leaves it to generateName.
	Namespace, Name string
	// Creates says that the call would make a new object: it is a create, or a
	// server-side apply to a name that does not exist yet.
	Creates bool
}

// An Event is a stored write on its way to one watch of a process.
type Event struct {
	// At is the time of the write, from the start of the run.
	At              time.Duration
	Process         string
	Kind            schema.GroupVersionKind
	Namespace, Name string
}

// A Write is one change that the API server stored. A call that changes nothing
// makes no Write.
type Write struct {
	// At is the time from the start of the run.
	At time.Duration
	Actor
	// Verb and Subresource are those of the call that caused the write.
	Verb            Verb
	Subresource     string
	Kind            schema.GroupVersionKind
	Namespace, Name string
	// Old is nil if the write created the object, and New is nil if it removed it.
	// Both are shared with the API server, and must not be changed.
	Old, New *unstructured.Unstructured
}
