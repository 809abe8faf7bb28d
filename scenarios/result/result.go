// Package result holds what reports read: plain data, and how it is stored.
// Package scenarios makes these values, and has an alias for each type that its first release had.
package result

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/private"
)

// A Result is what a run found. It holds no wall-clock time and no path, so
// equal runs give equal bytes. Figures are in the unit of their metric's name.
// Store it with [Result.WriteJSON].
type Result struct {
	Format  int    `json:"format"`
	Version string `json:"version"`
	// Partial is true if the work was interrupted. The result then holds the seeds
	// that every variant had finished, and only the scenarios that have one.
	Partial bool `json:"partial,omitempty"`
	// Shard is zero unless the result holds one shard's seeds only.
	Shard     Shard            `json:"shard,omitzero"`
	Scenarios []ScenarioResult `json:"scenarios"`
	// Plan is nil unless the result is that of "sim plan".
	Plan *Plan `json:"plan,omitempty"`

	hidden // what a merge needs of a shard
}

type hidden = private.Field

// Passed reports whether the result is not partial and no expectation failed.
// A scenario with a [Ranking] needs only one point that qualifies.
func (r *Result) Passed() bool {
	return !r.Partial && !slices.ContainsFunc(r.Scenarios, func(s ScenarioResult) bool {
		return !s.passed()
	})
}

// A ScenarioResult compares the variants of one scenario.
type ScenarioResult struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// File is the scenario's [Scenario.File]. Only a shard stores it.
	File   string `json:"-"`
	Source string `json:"source"`
	// Flags holds the command-line arguments that changed every variant.
	Flags []string `json:"flags,omitempty"`
	// Assumptions names the claims that upstream's source does not bear out, and
	// that some variant leans on.
	Assumptions []string `json:"assumptions"`
	// GuessedTiming lists the keys of [timing] that some variant leaves to their defaults.
	GuessedTiming []string `json:"guessed_timing"`
	// Warnings tells of faults that were never triggered, and of pools that a ranking set aside.
	Warnings []string `json:"warnings,omitempty"`
	// Ranking is nil unless a metric was minimized over a sweep.
	Ranking  *Ranking        `json:"minimize,omitempty"`
	Variants []VariantResult `json:"variants"`
}

// Replay returns the arguments, unquoted, with which "sim run" or "sim explain"
// repeats one seed of one of the scenario's variants.
func (s *ScenarioResult) Replay(v *VariantResult, seed uint64) []string {
	file := s.File
	if len(file) > 1 && file[0] == '-' {
		file = "./" + file
	}
	args := append([]string{file, "--variant", v.Base, "--seed", strconv.FormatUint(seed, 10)}, s.Flags...)
	for _, point := range v.Sweep {
		args = append(args, "--set", point.Key+"="+point.Value)
	}
	return args
}

// A VariantResult sums up the runs of one variant.
type VariantResult struct {
	// Name, Base and Sweep are the [Variant]'s.
	Name  string       `json:"name"`
	Base  string       `json:"base"`
	Sweep []SweepPoint `json:"sweep,omitempty"`
	// Engine names what ran Cluster API's controllers. It is empty for the model.
	Engine string `json:"engine,omitempty"`
	// Policies names those that the first cluster runs at the start. Layers has all
	// that the variant chooses, with versions, releases and parameters. Both are empty
	// if Go code supplied [Variant.Policies].
	Policies map[policies.Point]string `json:"policies"`
	Layers   []PolicyLayer             `json:"policy_layers,omitempty"`
	// Passed is true unless an expectation failed.
	Passed bool `json:"passed"`
	// Seeds is how many seeds ran, of the PlannedSeeds that count up from FirstSeed.
	// It is lower in a partial result, and in a shard, where it may be zero.
	Seeds        int    `json:"seeds"`
	PlannedSeeds int    `json:"planned_seeds"`
	FirstSeed    uint64 `json:"first_seed"`
	// FirstChangeSeconds is the time from which finish_seconds counts.
	// It is nil if nothing changes, and in a result of the first release.
	FirstChangeSeconds *float64 `json:"first_change_seconds,omitempty"`

	// Metrics holds those that were measured. See [VariantResult.Measured].
	Metrics map[record.Metric]Summary `json:"metrics"`
	// Invariants holds those that the program added to the built-in rules.
	Invariants   []InvariantResult   `json:"invariants,omitempty"`
	Expectations []ExpectationResult `json:"expectations"`
	Faults       []FaultResult       `json:"faults,omitempty"`
	// Extra is in order of instance type.
	Extra []ExtraMachines `json:"extra_machines,omitempty"`
	// Findings holds the first few of each metric or invariant, in order of seed and then of time.
	Findings []Finding    `json:"first_findings,omitempty"`
	Pools    []PoolResult `json:"pools"`
	// Runs is in order of seed. It is empty unless the option KeepRuns was set.
	Runs []RunResult `json:"runs"`
}

