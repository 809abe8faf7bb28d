package scenarios

import (
	"github.com/rollsim/rollsim/scenarios/internal/jsonfile"
	"github.com/rollsim/rollsim/scenarios/result"
)

// What the functions of this package return. Package [result] describes each.
//
//nolint:revive // the comments are on the types that these name
type (
	Affected          = result.Affected
	Coverage          = result.Coverage
	Difference        = result.Difference
	Discovery         = result.Discovery
	Envelope          = result.Envelope
	ExpectationResult = result.ExpectationResult
	Explanation       = result.Explanation
	Exploration       = result.Exploration
	ExtraMachines     = result.ExtraMachines
	FaultResult       = result.FaultResult
	Finding           = result.Finding
	Group             = result.Group
	Interval          = result.Interval
	Link              = result.Link
	Miss              = result.Miss
	Plan              = result.Plan
	PolicyChoice      = result.PolicyChoice
	PolicyLayer       = result.PolicyLayer
	PoolPlan          = result.PoolPlan
	PoolResult        = result.PoolResult
	Quantiles         = result.Quantiles
	Range             = result.Range
	Removal           = result.Removal
	Replay            = result.Replay
	Result            = result.Result
	Rolls             = result.Rolls
	RunResult         = result.RunResult
	Scenario          = result.Scenario
	ScenarioResult    = result.ScenarioResult
	Search            = result.Search
	Shard             = result.Shard
	Story             = result.Story
	Summary           = result.Summary
	SweepPoint        = result.SweepPoint
	Unknown           = result.Unknown
	Variant           = result.Variant
	VariantPlan       = result.VariantPlan
	VariantResult     = result.VariantResult
)

// The answers of a plan.
const (
	RollsYes     = result.RollsYes
	RollsNo      = result.RollsNo
	RollsBlocked = result.RollsBlocked
	RollsUnknown = result.RollsUnknown
	RollsRefused = result.RollsRefused
)

// ReadResult reads a result that this release or an earlier one stored. Errors call it file.
func ReadResult(file string, data []byte) (*Result, error) { return result.Read(file, data) }

// ReadExploration is [ReadResult] for a search.
func ReadExploration(file string, data []byte) (*Exploration, error) {
	return result.ReadExploration(file, data)
}

// IsExploration reports whether a file, even a truncated one, was written by a search.
func IsExploration(data []byte) bool {
	return jsonfile.FirstField(data, "search", "scenarios") == "search"
}
