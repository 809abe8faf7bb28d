package spec

import (
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/sim/kube"
)

// A Fault is something that goes wrong. Its fields declare the keys of a fault
// (see [Key]), and [FaultKinds] says which of them each kind reads.
type Fault struct {
	// Name keys the fault's random stream, so that removing one fault leaves the
	// others as they were. If it is empty, Kind and At do.
	Name string        `toml:"name,name"`
	Kind FaultKind     `toml:"kind,required"`
	At   time.Duration `toml:"at"`
	// For is how long it lasts: zero for until the world's Duration, or
	// sim.Never for ever. A restart with neither Down, AfterWrites nor Rate stays
	// down that long. A delete strikes once, but a tuning ConfigMap is not written
	// again before For has passed.
	For time.Duration `toml:"for,instant,forever"`
	Selector

	Controller Controller `toml:"controller"` // empty fields match everything
	Process    Process    `toml:"process"`
	Verb       kube.Verb  `toml:"verb"`
	Resource   Resource   `toml:"resource"`

	Error   APIError      `toml:"error"`   // empty means Unavailable
	Applied bool          `toml:"applied"` // the failed write is stored all the same
	API     API           `toml:"api"`     // empty means Management
	Lag     time.Duration `toml:"lag,instant"`
	Down    time.Duration `toml:"down,instant"` // zero means the process's usual start-up and lease
	// AfterWrites crashes the process right after this many writes; with Rate, after any write.
	AfterWrites int `toml:"after_writes,positive,derived"`

	Phase  Phase         `toml:"phase"`
	Effect Effect        `toml:"effect"`
	By     time.Duration `toml:"by"`        // what Slow adds
	Factor float64       `toml:"by,factor"` // or else, what Slow multiplies by
	With   []Value       `toml:"with"`      // only machines built from these inputs

	MaxMachines int  `toml:"max_machines"`
	Final       bool `toml:"final"` // a refused machine fails for good

	// Reachable leaves the kubelet of a node that is down running, so that its pods can stop.
	Reachable bool `toml:"reachable"`

	// Of the calls or machines that match, the first Skip pass. Each later one is
	// struck with probability Rate (zero means all), at most Count (zero means no limit).
	Rate  float64 `toml:"rate"`
	Count int     `toml:"count"`
	Skip  int     `toml:"skip,derived"`
}

// conflicts checks the rules that span several keys of a fault.
func (f *Fault) conflicts() *Error {
	switch {
	case f.Effect == Slow && f.By == 0 && f.Factor == 0:
		return refuse("effect", `"slow" needs the key "by", such as by = "10m" or by = "3x"`)
	case f.By != 0 && f.Factor != 0:
		return refuse("by", "give a duration or a factor, and not both")
	}
	return nil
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

	required []string // those of Keys that must be given
}

// FaultKinds lists the kinds of fault.
func FaultKinds() []FaultDoc {
	// A sampled fault picks the calls, objects or machines that it strikes one by one.
	sampled := func(keys ...string) []string { return append(keys, "rate", "count", "skip") }
	return []FaultDoc{{
		Kind: APIErrors, Keys: sampled("controller", "process", "verb", "resource", "error", "applied"),
		Summary: "Writes and live reads fail",
	}, {
		Kind: APIOutage, Keys: []string{"api"},
		Summary: "Every call fails and caches freeze, then relist",
	}, {
		Kind: CacheLag, Keys: []string{"lag", "process", "resource"}, required: []string{"lag"},
		Summary: "Watch events arrive late",
	}, {
		Kind: Restart, Keys: sampled("process", "down", "after_writes"),
		Summary: "A process loses its queues and caches, also in mid-reconcile",
	}, {
		Kind: StaleStatus, Keys: sampled(),
		Summary: "A MachineDeployment shows its new generation beside old counters (an assumption)",
	}, {
		Kind: Delete, Keys: sampled("resource"), required: []string{"resource"},
		Summary: "Somebody removes objects",
	}, {
		Kind: Machine, Keys: sampled("phase", "effect", "by", "with"), required: []string{"phase", "effect"},
		Summary: "A phase of a machine's life goes wrong",
	}, {
		Kind: NodeDown, Keys: sampled("reachable"),
		Summary: "Running nodes are unreachable, or only NotReady, until it ends",
	}, {
		Kind: Capacity, Keys: []string{"max_machines", "final"}, required: []string{"max_machines"},
		Summary: "The provider refuses more machines, over all that is selected",
	}}
}

var (
	faultKinds = FaultKinds()
	// commonFaultKeys are those that every kind takes.
	commonFaultKeys = []string{"name", "kind", "at", "for", "variants", "clusters", "pools", "where"}
)

// CheckKeys says why a fault of this kind cannot have exactly these keys, or returns nil.
// It is for readers of files, which can tell a key that is zero from one that is absent.
func (k FaultKind) CheckKeys(given []string) *Error {
	i := slices.IndexFunc(faultKinds, func(doc FaultDoc) bool { return doc.Kind == k })
	if i < 0 {
		return refuse("kind", "unknown fault kind %q", k)
	}
	own := faultKinds[i].Keys
	for _, key := range given {
		if !slices.Contains(own, key) && !slices.Contains(commonFaultKeys, key) {
			return refuse(key, "a fault of kind %q does not take this key; its own are %s", k, strings.Join(own, ", "))
		}
	}
	for _, key := range faultKinds[i].required {
		if !slices.Contains(given, key) {
			return refuse("", "a fault of kind %q needs the key %q", k, key)
		}
	}
	return nil
}

func init() {
	var kinds []FaultKind
	for _, doc := range faultKinds {
		kinds = append(kinds, doc.Kind)
	}
	enum("fault kind", kinds...)
	enum("controller", Controllers()...)
	enum("process", Processes()...)
	enum("verb", Verbs()...)
	enum("resource", Resources()...)
	enum("error", Unavailable, Timeout, Throttled, Conflict)
	enum("API", Management, Guest)
	enum("phase", Provision, Boot, Drain, Terminate, Update, Configure)
	enum("effect", Retry, Fail, Hang, Slow)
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
		"machine", "provider", "health-check", "windows-secret", "windows-machine", "byoh", "reboot", "topology",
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
