package scenarios

import (
	"errors"

	"github.com/rollsim/rollsim/scenarios/internal/forecast"
	"github.com/rollsim/rollsim/scenarios/internal/importer"
	"github.com/rollsim/rollsim/scenarios/internal/load"
	"github.com/rollsim/rollsim/scenarios/internal/plan"
)

// A Fleet is a scenario made from dumps of real clusters.
type Fleet struct {
	// Source is the scenario as a file. Its comments list what was ignored or assumed.
	Source []byte
	// Warnings tells of objects that could not be taken as they are. Each names its place.
	Warnings []string

	forecast *forecast.Forecast // nil if the fleet was built by hand
	imported string             // Source, as Import left it
}

// Import reads what "kubectl get -o yaml" or "-o json" prints. Each of dumps is
// a file, a folder, or "-" for standard input, and together they hold one fleet.
func Import(dumps []string, options ImportOptions) (*Fleet, error) {
	f, source, err := importer.Import(dumps, options)
	if err != nil {
		return nil, err
	}
	return &Fleet{Source: source, Warnings: f.Warnings(), forecast: f, imported: string(source)}, nil
}

// Scenario compiles the fleet, as [Parse] would its source if that were saved as file.
func (f *Fleet) Scenario(file string, options LoadOptions) (*Scenario, error) {
	if f == nil {
		return nil, errors.New("the fleet is nil")
	}
	if f.forecast == nil || string(f.Source) != f.imported {
		return Parse(file, f.Source, options)
	}
	// The document knows the lines of the change file, so its errors can name them.
	return load.Compile(file, f.Source, f.forecast.Document, options)
}

// Plan reads the result of running s, which [Fleet.Scenario] returned.
// Given anything else, or a fleet that [Import] did not make, it answers [RollsUnknown] for each pool.
func (f *Fleet) Plan(s *Scenario, r *Result) *Plan {
	if f == nil || f.forecast == nil {
		return plan.Make(&forecast.Forecast{}, nil, r)
	}
	return plan.Make(f.forecast, s, r)
}
