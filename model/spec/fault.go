package spec

import (
	"time"

	"github.com/rollsim/rollsim/sim/kube"
)

// A Fault is something that goes wrong. [FaultKinds] says which fields each kind reads.
type Fault struct {
	// Name keys the fault's random stream, so that removing one fault leaves the
	// others as they were. If it is empty, Kind and At do.
	Name string
	Kind FaultKind
	At   time.Duration
	// For is how long it lasts: zero for until the world's Duration, or
	// sim.Never for ever. A restart with neither Down, AfterWrites nor Rate stays
	// down that long. A delete strikes once, but a tuning ConfigMap is not written
	// again before For has passed.
	For time.Duration
	Selector

	// Of the calls or machines that match, the first Skip pass. Each later one is
	// struck with probability Rate (zero means all), at most Count (zero means no limit).
	Rate        float64
	Count, Skip int

	Controller Controller // empty fields match everything
	Process    Process
	Resource   Resource
	Verb       kube.Verb

	Error       APIError // empty means Unavailable
	Applied     bool     // the failed write is stored all the same
	API         API      // empty means Management
	Lag         time.Duration
	Down        time.Duration // zero means the process's usual start-up and lease
	AfterWrites int           // crash right after this many writes; with Rate, after any write

	Phase  Phase
	Effect Effect
	By     time.Duration // what Slow adds
	Factor float64       // what Slow multiplies by, if not zero
	With   []Value       // only machines built from these inputs

	MaxMachines int
	Final       bool // a refused machine fails for good
}

// A FaultKind is a kind of fault.
type FaultKind string

// The kinds of fault.
const (
	APIErrors   FaultKind = "api-error"
	APIOutage   FaultKind = "api-outage"
	CacheLag    FaultKind = "cache-lag"
	Restart     FaultKind = "restart"
	StaleStatus FaultKind = "stale-status"
	Delete      FaultKind = "delete"
	Machine     FaultKind = "machine"
	NodeDown    FaultKind = "node-down"
	Capacity    FaultKind = "capacity"
)

// A FaultDoc describes a kind of fault.
type FaultDoc struct {
	Kind FaultKind
	// Keys are the scenario keys that it takes, besides name, kind, at, for,
	// variants and the selectors.
	Keys    []string
	Summary string
}

// FaultKinds lists the kinds of fault.
func FaultKinds() []FaultDoc {
	single := func(keys ...string) []string { return append(keys, "rate", "count", "skip") }
	return []FaultDoc{
		{APIErrors, single("controller", "process", "verb", "resource", "error", "applied"), "Writes and live reads fail"},
		{APIOutage, []string{"api"}, "Every call fails and caches freeze, then relist"},
		{CacheLag, []string{"lag", "process", "resource"}, "Watch events arrive late"},
		{Restart, single("process", "down", "after_writes"), "A process loses its queues and caches, also in mid-reconcile"},
		{StaleStatus, single(), "A MachineDeployment shows its new generation beside old counters (an assumption)"},
		{Delete, single("resource"), "Somebody removes objects"},
		{Machine, single("phase", "effect", "by", "with"), "A phase of a machine's life goes wrong"},
		{NodeDown, single(), "Running nodes are NotReady until it ends"},
		{Capacity, []string{"max_machines", "final"}, "The provider refuses more machines, over all that is selected"},
	}
}

// A Process is a program that runs controllers.
type Process string

// The processes.
const (
	Operator       Process = "hypershift-operator"
	IgnitionServer Process = "ignition-server"
	HCCO           Process = "hcco"
	CAPI           Process = "capi"
	WMCO           Process = "wmco"
	MachineAPI     Process = "machine-api"
)

// Processes lists the processes that a fault can name.
func Processes() []Process { return []Process{Operator, IgnitionServer, HCCO, CAPI, WMCO, MachineAPI} }

// A Controller is the name of a controller.
type Controller string

// Controllers lists the controllers that a fault can name.
func Controllers() []Controller {
	return []Controller{
		"nodepool", "janitor", "token", "mirror", "in-place", "drainer", "machinedeployment", "machineset",
		"machine", "provider", "health-check", "windows-secret", "windows-machine", "byoh", "reboot",
	}
}

// A Resource is the name of a kind of object.
type Resource string

// Resources lists the resources that a fault can name.
func Resources() []Resource {
	return []Resource{
		"nodepool", "machinedeployment", "machineset", "machine", "node", "token", "user-data",
		"source-configmap", "tuning-configmap", "guest-configmap",
	}
}

// Verbs lists the verbs that a fault can name.
func Verbs() []kube.Verb {
	return []kube.Verb{kube.Get, kube.List, kube.Create, kube.Update, kube.Patch, kube.Delete}
}

// An APIError is the error that a struck call returns.
type APIError string

// The errors.
const (
	Unavailable APIError = "unavailable"
	Timeout     APIError = "timeout" // holds the caller for a minute
	Throttled   APIError = "throttled"
	Conflict    APIError = "conflict"
)

// An API is one of a hosted cluster's two API servers.
type API string

// The API servers. A Windows cluster has one, which answers to both names.
const (
	Management API = "management"
	Guest      API = "guest"
)

// A Phase is a step in a machine's life.
type Phase string

// The phases.
const (
	Provision Phase = "provision"
	Boot      Phase = "boot"
	Drain     Phase = "drain"
	Terminate Phase = "terminate"
	Update    Phase = "update"
	Configure Phase = "configure"
)

// An Effect is how a phase goes wrong.
type Effect string

// The effects.
const (
	Retry Effect = "error" // the attempt fails and is retried
	Fail  Effect = "fail"  // final
	Hang  Effect = "hang"  // until the fault ends
	Slow  Effect = "slow"
)
