package inplace

import (
	"context"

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

// StageByCensus is busy while any node that stays is off the target, or is booting from another config.
func (CountUnavailable) StageByCensus(set *api.MachineSet, nodes policy.Census) policy.Stage {
	marks := set.Marks
	switch {
	case nodes.Count(outdated) > 0,
		set.Status.ObservedGeneration != set.Generation && !marks.Paused && marks.Current != marks.Target,
		nodes.BootingOutdated():
		return policy.Busy
	case marks.Current != marks.Target || marks.Upgrading:
		return policy.Done
	}
	return policy.Idle
}

// NextByCensus chooses from the cache and, if that finds anything, again from the server,
// since the cache may not show the nodes that it started last.
func (CountUnavailable) NextByCensus(ctx context.Context, cached *api.MachineSet, nodes policy.Census) ([]*api.Node, error) {
	if nodes.Count(goingDown) == 0 && (capacity(cached, nodes) <= 0 || nodes.Count(candidate) == 0) {
		return nil, nil
	}
	set, err := api.MachineSets.GetLive(ctx, cached.Key)
	if set == nil || set.Marks.Target != cached.Marks.Target {
		return nil, err
	}
	if nodes, err = nodes.Live(ctx); err != nil {
		return nil, err
	}
	return append(nodes.First(all, goingDown), nodes.First(capacity(set, nodes), candidate)...), nil
}

// Stage is StageByCensus for lists.
func (p CountUnavailable) Stage(u *policy.Upgrade) policy.Stage {
	return p.StageByCensus(u.Set, (*lists)(u))
}

// Next is NextByCensus for lists.
func (p CountUnavailable) Next(ctx context.Context, u *policy.Upgrade) ([]*api.Node, error) {
	return p.NextByCensus(ctx, u.Set, (*lists)(u))
}

// capacity is how many more nodes may go down.
func capacity(set *api.MachineSet, nodes policy.Census) int {
	return int(set.Marks.MaxUnavailable) - max(nodes.Count(unsettled), int(set.Spec.Replicas)-nodes.Count(serving))
}

func outdated(n policy.NodeState) bool { return n.Staying && offTarget(n) }

func unsettled(n policy.NodeState) bool { return n.Staying && !n.Settled() }

func serving(n policy.NodeState) bool { return n.Staying && n.Settled() && n.Ready && !n.Unschedulable }

func candidate(n policy.NodeState) bool { return serving(n) && n.Desired != n.Target }

// goingDown is a node that is on its way down already, for another config. One that has been drained
// waits for its turn like any other, since it may be back in service before the write arrives.
func goingDown(n policy.NodeState) bool {
	return unsettled(n) && n.Desired != n.Target && !n.DrainApplied
}
