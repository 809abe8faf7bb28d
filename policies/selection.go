package policies

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/spec"
)

// A Preset is a choice of policy at every point.
type Preset string

// The presets.
const (
	Upstream    Preset = "upstream"
	Recommended Preset = "recommended"
)

// Choices returns the preset's policies for a cluster of this release, in the order of [Points].
func (p Preset) Choices(release api.Release) []Choice {
	names := []string{"full-hash", "keep-by-platform", "native-counters", "guarded", "delete-when-absent", "count-updating", "per-machineset"}
	if release.Stream() >= 23 {
		names[4] = "keep-while-pool-has-source"
	}
	if p == Recommended {
		names = []string{"versioned-hash", "reference-counted", "observed-machines", "guarded", "declared-intent", "count-unavailable", "ledger"}
	}
	choices := make([]Choice, len(names))
	for i, point := range Points() {
		choices[i] = Choice{Point: point, Name: names[i]}
	}
	return choices
}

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
func (s *Selection) Choices(build policy.Build) []Choice {
	choices := cmp.Or(s.Base.Preset, Upstream).Choices(build.Release)
	apply := func(l Layer) {
		if l.Preset != "" {
			choices = l.Preset.Choices(build.Release)
		}
		for _, c := range l.Choices {
			if i := slices.Index(Points(), c.Point); i >= 0 {
				choices[i] = c
			}
		}
	}
	lineage := func(versions []string, layers []VersionLayer) {
		for _, version := range versions {
			for _, l := range layers {
				if l.Version == version {
					apply(l.Layer)
				}
			}
		}
	}
	apply(Layer{Choices: s.Base.Choices})
	lineage(build.Operator, s.Operator)
	lineage(build.WMCO, s.WMCO)
	for _, l := range s.Release {
		if build.Release != (api.Release{}) && l.Release.Allows(build.Release) {
			apply(l.Layer)
		}
	}
	return choices
}

func (s *Selection) layers() []Layer {
	layers := []Layer{{Choices: Upstream.Choices(api.Release{})}, s.Base}
	for _, l := range slices.Concat(s.Operator, s.WMCO) {
		layers = append(layers, l.Layer)
	}
	for _, l := range s.Release {
		layers = append(layers, l.Layer)
	}
	return layers
}

// Source turns a selection into policies. It fails if one is not in the registry.
func (r Registry) Source(s Selection) (policy.Source, error) {
	for _, l := range s.layers() {
		if l.Preset != "" && l.Preset != Upstream && l.Preset != Recommended {
			return nil, fmt.Errorf("unknown preset %q", l.Preset)
		}
		for _, c := range l.Choices {
			if r.index(c.Point, c.Name) < 0 {
				return nil, fmt.Errorf("unknown %s policy %q", c.Point, c.Name)
			}
		}
	}
	return func(build policy.Build) policy.Set {
		var set policy.Set
		for _, c := range s.Choices(build) {
			r.policies[r.index(c.Point, c.Name)].Install(&set, c.Params)
			if c.Point == Windows {
				set.MaxParallel = cmp.Or(c.Params.MaxParallel, 1)
			}
		}
		return set
	}, nil
}
