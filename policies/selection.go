package policies

import (
	"fmt"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/spec"
)

// A Choice picks the policy for one point.
type Choice struct {
	Point  Point
	Name   string
	Params Params
}

// A Layer chooses policies: first the preset's, if it has one, then single ones.
type Layer struct {
	Preset  Preset
	Choices []Choice
}

// A Selection says which code runs: Base from the start, over the upstream
// preset, and the other layers in the processes of their versions.
type Selection struct {
	Base     Layer
	Operator []VersionLayer
	WMCO     []VersionLayer
	Release  []ReleaseLayer // where several allow a release, the later wins
}

// A VersionLayer holds from the moment that a version runs.
type VersionLayer struct {
	Version string
	Layer
}

// A ReleaseLayer holds in the control planes whose release it allows.
type ReleaseLayer struct {
	Release spec.Constraint
	Layer
}

// Choices returns the policies that a build ships, in the order of [Points].
func (s *Selection) Choices(build policy.Build) []Choice { return s.appendChoices(nil, build) }

// appendChoices takes an empty list, so that each start of a process need not allocate one.
func (s *Selection) appendChoices(choices []Choice, build policy.Build) []Choice {
	choices = Upstream.appendChoices(choices, build.Release)
	for _, l := range s.layersOf(build) {
		if l.Preset != "" {
			choices = l.Preset.appendChoices(choices[:0], build.Release)
		}
		for _, c := range l.Choices {
			if i := slices.IndexFunc(choices, func(earlier Choice) bool { return earlier.Point == c.Point }); i >= 0 {
				choices[i] = c
			}
		}
	}
	return choices
}

// layersOf returns the layers that hold in a build. The later wins.
func (s *Selection) layersOf(build policy.Build) []Layer {
	layers := []Layer{s.Base}
	layers = appendVersions(layers, s.Operator, build.Operator)
	layers = appendVersions(layers, s.WMCO, build.WMCO)
	for _, l := range s.Release {
		if build.Release != (api.Release{}) && l.Release.Allows(build.Release) {
			layers = append(layers, l.Layer)
		}
	}
	return layers
}

// appendVersions goes by the order in which the versions ran, since each ships what its predecessor did.
func appendVersions(layers []Layer, declared []VersionLayer, ran []string) []Layer {
	for _, version := range ran {
		for _, l := range declared {
			if l.Version == version {
				layers = append(layers, l.Layer)
			}
		}
	}
	return layers
}

// allLayers returns every layer that may hold in some build.
func (s *Selection) allLayers() []Layer {
	layers := []Layer{{Preset: Upstream}, s.Base}
	for _, l := range slices.Concat(s.Operator, s.WMCO) {
		layers = append(layers, l.Layer)
	}
	for _, l := range s.Release {
		layers = append(layers, l.Layer)
	}
	return layers
}

// Source turns a selection into policies. It fails if one is not in the registry, or with [Registry.Err].
func (r Registry) Source(s Selection) (policy.Source, error) {
	if r.err != nil {
		return nil, r.err
	}
	for _, l := range s.allLayers() {
		if err := r.checkLayer(l); err != nil {
			return nil, err
		}
	}
	return func(build policy.Build) policy.Set {
		var set policy.Set
		var room [8]Choice
		for _, c := range s.appendChoices(room[:0], build) {
			r.policies[r.index(c.Point, c.Name)].Install(&set, c.Params)
			if install := c.Point.declaration().install; install != nil {
				install(&set, c.Params)
			}
		}
		return set
	}, nil
}

func (r Registry) checkLayer(l Layer) error {
	choices := slices.Clone(l.Choices)
	switch l.Preset {
	case "":
	case Upstream, Recommended:
		choices = append(choices, l.Preset.Choices(api.Release{})...)
	default:
		return fmt.Errorf("unknown preset %q", l.Preset)
	}
	for _, c := range choices {
		if r.index(c.Point, c.Name) < 0 {
			return fmt.Errorf("unknown %s policy %q", c.Point, c.Name)
		}
	}
	return nil
}
