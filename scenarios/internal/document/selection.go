package document

import (
	"slices"

	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/text"
)

// The points that each kind of process decides.
var (
	OperatorPoints = []policies.Point{policies.Rollout, policies.Secrets, policies.Completion, policies.Mirror}
	WMCOPoints     = []policies.Point{policies.Windows}
	ReleasePoints  = []policies.Point{policies.Planner, policies.Mirror, policies.InPlace}
)

func (c *compiler) selection() {
	v, s := c.doc.Variants[0], &c.out.Selection
	s.Base = c.layer(v.Layer, "", policies.Points())
	s.Operator = c.versions(v.Operator, "operator", OperatorPoints, func(change Change) string { return change.Operator })
	s.WMCO = c.versions(v.WMCO, "wmco", WMCOPoints, func(change Change) string { return change.WMCO })
	for _, l := range v.Release {
		constraint, err := spec.ParseConstraint(l.Name)
		if err != nil {
			c.fail(l.Table, "", "%w", err)
		}
		s.Release = append(s.Release, policies.ReleaseLayer{Release: constraint, Layer: c.layer(l.Layer, "release", ReleasePoints)})
	}
	var err error
	if c.out.Policies, err = c.registry.Source(*s); err != nil {
		c.fail(v.Table, "", "%w", err)
	}
}

func (c *compiler) versions(layers Layers, key string, points []policies.Point, starts func(Change) string) []policies.VersionLayer {
	var out []policies.VersionLayer
	for _, l := range layers {
		if l.Name != spec.FirstVersion && !slices.ContainsFunc(c.doc.Changes, func(change Change) bool { return starts(change) == l.Name }) {
			c.warn(l.Table, "", "no change has %s = %q, so these policies never run", key, l.Name)
		}
		out = append(out, policies.VersionLayer{Version: l.Name, Layer: c.layer(l.Layer, key, points)})
	}
	return out
}

func (c *compiler) layer(l Layer, key string, points []policies.Point) policies.Layer {
	out := policies.Layer{Preset: l.Preset}
	for _, choice := range l.Policies {
		t := Table{origin: choice.origin}
		if !slices.Contains(points, choice.Point) {
			c.fail(t, "", "%s does not decide %s; under %[1]s, choose from %[3]s", key, choice.Point, text.Join(points))
		}
		var names []string
		for _, p := range c.registry.Policies(choice.Point) {
			names = append(names, p.Name)
		}
		name, err := text.Choose(string(choice.Point)+" policy", choice.Name, names)
		if err != nil {
			c.fail(t, "", "%w", err)
		}
		for _, input := range choice.Params.Ignore {
			c.scopeOf(t, "ignore", input)
		}
		for _, input := range choice.Params.Add {
			if c.scopeOf(t, "add", input); slices.Contains(choice.Params.Ignore, input) {
				c.fail(t, "add", "%q is both added and ignored", input)
			}
		}
		choice.Name = name
		out.Choices = append(out.Choices, choice.Choice)
	}
	return out
}
