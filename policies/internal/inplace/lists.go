package inplace

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
)

// lists answers a census's questions by scanning. It serves a policy that wraps
// one of ours, which is handed lists and may have sorted or filtered the Nodes.
type lists policy.Upgrade

func (l *lists) Count(match func(policy.NodeState) bool) (count int) {
	for _, n := range l.Nodes {
		if match(l.state(n)) {
			count++
		}
	}
	return count
}

func (l *lists) First(n int, match func(policy.NodeState) bool) (nodes []*api.Node) {
	for i := 0; i < len(l.Nodes) && len(nodes) < n; i++ {
		if match(l.state(l.Nodes[i])) {
			nodes = append(nodes, l.Nodes[i])
		}
	}
	return nodes
}

func (l *lists) BootingOutdated() bool { return BootingOutdated(l.Machines, l.Set.Marks.Target) }

func (l *lists) Live(ctx context.Context) (policy.Census, error) {
	machines, err := api.Machines.ListLive(ctx, l.Set.Scope)
	nodes, err2 := api.Nodes.ListLive(ctx, l.Set.Scope)
	return &lists{Set: l.Set, Machines: machines, Nodes: nodes}, errors.Join(err, err2)
}

// state relies on the Machines being in order of name.
func (l *lists) state(n *api.Node) policy.NodeState {
	byName := func(m *api.Machine, name string) int { return strings.Compare(m.Name, name) }
	i, found := slices.BinarySearchFunc(l.Machines, n.Name, byName)
	return policy.NodeState{
		NodeMarks: n.Marks, Target: l.Set.Marks.Target, Ready: n.Status.Ready, Unschedulable: n.Spec.Unschedulable,
		Staying: found && !l.Machines[i].Deleting,
	}
}

// BootingOutdated reports whether some machine has yet to join, and will do so on another config.
func BootingOutdated(machines []*api.Machine, target api.Hash) bool {
	return slices.ContainsFunc(machines, func(m *api.Machine) bool {
		return !m.Status.HasNode && !m.Deleting && m.Spec.Template.UserData != target
	})
}
