package scenarios

import (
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

	forecast *forecast.Forecast
}

// Import reads what "kubectl get -o yaml" or "-o json" prints. Each of dumps is
// a file, a folder, or "-" for standard input, and together they hold one fleet.
func Import(dumps []string, options ImportOptions) (*Fleet, error) {
	f, source, err := importer.Import(dumps, options)
	if err != nil {
		return nil, err
	}
	return &Fleet{Source: source, Warnings: f.Warnings(), forecast: f}, nil
}

// Scenario compiles the fleet, as [Parse] would its source if that were saved as file.
func (f *Fleet) Scenario(file string, options LoadOptions) (*Scenario, error) {
	return load.Compile(file, f.Source, f.forecast.Document, options)
}

// Plan reads the result of running s, which [Fleet.Scenario] returned.
func (f *Fleet) Plan(s *Scenario, r *Result) *Plan { return plan.Make(f.forecast, s, r) }
