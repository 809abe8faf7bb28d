package result

import (
	"errors"
	"fmt"
	"io"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/internal/jsonfile"
)

// An Exploration is the result of a search. Like a [Result], it holds no wall-clock time.
type Exploration struct {
	Format  int    `json:"format"`
	Version string `json:"version"`
	Search  Search `json:"search"`
	// Partial is true if the search was interrupted.
	Partial bool  `json:"partial,omitempty"`
	Shard   Shard `json:"shard,omitzero"`

	Runs int `json:"runs"`
	// Invalid counts the histories that were not run, since the scenario's own changes rule them out.
	Invalid int `json:"invalid"`
	// Takeovers counts the histories that began under upstream's policies, and
	// Inherited those in which they did harm before they were replaced.
	Takeovers int        `json:"takeovers"`
	Inherited int        `json:"inherited"`
	Changes   []Coverage `json:"changes"`
	Faults    []Coverage `json:"faults"`
	// ExcusedActs is the sum of that metric over the searched variant's runs, and Excused has it by reason.
	// Both are nil in what the first release stored, which did not count them.
	ExcusedActs *int       `json:"excused_acts,omitempty"`
	Excused     []Coverage `json:"excused,omitzero"`
	// Apart counts, by reason, the violations that are Cluster API's own. No policy can prevent them, so they are no discovery.
	Apart []Coverage `json:"apart,omitempty"`
	// Comparisons has a row for each kind of finding that either variant showed, in a search against a baseline.
	Comparisons []Comparison `json:"comparisons,omitempty"`
	Discoveries []Discovery  `json:"discoveries"`
}

// A Search is what was searched, and how far.
type Search struct {
	Scenario string `json:"scenario"`
	Variant  string `json:"variant"`
	// Engine names what ran Cluster API's controllers. It is empty for the model.
	Engine string `json:"engine,omitempty"`
	// Policies holds the variant's preset and each POINT=NAME chosen over it, with the flags applied.
	Policies []string `json:"policies,omitempty"`
	// Parameters holds POINT.PARAMETER=VALUE for each parameter of those policies that was set.
	Parameters []string `json:"parameters,omitempty"`
	// Against is nil unless only what another variant lacks was reported.
	Against *Baseline `json:"against,omitempty"`
	// Invariants names those that the program added to the built-in rules.
	Invariants []string `json:"invariants,omitempty"`
	// Seek holds the metrics whose findings counted besides the violations.
	Seek []record.Metric `json:"seek,omitempty"`
	// Digest identifies the scenario, with the flags applied.
	Digest      string   `json:"digest"`
	Assumptions []string `json:"assumptions"`
	// Cases is how many histories were asked for; zero if only time bounded them.
	Cases     int    `json:"cases"`
	FirstSeed uint64 `json:"first_seed"`
	// Envelope is nil in a systematic search, which tries each of Calls as failed and as
	// applied but failed, and each of Writes as the last before a crash.
	Envelope *Envelope `json:"envelope,omitempty"`
	Calls    int       `json:"calls,omitempty"`
	Writes   int       `json:"writes,omitempty"`
}

// A Baseline is the variant that a [Search] was compared with. Its fields mean what the search's do.
type Baseline struct {
	Variant    string   `json:"variant"`
	Policies   []string `json:"policies,omitempty"`
	Parameters []string `json:"parameters,omitempty"`
}

// A Comparison counts the histories that showed one kind of finding, in a search against a [Baseline].
type Comparison struct {
	Metric record.Metric `json:"metric"`
	Reason record.Reason `json:"reason"` // of an invariant, its name
	Pools  string        `json:"pools"`  // as in a [Discovery]
	// Baseline counts those in which the baseline had it.
	Baseline int `json:"baseline"`
	// Each history in which the searched variant had it is one of three. In a Shared one, the baseline had it in
	// the same pool. In a Steady one it did not, and the searched variant had it in most seeds. In a Rare one it
	// did not either, but the finding depends on timing.
	Shared int `json:"shared"`
	Steady int `json:"steady"`
	Rare   int `json:"rare"`
}

// LeftOut counts the histories whose finding is not reported. A rare one is put down
// to luck if the baseline had the same kind of finding in any history.
func (c *Comparison) LeftOut() int {
	if c.Baseline > 0 {
		return c.Shared + c.Rare
	}
	return c.Shared
}

// An Envelope is the limits of a random search: its scenario's [explore] table, filled in.
type Envelope struct {
	Changes              []string `json:"changes"`
	Faults               []string `json:"faults"`
	MaxChanges           int      `json:"max_changes"`
	MaxFaults            int      `json:"max_faults"`
	MaxLagSeconds        float64  `json:"max_lag_seconds"`
	MaxMachineLagSeconds float64  `json:"max_machine_lag_seconds"`
	MaxDownSeconds       float64  `json:"max_down_seconds"`
	HorizonSeconds       float64  `json:"horizon_seconds"`
	Takeover             bool     `json:"takeover"`
	RandomFleets         bool     `json:"random_fleets,omitempty"`
	// SparesMachineCreation is true if no fault lost the response when Cluster API created a Machine.
	SparesMachineCreation bool `json:"spares_machine_creation,omitempty"`
}

// Coverage says how often a kind of change was made, a kind of fault took effect, or a reason came up.
type Coverage struct {
	Kind  string `json:"kind"`
	Runs  int    `json:"runs"`
	Times int    `json:"times"`
}

// A Discovery is one kind of violation, with the simplest history found that shows it.
type Discovery struct {
	Metric record.Metric `json:"metric"`
	// Invariant, if set, narrows [record.InvariantViolations] to one invariant's.
	Invariant string `json:"invariant,omitempty"`
	// Pools is the sort of pool: "replace", "in-place" or "windows".
	Pools string `json:"pools"`
	// Reason narrows the kind further in a search against a [Baseline].
	Reason record.Reason `json:"reason,omitempty"`
	// Rare is true if that search found no history that is steady; see [Comparison].
	Rare bool `json:"rare,omitempty"`
	Runs int  `json:"runs"` // that showed it
	// Seed and Found are those of the history that was shrunk, and how many changes and faults it had.
	Seed  uint64 `json:"seed"`
	Found int    `json:"found"`

	Changes int     `json:"changes"`
	Faults  int     `json:"faults"`
	Finding Finding `json:"finding"`
	// File is a name for Source, which is a scenario whose expectation states the violation.
	File   string `json:"file"`
	Source string `json:"source"`
}

// WriteJSON writes the exploration in the form that [ReadExploration] reads.
func (e *Exploration) WriteJSON(w io.Writer) error {
	if e == nil {
		return errors.New("there is no exploration to write")
	}
	const depth = 3 // each field of a discovery gets one line
	return jsonfile.Write(w, e, depth)
}

// ReadExploration reads an exploration that this release or an earlier one stored. Errors call it file.
func ReadExploration(file string, data []byte) (*Exploration, error) {
	var e Exploration
	err := jsonfile.Read(data, &e)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", file, err)
	case e.Search.Digest == "":
		return nil, fmt.Errorf(`%s: not a result of "sim explore --format json"`, file)
	case e.Format != jsonfile.Format:
		return nil, fmt.Errorf("%s: %w", file, otherFormat(e.Format))
	}
	return &e, nil
}
