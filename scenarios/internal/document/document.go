// Package document holds a scenario file as typed data. A [Document] is read
// by [Parse] or built in Go, written by [Document.TOML], and turned into a
// world by [Document.Compile].
//
// The zero value of a field stands for a key that is absent. Where zero is a
// value of its own, the field is a pointer.
//
// A field's tag gives its key, and may go on with:
//
//	section   written under a header
//	required  must be in the file
//	positive  zero is refused
//	instant   a written zero is read as a nanosecond, since zero means the default
//	forever   "forever" is allowed
//	name      a name for messages and reports
//	object    a name that selectors match
//	glob      a selector of clusters
//	pools     a selector of pools
package document

import (
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
	"github.com/rollsim/rollsim/sim/kube"
)

// Format is the newest version of the file format.
const Format = 1

// A Table is what every table of a file has besides its keys.
type Table struct {
	// Comment is written above the table, or at the top of the file. Parse leaves it empty.
	Comment string
	origin  *tree.Node // nil if it was built in Go
}

// Errorf returns an error that names the file and line of one of the table's keys.
func (t Table) Errorf(key, format string, args ...any) error {
	return t.origin.Find(key).Errorf(format, args...)
}

// A Document is a scenario file.
type Document struct {
	Table
	Format      int               `toml:"format,positive"`
	Name        string            `toml:"name,name"`
	Description string            `toml:"description"`
	Duration    time.Duration     `toml:"duration,positive"`
	Settle      *time.Duration    `toml:"settle"`
	Patience    *time.Duration    `toml:"patience"`
	Seeds       int               `toml:"seeds,positive"`
	Assume      []spec.Assumption `toml:"assume"`
	Inputs      Values            `toml:"inputs"`
	// Expect holds for every variant that has no bound of its own on the same thing.
	Expect Expect `toml:"expect"`

	Timing    Timing    `toml:"timing,section"`
	Explore   Explore   `toml:"explore,section"`
	InputRows []Input   `toml:"input,section"`
	Clusters  []Cluster `toml:"cluster,section"`
	Windows   []Windows `toml:"windows,section"`
	Changes   []Change  `toml:"change,section"`
	Faults    []Fault   `toml:"fault,section"`
	Variants  []Variant `toml:"variant,section"`
}

// Timing holds the durations that differ from those of the enclosing table.
type Timing struct {
	Table
	Provision  *Span `toml:"provision"`
	Boot       *Span `toml:"boot"`
	Drain      *Span `toml:"drain"`
	Terminate  *Span `toml:"terminate"`
	Update     *Span `toml:"update"`
	Reboot     *Span `toml:"reboot"`
	Configure  *Span `toml:"configure"`
	Render     *Span `toml:"render"`
	APILatency *Span `toml:"api_latency"`
	CacheLag   *Span `toml:"cache_lag"`
}

// Explore bounds what "sim explore" may try.
type Explore struct {
	Table
	Runs          int              `toml:"runs,positive"`
	Changes       []ChangeKind     `toml:"changes"` // nil for the default; empty for none
	Faults        []spec.FaultKind `toml:"faults"`  // the same
	MaxChanges    *int             `toml:"max_changes"`
	MaxFaults     *int             `toml:"max_faults"`
	MaxLag        time.Duration    `toml:"max_lag,instant"`
	MaxMachineLag time.Duration    `toml:"max_machine_lag,instant"`
	MaxDown       time.Duration    `toml:"max_down,instant"`
	Horizon       time.Duration    `toml:"horizon,positive"`
	Takeover      *bool            `toml:"takeover"`
}

// A ChangeKind is a kind of change that "sim explore" makes.
type ChangeKind string

// ChangeKinds lists them.
func ChangeKinds() []ChangeKind {
	return []ChangeKind{"edit", "revert", "scale", "pause", "create", "delete", "delete-machines", "operator", "wmco", "control-plane", "reboot"}
}

// An Input adds an input, or overrides some of a built-in one.
type Input struct {
	Table
	Name     string         `toml:"name,required,name"`
	Scope    spec.Scope     `toml:"scope"`
	Hashes   []Hash         `toml:"hashes"` // nil for the default; empty for none
	MustRoll *spec.MustRoll `toml:"must_roll"`
	Where    *spec.Where    `toml:"where"`
}

// A Hash is the name of one of [api.Feeds].
type Hash string

// Hashes lists the names, in the order of the bits of [api.Feeds].
func Hashes() []Hash { return []Hash{"full", "short", "rollout", "template"} }

