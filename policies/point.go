package policies

import (
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/spec"
)

// A Point is a decision that a policy makes.
type Point string

// A declaration is all that is known of a decision point outside the controller that asks it.
// Scenario files, flags, listings, completion and the search all read it.
type declaration struct {
	point Point
	// processes run the point, so it is their versions that ship its policy.
	processes []spec.Process
	// upstream and recommended are the presets' policies.
	upstream, recommended string
	// upstreamSince, if set, is upstream's policy from one release stream on.
	upstreamSince laterPolicy
	// parameters are those that all its policies take.
	parameters []Parameter
	// install, if set, runs after any policy's own, to tell the model what does not depend on the policy.
	install func(*policy.Set, Params)
	// policies are the built-in ones. [Builtin] fills in their Point.
	policies []Policy
}

type laterPolicy struct {
	stream int // as [api.Release.Stream] counts: 23 for 4.23
	name   string
}

// Points lists the decision points.
func Points() []Point {
	points := make([]Point, len(declarations))
	for i := range declarations {
		points[i] = declarations[i].point
	}
	return points
}

// declaration returns an empty one for a point that does not exist.
func (p Point) declaration() *declaration {
	for i := range declarations {
		if declarations[i].point == p {
			return &declarations[i]
		}
	}
	return &declaration{}
}

// Processes lists the processes that run the point's policy.
func (p Point) Processes() []spec.Process { return slices.Clone(p.declaration().processes) }

// Parameters lists the parameters that all of the point's policies take.
func (p Point) Parameters() []Parameter { return slices.Clone(p.declaration().parameters) }

// Params lists the names of [Point.Parameters].
func (p Point) Params() []string {
	var names []string
	for _, parameter := range p.declaration().parameters {
		names = append(names, parameter.Describe().Name)
	}
	return names
}

// A Preset is a choice of policy at every point.
type Preset string

// The presets.
const (
	Upstream    Preset = "upstream"
	Recommended Preset = "recommended"
)

// Choices returns the preset's policies for a cluster of this release, in the order of [Points].
func (p Preset) Choices(release api.Release) []Choice { return p.appendChoices(nil, release) }

func (p Preset) appendChoices(choices []Choice, release api.Release) []Choice {
	for i := range declarations {
		d := &declarations[i]
		choices = append(choices, Choice{Point: d.point, Name: d.policyOf(p, release)})
	}
	return choices
}

// Names lists the policies that the preset has at one point, in any release.
func (p Preset) Names(point Point) []string {
	d := point.declaration()
	oldest, newest := d.policyOf(p, api.Release{}), d.policyOf(p, api.Release{Major: 99})
	return slices.Compact([]string{oldest, newest})
}

func (d *declaration) policyOf(preset Preset, release api.Release) string {
	switch {
	case preset == Recommended:
		return d.recommended
	case d.upstreamSince.name != "" && release.Stream() >= d.upstreamSince.stream:
		return d.upstreamSince.name
	default:
		return d.upstream
	}
}
