package hcco

import (
	"context"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim"
)

// A cachedCensus is a pool as the upgrader's caches show it. As upstream does, it lists
// the Machines, and then gets the Node of each that says it has one.
type cachedCensus struct {
	census
	changed []*replica // those whose Node has to be read again

	order    sim.Stream
	shuffled []*replica // empty until a pass asks for a node, as few do

	trace *nodeTrace // nil unless the run is traced
}

func (c *cachedCensus) listMachines(ctx context.Context, set *api.MachineSet) error {
	c.set, c.order, c.shuffled = set, sim.Stream{}, c.shuffled[:0]
	events, err := api.Machines.ListSince(ctx, set.Scope, &c.machines)
	for _, e := range events {
		r := c.replica(e.Object().Name)
		c.update(r, e.New, nil)
		c.readAgain(r)
	}
	return err
}

func (c *cachedCensus) nodeChanged(name string) {
	if i, found := c.find(name); found {
		c.readAgain(c.replicas[i])
	}
}

func (c *cachedCensus) readAgain(r *replica) {
	if !r.changed {
		r.changed, c.changed = true, append(c.changed, r)
	}
}

func (c *cachedCensus) getNodes(ctx context.Context) {
	for _, r := range c.changed {
		if r.changed = false; r.machine != nil && r.machine.Status.HasNode {
			c.update(r, r.machine, api.Nodes.Get(ctx, r.machine.Key))
		}
	}
	c.changed = c.changed[:0]
}

func (c *cachedCensus) First(n int, match func(policy.NodeState) bool) []*api.Node {
	if n = min(n, c.Count(match)); n > 0 && len(c.shuffled) == 0 {
		if c.shuffled = append(c.shuffled, c.replicas...); c.withNodes < len(c.replicas) {
			c.shuffled = slices.DeleteFunc(c.shuffled, func(r *replica) bool { return r.node == nil })
		}
		shuffle(c.shuffled, c.order)
	}
	return firstMatches(c.shuffled, n)
}
