package document

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/sim/kube"
)

var (
	builtinInputs  = sync.OnceValue(spec.BuiltinInputs)
	builtinIndexes = sync.OnceValue(func() map[string]int {
		indexes := map[string]int{}
		for i, in := range builtinInputs() {
			indexes[in.Name] = i
		}
		return indexes
	})
	// homes says where an input of each scope gets its starting value.
	homes = map[spec.Scope]string{
		spec.OperatorScope: "an input of the operator; it belongs in the top-level inputs",
		spec.ClusterScope:  "an input of a cluster; it belongs in the inputs of a [[cluster]]",
		spec.PoolScope:     "an input of a pool; it belongs in the inputs of a [[cluster.pool]]",
		spec.WindowsScope:  "an input of a Windows cluster; it belongs in the inputs of a [[windows]]",
	}
)

func (c *compiler) inputRows() {
	world := c.out.World
	world.Inputs = builtinInputs()
	if len(c.doc.InputRows) > 0 {
		world.Inputs, c.ownInputs = slices.Clone(world.Inputs), map[string]int{}
	}
	for _, row := range c.doc.InputRows {
		if _, taken := c.ownInputs[row.Name]; taken {
			c.fail(row.Table, "name", "two inputs are named %q", row.Name)
		}
		i := c.inputIndex(row.Name)
		if i < 0 {
			i = len(world.Inputs)
			world.Inputs = append(world.Inputs, c.newInput(row))
		}
		c.ownInputs[row.Name] = i
		c.overrideInput(&world.Inputs[i], row)
	}
	for _, row := range c.doc.InputRows {
		if row.Where != nil {
			c.where(row.Table, *row.Where)
		}
	}
	// The model will check the rows again, but by then a bad one would have been blamed on a table that uses it.
	if len(c.doc.InputRows) > 0 {
		if bad, ok := errors.AsType[*spec.Error](world.Check()); ok && bad.Section == spec.InInputs {
			c.fail(c.tableOf(bad), bad.Key, "%s", bad.Cause)
		}
	}
}

// newInput returns an input that behaves like a pool's config.
func (c *compiler) newInput(row Input) spec.Input {
	if row.Scope == "" { // so it may have been meant to override a row
		if nearest := text.Nearest(row.Name, namesOf(builtinInputs())); nearest != "" {
			c.warn(row.Table, "name", "%q is a new input of pools; did you mean the built-in %q?", row.Name, nearest)
		}
	}
	feeds := api.FullHash | api.ShortHash | api.RolloutHash
	return spec.Input{Name: row.Name, Scope: spec.PoolScope, Feeds: feeds, MustRoll: spec.Must}
}

func (c *compiler) overrideInput(input *spec.Input, row Input) {
	input.Scope = cmp.Or(row.Scope, input.Scope)
	input.MustRoll = or(row.MustRoll, input.MustRoll)
	input.Where = or(row.Where, input.Where)
	if row.Hashes != nil {
		input.Feeds = 0
		for i, hash := range Hashes() {
			if slices.Contains(row.Hashes, hash) {
				input.Feeds |= 1 << i
			}
		}
	}
}

func namesOf(inputs []spec.Input) []string {
	names := make([]string, len(inputs))
	for i := range inputs {
		names[i] = inputs[i].Name
	}
	return names
}

func (c *compiler) inputIndex(name string) int {
	if i, ok := builtinIndexes()[name]; ok {
		return i
	}
	if i, ok := c.ownInputs[name]; ok {
		return i
	}
	return -1
}

// scopeOf checks that the input which a key names exists. That cannot be left to
// the model, which never sees an input that starts out false.
func (c *compiler) scopeOf(t Table, key, name string, more ...string) spec.Scope {
	if i := c.inputIndex(name); i >= 0 {
		return c.out.World.Inputs[i].Scope
	}
	if c.err != nil {
		return "" // only the first error is kept, and a suggestion is slow to find
	}
	names := append(namesOf(c.out.World.Inputs), more...)
	advice := ""
	if text.Nearest(name, names) == "" {
		advice = `; "sim list inputs" shows the built-in ones, and [[input]] adds one`
	}
	c.fail(t, key, "%w%s", text.Unknown("input", name, names), advice)
	return ""
}

// inputMap returns a table's starting values, other than a pool's release.
func (c *compiler) inputMap(t Table, values Values, scope spec.Scope) kube.Map {
	if len(values) == 0 {
		return kube.Map{}
	}
	for _, v := range values {
		if actual := c.scopeOf(t, "inputs."+v.Name, v.Name); actual != scope {
			c.fail(t, "inputs."+v.Name, "%q is %s", v.Name, homes[actual])
		}
	}
	return kube.Map{}.WithAll(values.all).With(api.InputRelease, "")
}

// release returns the release that a table gives by its own key, or among the values under key.
func (c *compiler) release(t Table, own api.Release, key string, values Values) api.Release {
	for _, v := range values {
		if v.Name != api.InputRelease {
			continue
		}
		release, err := ParseRelease(v.Value)
		if err != nil {
			c.fail(t, key+".release", "%w", err)
		}
		if own != (api.Release{}) && own != release {
			c.fail(t, key+".release", "%s contradicts release = %q", release, own)
		}
		return release
	}
	return own
}

// values checks the values under key, and spells a release as the model does.
func (c *compiler) values(t Table, own api.Release, key string, values Values) Values {
	for _, v := range values {
		c.scopeOf(t, key+"."+v.Name, v.Name)
	}
	if release := c.release(t, own, key, values); release != (api.Release{}) {
		return values.With(api.InputRelease, release.String())
	}
	return values
}

func (c *compiler) where(t Table, where spec.Where) {
	if !c.survey.plainPlatforms[where.Platform] {
		c.warnOfPlatform(t, "where.platform", where.Platform, "only a cluster that is given the same name matches")
	}
	for _, v := range where.Inputs {
		if v.Name == "labels" && c.inputIndex(v.Name) < 0 {
			c.fail(t, "where.labels", `want a table such as { ring = "canary" }`)
		}
		c.scopeOf(t, "where."+v.Name, v.Name, "platform")
	}
}