// A Cluster is one hosted cluster, or Count like ones.
type Cluster struct {
	Table
	Name     string       `toml:"name,required,object"`
	Count    *int         `toml:"count"`
	Platform api.Platform `toml:"platform"`
	Release  api.Release  `toml:"release"`
	Inputs   Values       `toml:"inputs"`
	Timing   Timing       `toml:"timing"`
	Pools    []Pool       `toml:"pool,section"`
}

// A Pool is one NodePool, or Count like ones.
type Pool struct {
	Table
	Name  string `toml:"name,required,object"`
	Count *int   `toml:"count"`
	Settings
	Inputs Values `toml:"inputs"`
	Timing Timing `toml:"timing"`
}

// Settings are the keys of a pool that a change can edit.
type Settings struct {
	Replicas       *int32         `toml:"replicas"`
	Autoscale      *Autoscale     `toml:"autoscale"`
	Upgrade        api.Strategy   `toml:"upgrade"`
	MaxSurge       *api.Amount    `toml:"max_surge"`
	MaxUnavailable *api.Amount    `toml:"max_unavailable"`
	DrainTimeout   *time.Duration `toml:"drain_timeout"`
	AutoRepair     *bool          `toml:"auto_repair"`
	StartupTimeout *time.Duration `toml:"startup_timeout"`
	Paused         *bool          `toml:"paused"`
	Release        api.Release    `toml:"release"`
}

// Autoscale converts to [api.Autoscale].
type Autoscale struct {
	Min int32 `toml:"min,required"`
	Max int32 `toml:"max,required,positive"`
}

// Windows is one cluster that WMCO runs, or Count like ones.
type Windows struct {
	Table
	Name   string       `toml:"name,required,object"`
	Count  *int         `toml:"count"`
	Sets   []WindowsSet `toml:"machine_sets"`
	BYOH   int32        `toml:"byoh"`
	Inputs Values       `toml:"inputs"`
	Timing Timing       `toml:"timing"`
}

// A WindowsSet converts to [spec.WindowsSet].
type WindowsSet struct {
	Name     string `toml:"name,required,object"`
	Replicas int32  `toml:"replicas,required"`
}

// A Selector converts to [spec.Selector].
type Selector struct {
	Clusters string     `toml:"clusters,glob"`
	Pools    string     `toml:"pools,pools"`
	Where    spec.Where `toml:"where"`
}

// A Change is a [spec.Change] as it is written.
type Change struct {
	Table
	Name     string        `toml:"name,name"`
	At       time.Duration `toml:"at"`
	Variants []string      `toml:"variants"` // nil for all
	Selector
	Batch   int           `toml:"batch"`
	Stagger time.Duration `toml:"stagger"`

	Operator     string      `toml:"operator,name"`
	WMCO         string      `toml:"wmco,name"`
	ControlPlane api.Release `toml:"control_plane"`
	Settings
	Set            Values   `toml:"set"`
	Unset          []string `toml:"unset"`
	Demand         *int32   `toml:"demand"`
	Delete         bool     `toml:"delete"`
	Create         *Pool    `toml:"create"`
	DeleteMachines int      `toml:"delete_machines"`
	Reboot         int      `toml:"reboot"`
}

// A Fault is a [spec.Fault] as it is written.
type Fault struct {
	Table
	Name     string         `toml:"name,name"`
	Kind     spec.FaultKind `toml:"kind,required"`
	At       time.Duration  `toml:"at"`
	For      time.Duration  `toml:"for,instant,forever"` // may be sim.Never
	Variants []string       `toml:"variants"`            // nil for all
	Selector

	Controller  spec.Controller `toml:"controller"`
	Process     spec.Process    `toml:"process"`
	Verb        kube.Verb       `toml:"verb"`
	Resource    spec.Resource   `toml:"resource"`
	Error       spec.APIError   `toml:"error"`
	Applied     bool            `toml:"applied"`
	API         spec.API        `toml:"api"`
	Lag         time.Duration   `toml:"lag,instant"`
	Down        time.Duration   `toml:"down,instant"`
	AfterWrites int             `toml:"after_writes,positive"`
	Phase       spec.Phase      `toml:"phase"`
	Effect      spec.Effect     `toml:"effect"`
	By          Slowdown        `toml:"by"`
	With        Values          `toml:"with"`
	MaxMachines *int            `toml:"max_machines"`
	Final       bool            `toml:"final"`

	Rate  *float64 `toml:"rate"`  // nil for all; zero for none
	Count *int     `toml:"count"` // the same
	Skip  int      `toml:"skip"`
}
