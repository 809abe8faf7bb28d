package document

import (
	"slices"

	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// The defaults on an engine, where a run costs about a CPU second, and not a millisecond.
const (
	DefaultEngineSeeds = 3
	DefaultEngineRuns  = 100 // of a search
)

// EngineKey is the variant's key, which --set and --sweep take too.
const EngineKey = "engine"

// realEngine is the one that cmd/sim-real adds.
const realEngine = "cluster-api"

// ChooseEngine reads the value of --engine, which may be empty.
func (f *Flags) ChooseEngine(file, name string) {
	if name != "" {
		f.engine = &tree.Node{Place: flagPlace(file, "--engine", ""), Kind: tree.String, Text: name}
	}
}

// Add adds an edit of --set or --sweep. It leaves copies of the flags as they are.
func (f *Flags) Add(edit Override) {
	if edit.Path == EngineKey {
		f.engine = edit.value
	} else {
		f.Set = append(slices.Clip(f.Set), edit)
	}
}

// imposeEngine makes the command line's engine win over the variant's.
func (f *Flags) imposeEngine(v *Variant) error {
	if f.engine == nil {
		return nil
	}
	v.engineFlag = f.engine
	return read(f.engine, &v.Engine)
}

// engine puts the model on the variant's engine, if it has one.
func (c *compiler) engine() {
	v := c.doc.Variants[0]
	if v.Engine == "" || v.Engine == engine.Model {
		return
	}
	engines := c.registry.Engines()
	i := slices.IndexFunc(engines, func(e engine.Engine) bool { return e.Name == v.Engine })
	if i < 0 {
		c.lackEngine(&v, engines)
		return
	}
	m, err := c.out.Model.On(&engines[i])
	if c.place(err); c.err == nil {
		c.out.Model = m
		c.checkPlanner(&v)
	}
}

func (c *compiler) lackEngine(v *Variant, engines []engine.Engine) {
	table, key := v.Table, EngineKey
	if v.engineFlag != nil {
		table, key = Table{origin: v.engineFlag}, ""
	}
	if v.Engine == realEngine {
		c.fail(table, key, "this program lacks the engine %q, which runs Cluster API's own controllers. In a clone of rollsim, "+
			`use "go -C cmd/sim-real run ." in place of "sim", as in: go -C cmd/sim-real run . run SCENARIO`, v.Engine)
		return
	}
	names := []string{engine.Model}
	for _, e := range engines {
		names = append(names, e.Name)
	}
	c.fail(table, key, "%w", text.Unknown("engine", v.Engine, names))
}

// checkPlanner refuses a planner that is not upstream's, since the engine would pass over it in silence.
func (c *compiler) checkPlanner(v *Variant) {
	isPlanner := func(choice policies.Choice) bool { return choice.Point == policies.Planner }
	plannerOf := func(choices []policies.Choice) string { return choices[slices.IndexFunc(choices, isPlanner)].Name }
	for _, cluster := range c.out.World.Clusters {
		chosen := plannerOf(c.out.Selection.Choices(policy.Build{Release: cluster.Release}))
		if chosen == plannerOf(policies.Upstream.Choices(cluster.Release)) {
			continue
		}
		table, written := v.Table, v.Policies
		for _, l := range v.Release {
			written = slices.Concat(written, l.Policies)
		}
		for _, choice := range written {
			if choice.Point == policies.Planner && choice.Name == chosen {
				table = Table{origin: choice.origin}
			}
		}
		c.fail(table, "", "the engine %q runs its own MachineDeployment controller, which cannot take the planner %q", v.Engine, chosen)
	}
}
