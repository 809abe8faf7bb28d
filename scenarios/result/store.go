package result

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/rollsim/rollsim/scenarios/internal/jsonfile"
	"github.com/rollsim/rollsim/scenarios/internal/private"
	"github.com/rollsim/rollsim/scenarios/internal/shard"
)

// stored is a result as a file holds it.
type stored struct {
	*Result
	Extras []shard.Scenario `json:"merge,omitempty"`
	Basis  json.RawMessage  `json:"merge_plan,omitempty"`
}

// WriteJSON writes the result in the form that [Read] reads.
func (r *Result) WriteJSON(w io.Writer) error {
	const depth = 6 // each run, pool and metric gets one line
	s := stored{Result: r, Extras: private.Get[[]shard.Scenario](r)}
	if r.Plan != nil && s.Extras != nil {
		s.Basis = private.Get[json.RawMessage](r.Plan)
	}
	return jsonfile.Write(w, s, depth)
}

// Read reads a result that this release or an earlier one stored. Errors call it file.
func Read(file string, data []byte) (*Result, error) {
	var head struct {
		Format    *int            `json:"format"`
		Scenarios json.RawMessage `json:"scenarios"`
	}
	err := jsonfile.Read(data, &head)
	s := stored{Result: &Result{}}
	switch {
	case err != nil:
	case head.Format != nil && *head.Format != jsonfile.Format:
		err = fmt.Errorf("it has format %d, and this version of sim reads format %d", *head.Format, jsonfile.Format)
	case head.Format == nil || !bytes.HasPrefix(head.Scenarios, []byte("[")):
		err = errors.New(`not a result of "sim run --format json"`)
	default:
		err = jsonfile.Read(data, &s)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if s.Extras != nil {
		private.Set(s.Result, s.Extras)
	}
	if s.Plan != nil && s.Basis != nil {
		private.Set(s.Plan, s.Basis)
	}
	for i := range min(len(s.Extras), len(s.Scenarios)) {
		s.Scenarios[i].File = s.Extras[i].File
	}
	return s.Result, nil
}