// Measured reports whether the variant's runs measured a metric. They did not if no seed ran, or if
// the result is from a release that lacked it. Its zero in each [RunResult] then means nothing.
func (v *VariantResult) Measured(m record.Metric) bool {
	_, ok := v.Metrics[m]
	return ok
}

// A PolicyLayer is a choice of policies. It holds from the start, unless one of
// Operator, WMCO and Release says which processes ship it.
type PolicyLayer struct {
	Operator string          `json:"operator,omitempty"`
	WMCO     string          `json:"wmco,omitempty"`
	Release  string          `json:"release,omitempty"`
	Preset   policies.Preset `json:"preset,omitempty"`
	Policies []PolicyChoice  `json:"policies,omitempty"`
}

// A PolicyChoice is a policy with those of its parameters that were given.
type PolicyChoice struct {
	Point       policies.Point `json:"point"`
	Name        string         `json:"use"`
	Ignore      []string       `json:"ignore,omitempty"`
	Add         []string       `json:"add,omitempty"`
	TokenGrace  *float64       `json:"token_grace_seconds,omitempty"`
	Janitor     string         `json:"janitor,omitempty"`
	MaxParallel int            `json:"max_parallel,omitempty"`
	Reads       string         `json:"reads,omitempty"`
	// Parameters holds the policy's own, by name and as text, defaults included.
	Parameters map[string]string `json:"parameters,omitempty"`
}

// A Range is the mean and the extremes of a figure over seeds.
type Range struct {
	Mean float64 `json:"mean"`
	Min  float64 `json:"min"`
	Max  float64 `json:"max"`
}

// Quantiles holds the median and the 95th percentile of a figure over seeds.
type Quantiles struct {
	P50 float64 `json:"p50"`
	P95 float64 `json:"p95"`
}

// An Interval is a 95% confidence interval.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// A Summary describes one metric over a variant's seeds.
type Summary struct {
	Range
	Quantiles
	// Interval is the mean's. It is nil for a single seed.
	Interval *Interval `json:"interval,omitempty"`
	Affected Affected  `json:"affected"`
	// Difference is nil for the first variant.
	Difference *Difference `json:"difference,omitempty"`
}

// Affected tells of the seeds in which a metric is not zero.
type Affected struct {
	Seeds    int      `json:"seeds"`
	Share    float64  `json:"share"`
	Interval Interval `json:"interval"` // the share's
}

// A Difference is a variant's metric less the first variant's, seed by seed.
type Difference struct {
	Seeds int     `json:"seeds"` // those that both ran
	Mean  float64 `json:"mean"`
	// Interval is nil for a single seed.
	Interval *Interval `json:"interval,omitempty"`
}

