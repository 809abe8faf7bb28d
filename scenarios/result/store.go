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
	if r == nil {
		return errors.New("there is no result to write")
	}
	s := written{Result: r, Plan: r.Plan, Extras: private.Get[[]shard.Scenario](r)}
	s.Scenarios = convert(r.Scenarios, func(s *ScenarioResult) writtenScenario {
		return writtenScenario{s, convert(s.Variants, newWrittenVariant)}
	})
	if r.Plan != nil && s.Extras != nil {
		s.Basis = private.Get[json.RawMessage](r.Plan)
	}
	const depth = 6 // each run, pool and metric gets one line
	return jsonfile.Write(w, s, depth)
}

// Read reads a result that this release or an earlier one stored. Errors call it file.
func Read(file string, data []byte) (*Result, error) {
	s, err := readStored(data)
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

func readStored(data []byte) (*stored, error) {
	// The format is read first, since a file of another one may not decode at all.
	var head struct {
		Format    *int            `json:"format"`
		Scenarios json.RawMessage `json:"scenarios"`
	}
	if err := jsonfile.Read(data, &head); err != nil {
		return nil, err
	}
	switch {
	case head.Format != nil && *head.Format != jsonfile.Format:
		return nil, otherFormat(*head.Format)
	case head.Format == nil || !bytes.HasPrefix(head.Scenarios, []byte("[")):
		return nil, errors.New(`not a result of "sim run --format json"`)
	}
	s := &stored{Result: &Result{}}
	return s, jsonfile.Read(data, s)
}

func otherFormat(format int) error {
	return fmt.Errorf("it has format %d, and this version of sim reads format %d", format, jsonfile.Format)
}
