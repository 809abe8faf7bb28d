package scenarios

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/internal/jsonfile"
)

// resultFormat changes only if a field goes or changes its meaning.
const resultFormat = 1

// stored is a result as a file holds it.
type stored struct {
	*Result
	Extras []scenarioExtras `json:"merge,omitempty"`
	Basis  *planBasis       `json:"merge_plan,omitempty"`
}

// scenarioExtras is what a shard stores beyond its result, so that [Merge] can
// tally its runs again. Only the version that wrote it reads it.
type scenarioExtras struct {
	File string        `json:"file"`
	Runs [][]runExtras `json:"runs"` // by variant, then as its Runs
}

// runExtras is what a tally needs of an outcome, besides its [RunResult].
type runExtras struct {
	Pools   []poolExtras   `json:"pools"`
	Strikes []int          `json:"strikes,omitempty"`
	Extra   []record.Extra `json:"extra,omitempty"`
}

type poolExtras struct {
	// Values is an array, since the names would take ten times the space.
	Values [len(record.Values{})]int64 `json:"values"`
	Causes []string                    `json:"causes,omitempty"`
}

// WriteJSON writes the result in the form that [ReadResult] reads.
func (r *Result) WriteJSON(w io.Writer) error {
	const depth = 6 // each run, pool and metric gets one line
	s := stored{Result: r, Extras: r.extras}
	if r.Plan != nil && r.extras != nil {
		s.Basis = r.Plan.basis
	}
	return jsonfile.Write(w, s, depth)
}

// ReadResult reads a result that this release or an earlier one stored. Errors call it file.
func ReadResult(file string, data []byte) (*Result, error) {
	var head struct {
		Format    *int            `json:"format"`
		Scenarios json.RawMessage `json:"scenarios"`
	}
	data, err := jsonfile.Text(data)
	if err == nil {
		err = jsonfile.Read(data, &head)
	}
	s := stored{Result: &Result{}}
	switch {
	case err != nil:
	case head.Format != nil && *head.Format != resultFormat:
		err = fmt.Errorf("it has format %d, and this version of sim reads format %d", *head.Format, resultFormat)
	case head.Format == nil || !bytes.HasPrefix(head.Scenarios, []byte("[")):
		err = errors.New(`not a result of "sim run --format json"`)
	default:
		err = jsonfile.Read(data, &s)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if s.extras = s.Extras; s.Plan != nil {
		s.Plan.basis = s.Basis
	}
	for i := range min(len(s.extras), len(s.Scenarios)) {
		s.Scenarios[i].File = s.extras[i].File
	}
	return s.Result, nil
}
