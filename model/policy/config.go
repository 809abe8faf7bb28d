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
	groups   []group
}

// An Input is what the operator's code knows of an input.
type Input struct {
	Feeds api.Feeds
	// Operator is true if it is a setting of the operator, and not of a cluster or pool.
	Operator bool
}

// A group sums up the inputs that feed the same hashes.
type group struct {
	feeds api.Feeds
	sum   sim.Seed
}

func digest(name, value string) sim.Seed { return sim.Seed(0).Key(name).Key(value) }

// NewConfig returns the config that has these values.
func NewConfig(values kube.Map, describe func(name string) Input) *Config {
	c := &Config{Values: values, describe: describe, groups: make([]group, 0, 4)}
	for name, value := range values.All() {
		feeds := describe(name).Feeds
		i := slices.IndexFunc(c.groups, func(g group) bool { return g.feeds == feeds })
		if i < 0 {
			i, c.groups = len(c.groups), append(c.groups, group{feeds: feeds})
		}
		c.groups[i].sum += digest(name, value)
	}
	if slices.ContainsFunc(c.groups, func(g group) bool { return g.feeds&api.TemplateHash != 0 }) {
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
	for _, g := range c.groups {
		if g.feeds&which != 0 {
			sum += g.sum
		}
	}
	for i, name := range f.Ignore {
		if c.describe(name).Feeds&which != 0 && !slices.Contains(f.Ignore[:i], name) {
			sum -= c.digestOf(name)
		}
	}
	for i, name := range f.Add {
		if c.describe(name).Feeds&which != 0 {
			continue
		}
		sum += sim.Seed(0).Key(name)
		if !slices.Contains(f.Add[:i], name) && !slices.Contains(f.Ignore, name) {
			sum += c.digestOf(name)
		}
	}
	return max(api.Hash(sum>>32), 1)
}

// digestOf returns what an input adds to a hash, which is nothing while it is unset.
func (c *Config) digestOf(name string) sim.Seed {
	if value := c.Values.Get(name); value != "" {
		return digest(name, value)
	}
	return 0
}
