package hcco

import (
	"context"
	"maps"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim/kube"
)

// tracedReads is at least as many reads as a trace keeps of one reconcile.
const tracedReads = 24

// A nodeTrace knows which cached Nodes may differ from the stored ones.
type nodeTrace struct {
	stored   kube.Bookmark
	suspects map[string]bool
}

// traceNodes leaves in a trace what getting every Node would: the first few reads, and those that are stale.
func (c *cachedCensus) traceNodes(ctx, outside context.Context) {
	if c.trace == nil {
		c.trace = &nodeTrace{suspects: map[string]bool{}}
	}
	suspects := c.trace.suspects
	writes, _ := api.Nodes.ListSince(outside, c.set.Scope, &c.trace.stored) // a list from outside cannot fail
	for _, e := range writes {
		suspects[e.Object().Name] = true
	}
	for _, r := range c.changed {
		suspects[r.name] = true
	}

	for i, reads := 0, 0; i < len(c.replicas) && reads < tracedReads; i++ {
		if m := c.replicas[i].machine; m.Status.HasNode {
			api.Nodes.Get(ctx, m.Key)
			reads++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(suspects)) {
		i, found := c.find(name)
		key := kube.Key{Scope: c.set.Scope, Name: name}
		if !found || !c.replicas[i].machine.Status.HasNode || api.Nodes.Get(ctx, key) == api.Nodes.Get(outside, key) {
			delete(suspects, name)
		}
	}
}
