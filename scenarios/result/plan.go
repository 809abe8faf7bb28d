package result

import (
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
)

// A Plan says what will happen to each pool of an imported fleet.
type Plan struct {
	// Start is the date of time 0, in UTC: the time that the plan was asked for, or else the
	// dumps' newest timestamp. It is zero if nothing tells.
	Start time.Time `json:"start,omitzero"`
	// Variants is in the order of the result's.
	Variants []VariantPlan `json:"variants"`
	// Assumed lists what the import made up for, and what no dump can show.
	Assumed []string `json:"assumed"`
	// Unknown lists what may roll nodes that belong to none of the pools.
	Unknown []Unknown `json:"unknown,omitempty"`

	hidden // what a merge needs to make the plan again
}

// Known reports whether every pool of every variant has a verdict other than [RollsUnknown],
// and nothing else may roll nodes.
func (p *Plan) Known() bool {
	return len(p.Unknown) == 0 && !slices.ContainsFunc(p.Variants, func(v VariantPlan) bool {
		return slices.ContainsFunc(v.Pools, func(pool PoolPlan) bool { return pool.Rolls == RollsUnknown })
	})
}

// A VariantPlan is the plan under one variant. The fleet's totals are in its [VariantResult].
type VariantPlan struct {
	Name string `json:"name"`
	// Pools is in the order of the result's, followed by those that the import left out.
	Pools []PoolPlan `json:"pools"`
}

// Rolls is the answer to whether a pool's nodes will be replaced or updated.
type Rolls string

// The answers.
const (
	RollsYes     Rolls = "yes" // in at least one seed
	RollsNo      Rolls = "no"
	RollsBlocked Rolls = "blocked" // it has work pending, and no node is touched
	RollsUnknown Rolls = "unknown" // it turns on something that the dumps do not show
	RollsRefused Rolls = "refused" // the API server would not accept an edit
)

// A PoolPlan is the plan for one pool or Windows set. Its counts are the worst
// of any seed. Where the answer is unknown, they rest on a guess that Unknown states.
type PoolPlan struct {
	Name  string `json:"name"`
	Rolls Rolls  `json:"rolls"`
	// Upgrade is empty for a Windows set, and for a pool that was left out.
	Upgrade api.Strategy `json:"upgrade,omitempty"`
	Causes  []string     `json:"causes"`
	// Edits gives the causes in the terms of the dumps. If an edit is refused, or halts the pool, it has them all.
	Edits []Edit `json:"edits,omitempty"`
	// TakenBack names the causes that a later change returns to what they were at the start.
	TakenBack []string `json:"taken_back,omitempty"`
	// Wanted and Spurious count its rollouts that somebody asked for, and that nobody did.
	Wanted   int `json:"wanted_rollouts"`
	Spurious int `json:"spurious_rollouts"`

	Replicas      int32 `json:"replicas"`
	ReplicasAfter int32 `json:"replicas_after"`
	Created       bool  `json:"created,omitempty"`
	Deleted       bool  `json:"deleted,omitempty"`
	Paused        bool  `json:"paused,omitempty"`    // at the end
	Underway      bool  `json:"under_way,omitempty"` // in the dump
	LeftOut       bool  `json:"left_out,omitempty"`  // of the simulation

	Nodes           int       `json:"nodes_disrupted"`
	Rollout         Quantiles `json:"rollout_seconds"`
	PeakUnavailable int       `json:"peak_unavailable"`
	ExtraMachines   int       `json:"extra_machines"`
	Blocked         string    `json:"blocked,omitempty"`
	Unknown         []Unknown `json:"unknown,omitempty"`
	// Condition is what the cluster will show while the pool is blocked, such as "ValidMachineConfig=False".
	Condition string `json:"condition,omitempty"`
	// Refused says why the API server would not accept an edit. The counts are for the edits that it would.
	Refused string `json:"refused,omitempty"`
	// Notes are remarks that change no answer.
	Notes []string `json:"notes,omitempty"`
}

// An Edit is one field of one object that differs between the dumps.
type Edit struct {
	// Cause is the input that the field feeds, if there is one.
	Cause  string `json:"cause,omitempty"`
	Object string `json:"object"` // "KIND NAMESPACE/NAME"
	Field  string `json:"field"`
	// From or To is empty if the field is absent. Both are if the values are secret or long.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// An Unknown is something that the dumps do not show, and how to supply it.
type Unknown struct {
	Why    string `json:"why"`
	Supply string `json:"supply"`
}
