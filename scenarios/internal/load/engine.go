package load

import (
	"slices"

	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/result"
)

// Remodel returns the model of another world, on the variant's engine.
func Remodel(v *result.Variant, world *spec.World) (*model.Model, error) {
	m, err := model.New(world)
	if err != nil || v.Model.Engine() == nil {
		return m, err
	}
	return m.On(v.Model.Engine())
}

// EngineName names a variant's engine. It is empty for the model.
func EngineName(v *result.Variant) string {
	if v == nil || v.Model == nil || v.Model.Engine() == nil {
		return ""
	}
	return v.Model.Engine().Name
}

// lowerDefaultSeeds does so if any variant has an engine. The others follow, or their means would be of other seeds.
func lowerDefaultSeeds(s *result.Scenario) {
	if !slices.ContainsFunc(s.Variants, func(v result.Variant) bool { return EngineName(&v) != "" }) {
		return
	}
	for i := range s.Variants {
		if v := &s.Variants[i]; OriginOf(v).Document.Seeds == 0 {
			v.Seeds = document.DefaultEngineSeeds
		}
	}
}

// SearchRuns returns how many random histories to try on a variant's engine unless told otherwise,
// or zero to leave that to the search. It refuses a search that would make what the engine cannot run.
func SearchRuns(v *result.Variant) (int, error) {
	if EngineName(v) == "" || OriginOf(v).Document == nil {
		return 0, nil
	}
	table := OriginOf(v).Document.Explore
	switch {
	case table.RandomFleets:
		return 0, table.Errorf("random_fleets", "random fleets have HyperShift and Windows clusters, which the engine %q cannot run", EngineName(v))
	case table.Runs > 0:
		return 0, nil
	}
	return document.DefaultEngineRuns, nil
}
