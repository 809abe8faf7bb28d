package run

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/load"
	"github.com/rollsim/rollsim/scenarios/result"
	"github.com/rollsim/rollsim/sim"
)

// describe returns as much of a scenario's result as is known before it runs.
func describe(s *result.Scenario, options *Options) result.ScenarioResult {
	described := result.ScenarioResult{
		Name: s.Name, Description: s.Description, File: s.File, Source: string(s.Source), Flags: options.Flags,
		Assumptions: []string{}, GuessedTiming: []string{},
	}
	for i := range s.Variants {
		v := &s.Variants[i]
		described.Assumptions = Union(described.Assumptions, Assumptions(v.World)...)
		described.GuessedTiming = Union(described.GuessedTiming, load.OriginOf(v).GuessedTiming...)
		described.Variants = append(described.Variants, describeVariant(v, options))
	}
	return described
}

// Assumptions names the claims that a world relies on, and that upstream's source does not bear out.
func Assumptions(w *spec.World) []string {
	all := Names(w.Assume)
	if slices.ContainsFunc(w.Faults, func(f spec.Fault) bool { return f.Kind == spec.StaleStatus }) {
		all = append(all, string(spec.StaleStatus))
	}
	return all
}

func describeVariant(v *result.Variant, options *Options) result.VariantResult {
	described := result.VariantResult{
		Name: v.Name, Base: cmp.Or(v.Base, v.Name), Sweep: v.Sweep, Policies: map[policies.Point]string{},
		PlannedSeeds: options.seeds(v), FirstSeed: options.firstSeed(), Engine: load.EngineName(v),
	}
	if first := v.World.FirstChange(); first != sim.Never {
		described.FirstChangeSeconds = new(Seconds(first))
	}
	origin := load.OriginOf(v)
	if origin.HasPolicies(v) { // those that Go code supplied have no names
		build := policy.Build{Operator: []string{spec.FirstVersion}, WMCO: []string{spec.FirstVersion}}
		if len(v.World.Clusters) > 0 {
			build.Release = v.World.Clusters[0].Release
		}
		for _, choice := range origin.Selection.Choices(build) {
			described.Policies[choice.Point] = choice.Name
		}
		described.Layers = describeLayers(&origin.Selection)
	}
	for _, e := range origin.Expect {
		expectation := result.ExpectationResult{
			Metric: e.Metric, Invariant: e.Invariant, Pools: e.Pools, Min: max(e.Min, 0), Share: e.Share,
		}
		if !math.IsInf(e.Max, 1) {
			expectation.Max = &e.Max
		}
		described.Expectations = append(described.Expectations, expectation)
	}
	for _, own := range origin.Registry.Invariants() {
		described.Invariants = append(described.Invariants, result.InvariantResult{Name: own.Name, Summary: own.Summary})
	}
	for _, f := range v.World.Faults {
		name := cmp.Or(f.Name, fmt.Sprintf("%s at %s", f.Kind, f.At))
		described.Faults = append(described.Faults, result.FaultResult{Name: name})
	}
	for _, p := range v.Model.Pools() {
		described.Pools = append(described.Pools, result.PoolResult{Name: p.Name, Replicas: p.Replicas})
	}
	return described
}

func describeLayers(s *policies.Selection) []result.PolicyLayer {
	var layers []result.PolicyLayer
	add := func(layer result.PolicyLayer, from policies.Layer) {
		layer.Preset = from.Preset
		for _, c := range from.Choices {
			choice := result.PolicyChoice{
				Point: c.Point, Name: c.Name, Ignore: c.Params.Ignore, Add: c.Params.Add,
				Janitor: c.Params.Janitor, MaxParallel: c.Params.MaxParallel, Reads: c.Params.Reads,
				Parameters: c.Params.Own(),
			}
			if grace := c.Params.TokenGrace; grace != nil {
				choice.TokenGrace = new(Seconds(*grace))
			}
			layer.Policies = append(layer.Policies, choice)
		}
		if layer.Preset != "" || len(layer.Policies) > 0 {
			layers = append(layers, layer)
		}
	}
	add(result.PolicyLayer{}, s.Base)
	for _, l := range s.Operator {
		add(result.PolicyLayer{Operator: l.Version}, l.Layer)
	}
	for _, l := range s.WMCO {
		add(result.PolicyLayer{WMCO: l.Version}, l.Layer)
	}
	for _, l := range s.Release {
		add(result.PolicyLayer{Release: l.Release.String()}, l.Layer)
	}
	return layers
}

// Union adds names to a sorted set.
func Union(set []string, names ...string) []string {
	for _, name := range names {
		if i, found := slices.BinarySearch(set, name); !found {
			set = slices.Insert(set, i, name)
		}
	}
	return set
}

// Names converts typed names to strings.
func Names[S ~string](list []S) []string {
	all := make([]string, len(list))
	for i, name := range list {
		all[i] = string(name)
	}
	return all
}
