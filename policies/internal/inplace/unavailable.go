package inplace

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

// CountUnavailable counts every replica that is not serving, whatever the
// reason, and judges progress from the nodes and not from the MachineSet. It neither
// updates a node that is being deleted nor waits for it.
type CountUnavailable struct{}

// Watches follows Machines, whose coming and going changes the count.
func (CountUnavailable) Watches(policy.Host) []kube.Watch {
	return []kube.Watch{api.Machines.WatchScope()}
}

// Stage is busy while any node that stays is off the target, or is booting from another config.
func (CountUnavailable) Stage(u *policy.Upgrade) policy.Stage {
	marks := u.Set.Marks
	outdated := func(n *api.Node) bool { return offTarget(n, u.Set) && staying(n, u.Machines) }
	switch {
	case slices.ContainsFunc(u.Nodes, outdated),
		u.Set.Status.ObservedGeneration != u.Set.Generation && !marks.Paused && marks.Current != marks.Target,
		BootingOutdated(u.Machines, marks.Target):
		return policy.Busy
	case marks.Current != marks.Target || marks.Upgrading:
		return policy.Done
	}
	return policy.Idle
}

// BootingOutdated reports whether some machine has yet to join, and will do so on another config.
func BootingOutdated(machines []*api.Machine, target api.Hash) bool {
	return slices.ContainsFunc(machines, func(m *api.Machine) bool {
		return !m.Status.HasNode && !m.Deleting && m.Spec.Template.UserData != target
	})
}

// Next chooses from the cache and, if that finds anything, again from the server,
// since the cache may not show the nodes that it started last.
func (CountUnavailable) Next(ctx context.Context, u *policy.Upgrade) ([]*api.Node, error) {
	slices.SortFunc(u.Nodes, func(a, b *api.Node) int { return strings.Compare(a.Name, b.Name) })
	if len(choose(u.Set, u.Machines, u.Nodes)) == 0 {
		return nil, nil
	}
	set, err := api.MachineSets.GetLive(ctx, u.Set.Key)
	if set == nil || set.Marks.Target != u.Set.Marks.Target {
		return nil, err
	}
	machines, err := api.Machines.ListLive(ctx, set.Scope)
	nodes, err2 := api.Nodes.ListLive(ctx, set.Scope)
	if err = errors.Join(err, err2); err != nil {
		return nil, err
	}
	return choose(set, machines, nodes), nil
}

// choose takes Machines and Nodes in order of name.
func choose(set *api.MachineSet, machines []*api.Machine, nodes []*api.Node) []*api.Node {
	var next, candidates []*api.Node
	target, serving, updating := set.Marks.Target, int32(0), int32(0)
	for _, n := range nodes {
		if !staying(n, machines) {
			continue
		}
		if !n.Marks.Settled() {
			updating++
		}
		if n.Marks.Settled() && n.Status.Ready && !n.Spec.Unschedulable {
			if serving++; n.Marks.Desired != target {
				candidates = append(candidates, n)
			}
		} else if n.Marks.Desired != target && !n.Marks.Settled() && !n.Marks.DrainApplied {
			// It is on its way down already. One that has been drained waits for its turn
			// like any other, since it may be back in service before the write arrives.
			next = append(next, n)
		}
	}
	capacity := set.Marks.MaxUnavailable - max(updating, set.Spec.Replicas-serving)
	return append(next, candidates[:max(0, min(int(capacity), len(candidates)))]...)
}

// staying reports whether a node has a Machine that is not being deleted. It takes Machines in order of name.
func staying(n *api.Node, machines []*api.Machine) bool {
	byName := func(m *api.Machine, name string) int { return strings.Compare(m.Name, name) }
	i, found := slices.BinarySearchFunc(machines, n.Name, byName)
	return found && !machines[i].Deleting
}
