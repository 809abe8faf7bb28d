package scenarios

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies"
)

// describe returns as much of a scenario's result as is known before it runs.
func describe(s *Scenario, options *RunOptions) ScenarioResult {
	result := ScenarioResult{
		Name: s.Name, Description: s.Description, File: s.File, Source: string(s.Source), Flags: options.Flags,
		Assumptions: []string{}, GuessedTiming: []string{},
	}
	for i := range s.Variants {
		v := &s.Variants[i]
		result.Assumptions = union(result.Assumptions, assumptions(v.World)...)
		result.GuessedTiming = union(result.GuessedTiming, v.guessedTiming...)
		result.Variants = append(result.Variants, describeVariant(v, options))
	}
	return result
}

// assumptions names the claims that a world leans on.
func assumptions(w *spec.World) []string {
	all := names(w.Assume)
	if slices.ContainsFunc(w.Faults, func(f spec.Fault) bool { return f.Kind == spec.StaleStatus }) {
		all = append(all, string(spec.StaleStatus))
	}
	return all
}

func describeVariant(v *Variant, options *RunOptions) VariantResult {
	result := VariantResult{
		Name: v.Name, Base: cmp.Or(v.Base, v.Name), Sweep: v.Sweep,
		Policies: map[policies.Point]string{}, Layers: describeLayers(&v.selection),
		PlannedSeeds: options.seeds(v), FirstSeed: options.firstSeed(),
	}
	build := policy.Build{Operator: []string{spec.FirstVersion}, WMCO: []string{spec.FirstVersion}}
	if len(v.World.Clusters) > 0 {
		build.Release = v.World.Clusters[0].Release
	}
	for _, choice := range v.selection.Choices(build) {
		result.Policies[choice.Point] = choice.Name
	}
	for _, e := range v.expect {
		expectation := ExpectationResult{Metric: e.Metric, Pools: e.Pools, Min: max(e.Min, 0), Share: e.Share}
		if !math.IsInf(e.Max, 1) {
			expectation.Max = &e.Max
		}
		result.Expectations = append(result.Expectations, expectation)
	}
	for _, f := range v.World.Faults {
		result.Faults = append(result.Faults, FaultResult{Name: cmp.Or(f.Name, fmt.Sprintf("%s at %s", f.Kind, f.At))})
	}
	for _, p := range v.Model.Pools() {
		result.Pools = append(result.Pools, PoolResult{Name: p.Name, Replicas: p.Replicas})
	}
	return result
}

func describeLayers(s *policies.Selection) []PolicyLayer {
	var layers []PolicyLayer
	add := func(layer PolicyLayer, from policies.Layer) {
		layer.Preset = from.Preset
		for _, c := range from.Choices {
			choice := PolicyChoice{
				Point: c.Point, Name: c.Name, Ignore: c.Params.Ignore, Add: c.Params.Add,
				Janitor: c.Params.Janitor, MaxParallel: c.Params.MaxParallel, Reads: c.Params.Reads,
			}
			if grace := c.Params.TokenGrace; grace != nil {
				choice.TokenGrace = new(seconds(*grace))
			}
			layer.Policies = append(layer.Policies, choice)
		}
		if layer.Preset != "" || len(layer.Policies) > 0 {
			layers = append(layers, layer)
		}
	}
	add(PolicyLayer{}, s.Base)
	for _, l := range s.Operator {
		add(PolicyLayer{Operator: l.Version}, l.Layer)
	}
	for _, l := range s.WMCO {
		add(PolicyLayer{WMCO: l.Version}, l.Layer)
	}
	for _, l := range s.Release {
		add(PolicyLayer{Release: l.Release.String()}, l.Layer)
	}
	return layers
}

// union adds names to a sorted set.
func union(set []string, names ...string) []string {
	for _, name := range names {
		if i, found := slices.BinarySearch(set, name); !found {
			set = slices.Insert(set, i, name)
		}
	}
	return set
}
