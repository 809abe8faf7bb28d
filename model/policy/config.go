package policy

import (
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// A Config is a pool's inputs as the operator has just read them. It is immutable.
type Config struct {
	// Values holds every input that reaches the pool, its release included.
	Values kube.Map
	// Infra holds those of them that go into the machine template.
	Infra kube.Map
	// AwaitsTuning is true while the pool asks for tuning but the ConfigMap that
	// the tuning operator generates is absent, so that Values lacks it.
	AwaitsTuning bool

	describe func(name string) Input
	entries  []entry
}

// An Input is what the operator's code knows of an input.
type Input struct {
	Feeds api.Feeds
	// Operator is true if it is a setting of the operator, and not of a cluster or pool.
	Operator bool
}

type entry struct {
	name   string
	feeds  api.Feeds
	digest sim.Seed
}

// NewConfig returns the config that has these values.
func NewConfig(values kube.Map, describe func(name string) Input) *Config {
	c := &Config{Values: values, describe: describe}
	hasInfra := false
	for name, value := range values.All() {
		feeds := describe(name).Feeds
		c.entries = append(c.entries, entry{name, feeds, sim.Seed(0).Key(name).Key(value)})
		hasInfra = hasInfra || feeds&api.TemplateHash != 0
	}
	if hasInfra {
		c.Infra = values.Filter(func(name string) bool { return describe(name).Feeds&api.TemplateHash != 0 })
	}
	return c
}

// Describe tells of any input, set or not.
func (c *Config) Describe(name string) Input { return c.describe(name) }

// A Formula departs from the inputs that upstream feeds to a hash.
type Formula struct {
	Ignore []string
	Add    []string // each moves the hash by being added, even while it is unset
}

// Hash computes one of upstream's hashes, or a variation on it.
func (c *Config) Hash(which api.Feeds, f Formula) api.Hash {
	var sum sim.Seed
	for i := range c.entries {
		e := &c.entries[i]
		if (e.feeds&which != 0 || slices.Contains(f.Add, e.name)) && !slices.Contains(f.Ignore, e.name) {
			sum += e.digest
		}
	}
	for _, name := range f.Add {
		if c.describe(name).Feeds&which == 0 {
			sum += sim.Seed(0).Key(name)
		}
	}
	return max(api.Hash(sum>>32), 1)
}
