package document

import (
	"slices"

	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/text"
)

// The points that each kind of layer decides: those of the processes that its version replaces.
var (
	OperatorPoints = pointsOf(spec.Operator)
	WMCOPoints     = pointsOf(spec.WMCO)
	ReleasePoints  = pointsOf(spec.CAPI, spec.HCCO, spec.IgnitionServer)
)

func pointsOf(processes ...spec.Process) []policies.Point {
	replaced := func(p spec.Process) bool { return slices.Contains(processes, p) }
	return slices.DeleteFunc(policies.Points(), func(point policies.Point) bool {
		return !slices.ContainsFunc(point.Processes(), replaced)
	})
}

// selection checks the variant's layers against the registry, and builds its policies.
func (c *compiler) selection() {
	if err := c.registry.Err(); err != nil {
		c.err = err // the program's mistake, which has no place in the file
		return
	}
	v := c.doc.Variants[0]
	c.out.Warnings = append(c.out.Warnings, v.warnings...)

	s := &c.out.Selection
	s.Base = c.layer(v.Layer, "", policies.Points())
	s.Operator = c.versions(v.Operator, "operator", OperatorPoints, func(ch Change) string { return ch.Operator })
	s.WMCO = c.versions(v.WMCO, "wmco", WMCOPoints, func(ch Change) string { return ch.WMCO })
	for _, l := range v.Release {
		constraint, err := spec.ParseConstraint(l.Name)
		if err != nil {
			c.fail(l.Table, "", "%w", err)
		}
		layer := c.layer(l.Layer, "release", ReleasePoints)
		s.Release = append(s.Release, policies.ReleaseLayer{Release: constraint, Layer: layer})
	}
	source, err := c.registry.Source(*s)
	if err != nil {
		c.fail(v.Table, "", "%w", err)
	}
	c.out.Policies = source
}

// versions compiles the layers under a key. started returns the version that a change starts, if any.
func (c *compiler) versions(
	layers Layers, key string, points []policies.Point, started func(Change) string,
) []policies.VersionLayer {
	var out []policies.VersionLayer
	for _, l := range layers {
		startsIt := func(change Change) bool { return started(change) == l.Name }
		if l.Name != spec.FirstVersion && !slices.ContainsFunc(c.doc.Changes, startsIt) {
			c.warn(l.Table, "", "no change has %s = %q, so these policies never run", key, l.Name)
		}
		out = append(out, policies.VersionLayer{Version: l.Name, Layer: c.layer(l.Layer, key, points)})
	}
	return out
}

func (c *compiler) layer(l Layer, key string, points []policies.Point) policies.Layer {
	out := policies.Layer{Preset: l.Preset}
	for _, written := range l.Policies {
		t := Table{origin: written.origin}
		if !slices.Contains(points, written.Point) {
			c.fail(t, "", "%s does not decide %s; under %[1]s, choose from %[3]s",
				key, written.Point, text.Join(points))
		}
		choice, err := written.compile(c.registry)
		if c.err == nil {
			c.err = err
		}
		c.checkFormula(written, choice.Params)
		out.Choices = append(out.Choices, choice)
	}
	return out
}

// checkFormula checks the parameters that name inputs, which depend on the scenario.
func (c *compiler) checkFormula(written Choice, params policies.Params) {
	t := Table{origin: written.table()}
	for _, input := range params.Ignore {
		c.scopeOf(t, "ignore", input)
	}
	for _, input := range params.Add {
		c.scopeOf(t, "add", input)
		if slices.Contains(params.Ignore, input) {
			c.fail(t, "add", "%q is both added and ignored", input)
		}
	}
}
