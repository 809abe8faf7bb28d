package hcco

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

// A census is a policy.Census that is kept up to date one object at a time.
// A pool's nodes are in few states, so it answers by asking about each state once.
type census struct {
	set          *api.MachineSet
	replicas     []*replica       // in order of name
	groups       []*group         // an empty one is free for another state
	withNodes    int              // replicas that have a Node
	missingNodes int              // Machines that say they have one, and have none
	booting      map[api.Hash]int // Machines that stay and have yet to join, by config

	machines, nodes kube.Bookmark
}

// A replica is the Machine and the Node of one name. It has at least one of them.
type replica struct {
	name    string
	machine *api.Machine
	node    *api.Node
	group   *group // nil without a Node
	changed bool   // its Node has to be read again
}

// A group counts the Nodes that are in one state.
type group struct {
	state   policy.NodeState // but for the target
	size    int
	matches bool // the latest question
}

func (c *census) find(name string) (int, bool) {
	return slices.BinarySearchFunc(c.replicas, name, func(r *replica, name string) int { return strings.Compare(r.name, name) })
}

// replica returns the replica of a name, which it adds if there is none.
func (c *census) replica(name string) *replica {
	i, found := c.find(name)
	if !found {
		c.replicas = slices.Insert(c.replicas, i, &replica{name: name})
	}
	return c.replicas[i]
}

// update is the only way in which a replica's objects change.
func (c *census) update(r *replica, machine *api.Machine, node *api.Node) {
	c.count(r, -1)
	r.machine, r.node, r.group = machine, node, nil
	if node != nil {
		r.group = c.groupOf(policy.NodeState{
			NodeMarks: node.Marks, Ready: node.Status.Ready, Unschedulable: node.Spec.Unschedulable,
			Staying: machine != nil && !machine.Deleting,
		})
	}
	c.count(r, +1)
	if machine == nil && node == nil {
		i, _ := c.find(r.name)
		c.replicas = slices.Delete(c.replicas, i, i+1)
	}
}

func (c *census) count(r *replica, by int) {
	if r.group != nil {
		r.group.size += by
		c.withNodes += by
	}
	switch m := r.machine; {
	case m == nil:
	case m.Status.HasNode && r.node == nil:
		c.missingNodes += by
	case !m.Status.HasNode && !m.Deleting:
		if c.booting == nil {
			c.booting = map[api.Hash]int{}
		}
		config := m.Spec.Template.UserData
		if c.booting[config] += by; c.booting[config] == 0 {
			delete(c.booting, config)
		}
	}
}

func (c *census) groupOf(state policy.NodeState) *group {
	var free *group
	for _, g := range c.groups {
		if g.size == 0 {
			free = g
		} else if g.state == state {
			return g
		}
	}
	if free == nil {
		free = &group{}
		c.groups = append(c.groups, free)
	}
	free.state = state
	return free
}

func (c *census) Count(match func(policy.NodeState) bool) (count int) {
	for _, g := range c.groups {
		state := g.state
		state.Target = c.set.Marks.Target
		if g.matches = g.size > 0 && match(state); g.matches {
			count += g.size
		}
	}
	return count
}

func (c *census) First(n int, match func(policy.NodeState) bool) []*api.Node {
	return firstMatches(c.replicas, min(n, c.Count(match)))
}

// firstMatches returns the first n Nodes of those that Count has just counted.
func firstMatches(replicas []*replica, n int) (nodes []*api.Node) {
	for i := 0; len(nodes) < n; i++ {
		if r := replicas[i]; r.group != nil && r.group.matches {
			nodes = append(nodes, r.node)
		}
	}
	return nodes
}

func (c *census) BootingOutdated() bool {
	return len(c.booting) > 1 || len(c.booting) == 1 && c.booting[c.set.Marks.Target] == 0
}

func (c *census) Live(ctx context.Context) (policy.Census, error) {
	live := kube.Memory[census](ctx, c.set.Scope)
	live.set = c.set
	machines, err := api.Machines.ListLiveSince(ctx, c.set.Scope, &live.machines)
	for _, e := range machines {
		r := live.replica(e.Object().Name)
		live.update(r, e.New, r.node)
	}
	nodes, err2 := api.Nodes.ListLiveSince(ctx, c.set.Scope, &live.nodes)
	for _, e := range nodes {
		r := live.replica(e.Object().Name)
		live.update(r, r.machine, e.New)
	}
	return live, errors.Join(err, err2)
}