// An ExpectationResult is an inclusive range in which a metric must lie, and how it fared. It is
// the fleet's or, if Pools is a glob, each matching pool's, in at least Share of the seeds.
type ExpectationResult struct {
	Metric record.Metric `json:"metric"`
	// Invariant, if set, narrows [record.InvariantViolations] to one invariant's.
	Invariant string   `json:"invariant,omitempty"`
	Pools     string   `json:"pools,omitempty"`
	Min       float64  `json:"min"`
	Max       *float64 `json:"max,omitempty"` // nil for no bound
	Share     float64  `json:"share"`
	// Passed is true unless too many seeds missed. Seeds that did not run count for it.
	Passed bool `json:"passed"`
	// Met is how many seeds met it: in the pool of Miss, if it is about pools.
	Met int `json:"seeds_met"`
	// Miss is the first run that did not. It is never nil if the expectation failed.
	Miss *Miss `json:"first_miss,omitempty"`
}

// Rule names what is bounded: the invariant, or else the metric.
func (e *ExpectationResult) Rule() string { return cmp.Or(e.Invariant, e.Metric.String()) }

// An InvariantResult says how often one invariant was broken in a variant's runs.
type InvariantResult struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	// Violations is its part of [record.InvariantViolations]. It is zero if no seed ran.
	Violations Summary `json:"violations"`
}

// A Miss is a value outside an expectation's range.
type Miss struct {
	Seed uint64  `json:"seed"`
	Pool string  `json:"pool,omitempty"`
	Got  float64 `json:"got"`
}

// A FaultResult says in how many seeds a fault was triggered.
type FaultResult struct {
	// Name is the fault's, or else its kind and time.
	Name  string `json:"name"`
	Seeds int    `json:"seeds_struck"`
}

// ExtraMachines is the most machines of one instance type that were above
// replicas at once. The type is empty for pools that set none.
type ExtraMachines struct {
	InstanceType string `json:"instance_type"`
	Range
}

// A PoolResult sums up one NodePool or Windows set over a variant's seeds.
type PoolResult struct {
	Name     string                  `json:"name"`
	Replicas int32                   `json:"replicas"`
	Metrics  map[record.Metric]Range `json:"metrics"`
	// Rollout describes rollout_seconds.
	Rollout Quantiles `json:"rollout_seconds"`
	// Causes names the inputs that differed between its targets in any seed, in order.
	Causes []string `json:"causes,omitempty"`
	// Blocked is the message of the first finding that the pool was blocked or stuck.
	Blocked string `json:"blocked,omitempty"`
	// BlockedReason is that finding's reason. The first release stored none.
	BlockedReason record.Reason `json:"blocked_reason,omitempty"`
	// End is how the runs left it. Where seeds differ, it has the fewest replicas of any, and is deleted
	// if it was in any. It is nil if no seed ran, and in a result of the first release.
	End *record.PoolEnd `json:"end,omitempty"`
	// SetAside is true if a [Ranking] left the pool out, since its user holds it at every point.
	// The variant's summary of finish_seconds is then that of the other pools.
	SetAside bool `json:"set_aside,omitempty"`
}

// A RunResult is one seed of one variant.
type RunResult struct {
	Seed uint64 `json:"seed"`
	// Digest hashes every stored write and its time. It is comparable within one version only.
	Digest   string        `json:"digest"`
	Metrics  record.Values `json:"metrics"`
	Findings []Finding     `json:"findings"`
	// FinishSecondsWithoutHeld is finish_seconds without the pools that their users hold: those that
	// ended paused, on-delete, deferred or held. It is nil if none did. A [Ranking] may go by it.
	FinishSecondsWithoutHeld *float64 `json:"finish_seconds_without_held,omitempty"`
}

// A Finding is one violation, or a pool that ends blocked.
type Finding struct {
	Seed      uint64        `json:"seed"`
	Metric    record.Metric `json:"metric"`
	AtSeconds float64       `json:"at_seconds"`
	Pool      string        `json:"pool"`
	Object    string        `json:"object"`
	Message   string        `json:"message"`
	// Reason is what programs should decide on, since messages may be reworded. The first release stored none.
	Reason record.Reason `json:"reason,omitempty"`
}

// Rule names what the finding is counted under: its invariant, or else its metric.
func (f *Finding) Rule() string {
	recorded := record.Finding{Metric: f.Metric, Reason: f.Reason}
	return recorded.Rule()
}
