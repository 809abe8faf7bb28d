// Package document holds a scenario file as typed data. A [Document] is read
// by [Parse] or built in Go, written by [Document.TOML], and turned into a
// world by [Document.Compile].
//
// The zero value of a field stands for a key that is absent. Where zero is a
// value of its own, the field is a pointer.
//
// The fields' tags declare the keys, as [spec.Key] describes. Pools, changes and
// faults embed the model's structs, and add only what a file says differently.
package document

import (
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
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
	Start       time.Time         `toml:"start" help:"The date of time 0, for windows"`
	Duration    time.Duration     `toml:"duration,positive"`
	Settle      *time.Duration    `toml:"settle"`
	Patience    *time.Duration    `toml:"patience"`
	Seeds       int               `toml:"seeds,positive"`
	SeedOffset  int               `toml:"seed_offset"`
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
	RandomFleets  bool             `toml:"random_fleets"`
	// Seek holds metrics whose findings count as violations do.
	Seek []record.Metric `toml:"seek"`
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

// A Cluster is one hosted or plain Cluster API cluster, or Count like ones.
type Cluster struct {
	Table
	Name     string       `toml:"name,required,object"`
	Count    *int         `toml:"count"`
	Manager  spec.Manager `toml:"manager" help:"What runs its pools: hypershift, or plain cluster-api"`
	Platform api.Platform `toml:"platform"`
	Release  api.Release  `toml:"release"`
	Labels   spec.Labels  `toml:"labels" help:"Labels for where.labels to select by, which its pools inherit"`

	Topology           bool           `toml:"topology" help:"Whether its version reaches its pools in turn, as under a ClusterClass"`
	UpgradeConcurrency int            `toml:"upgrade_concurrency,positive" help:"How many pools of a topology upgrade at once"`
	Preflight          spec.Preflight `toml:"preflight" help:"Cluster API's preflight checks: off, on or kubeadm"`

	Inputs Values `toml:"inputs"`
	Timing Timing `toml:"timing"`
	Pools  []Pool `toml:"pool,section"`

	Workloads []Workload `toml:"workload,section"`
}

// A Pool is one NodePool or MachineDeployment, or Count like ones.
type Pool struct {
	Table
	Name          string `toml:"name,required,object"`
	Count         *int   `toml:"count" help:"Makes so many like pools, named NAME-1 and on"`
	spec.PoolEdit        // the keys that differ from [spec.Manager.DefaultPool]

	Release api.Release `toml:"release" help:"The pool's OpenShift or Kubernetes version; by default, its cluster's"`
	Labels  spec.Labels `toml:"labels" help:"Labels for where.labels to select by, besides its cluster's"`
	Inputs  Values      `toml:"inputs" help:"Starting values of the pool's inputs"`
	Timing  Timing      `toml:"timing" help:"Durations that differ from its cluster's"`
}

// Windows is one cluster that WMCO runs, or Count like ones.
type Windows struct {
	Table
	Name   string            `toml:"name,required,object"`
	Count  *int              `toml:"count"`
	Sets   []spec.WindowsSet `toml:"machine_sets"`
	BYOH   int32             `toml:"byoh"`
	Labels spec.Labels       `toml:"labels"`
	Inputs Values            `toml:"inputs"`
	Timing Timing            `toml:"timing"`

	Workloads []Workload `toml:"workload,section"`
}

// A Change is a [spec.Change] as it is written. Its Set and Create hide the
// embedded ones, which stay empty.
type Change struct {
	Table
	spec.Change
	Variants []string `toml:"variants" before:"clusters"` // nil for all

	Release api.Release `toml:"release" before:"demand" on:"nodepool" help:"Upgrades pools to this release"`
	Set     Values      `toml:"set" before:"demand"`
	Unset   []string    `toml:"unset" before:"demand" on:"inputs" help:"Takes away the values of inputs"`
	Create  *Pool       `toml:"create" before:"delete_machines"`
}

// A Fault is a [spec.Fault] as it is written. Its fields hide the embedded ones
// of the same keys, which stay empty.
type Fault struct {
	Table
	spec.Fault
	Variants []string `toml:"variants" before:"clusters"` // nil for all

	By          Slowdown `toml:"by"`
	MaxMachines *int     `toml:"max_machines"`
	Rate        *float64 `toml:"rate"`  // nil for all; zero for none
	Count       *int     `toml:"count"` // the same
}
