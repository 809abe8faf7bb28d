package capi

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/internal/pods"
	"github.com/rollsim/rollsim/sim/kube"
)

// The cluster autoscaler's defaults, which HyperShift keeps.
const (
	scanInterval         = 10 * time.Second
	maxNodeProvisionTime = 15 * time.Minute
	firstBackOff         = 5 * time.Minute
	longestBackOff       = 30 * time.Minute
	backOffReset         = 3 * time.Hour
)

// The minor versions from which the autoscaler leaves some pools alone.
const (
	waitsForRolloutsFrom = 35
	heedsPauseFrom       = 36
)

// minor returns the autoscaler's minor version, which is that of Kubernetes.
func (a *autoscaler) minor() int {
	if a.release.Kubernetes() {
		return int(a.release.Minor)
	}
	return a.release.Stream() + 13 // OpenShift 4.22 has Kubernetes 1.35
}

var autoscalerWatches = []kube.Watch{
	objects.Demands.WatchSelf(), api.MachineDeployments.WatchScope(), api.MachineSets.WatchScope(),
	api.Machines.WatchScope(),
}

// A nodeState is what the autoscaler first asks of a Machine.
type nodeState uint8

const (
	awaitingNode nodeState = iota
	joined
	leaving
)

var machinesByNode = kube.NewIndex(api.Machines, func(m *api.Machine) nodeState {
	switch {
	case m.Deleting:
		return leaving
	case m.Status.HasNode:
		return joined
	}
	return awaitingNode
})

func machinesThatAre(ctx context.Context, pool *kube.Scope, state nodeState) []*api.Machine {
	return machinesByNode.Find(ctx, pool, math.MaxInt, func(s nodeState) bool { return s == state })
}

// An autoscaler is one start of the cluster autoscaler. It cannot delete a Machine: it marks one and
// lowers replicas. A MachineSet honours the mark, but a MachineDeployment picks the set without a look at it.
type autoscaler struct {
	release  api.Release
	pods     *pods.Fleet
	backOffs map[kube.Key]backOff // by pool
}

// A backOff keeps a pool from growing after its machines have failed to come up.
type backOff struct{ since, length time.Duration }

func (b backOff) end() time.Duration { return b.since + b.length }

// next is the back-off after a failure. One that comes while the last still holds does not double it.
func (b backOff) next(now time.Duration) backOff {
	switch {
	case b.length == 0 || now > b.since+backOffReset:
		return backOff{now, firstBackOff}
	case now < b.end():
		return backOff{now, b.length}
	}
	return backOff{now, min(2*b.length, longestBackOff)}
}

// reconcile does one of three things: it gives up on machines that have not come up, grows the pool, or shrinks it.
func (a *autoscaler) reconcile(ctx context.Context, key kube.Key) error {
	demand, group := objects.Demands.Get(ctx, key), a.nodeGroup(ctx, key)
	if demand == nil || group == nil {
		return nil
	}
	var room [3]kube.Group[nodeState]
	if _, err := machinesByNode.Count(ctx, key.Scope, room[:0]); err != nil {
		return err
	}
	now, wanted := kube.Now(ctx), group.Clamp(demand.Spec.Nodes)
	if hopeless := hopeless(ctx, key.Scope, int(group.replicas-group.Min)); len(hopeless) > 0 {
		a.backOffs[key] = a.backOffs[key].next(now)
		return group.deleteNodes(ctx, hopeless, group.Min)
	}
	switch wait := a.backOffs[key].end() - now; {
	case group.replicas < wanted && wait > 0:
		kube.RequeueAfter(ctx, wait)
	case group.replicas < wanted:
		return group.setSize(ctx, wanted)
	case group.replicas > wanted:
		if held, err := a.heldByRollout(ctx, key.Scope); held || err != nil {
			return err
		}
		return group.deleteNodes(ctx, a.unneeded(ctx, key.Scope, wanted), wanted)
	}
	return nil
}

// hopeless returns at most room Machines that have had no Node for too long, or else
// those that have failed, if there is room for all of them.
func hopeless(ctx context.Context, pool *kube.Scope, room int) []*api.Machine {
	var unregistered, failed []*api.Machine
	for _, m := range machinesThatAre(ctx, pool, awaitingNode) {
		switch left := m.CreatedAt + maxNodeProvisionTime - kube.Now(ctx); {
		case m.Status.Failed:
			failed = append(failed, m)
		case left > 0:
			kube.RequeueAfter(ctx, left)
		case len(unregistered) < room:
			unregistered = append(unregistered, m)
		}
	}
	if len(unregistered) > 0 || len(failed) > room {
		return unregistered
	}
	return failed
}

// unneeded returns the nodes beyond those wanted. It takes those that are not Ready first, and then any,
// whichever MachineSet they are of. It passes over one with a pod that no eviction could ever move.
func (a *autoscaler) unneeded(ctx context.Context, pool *kube.Scope, wanted int32) (chosen []*api.Machine) {
	nodes := machinesThatAre(ctx, pool, joined)
	serving := func(m *api.Machine) int32 { return count(m.Status.NodeReady && !m.Spec.DeleteFirst) }
	slices.SortStableFunc(nodes, func(a, b *api.Machine) int {
		return cmp.Or(cmp.Compare(serving(a), serving(b)), cmp.Compare(api.HashOf(a.Name), api.HashOf(b.Name)))
	})
	for _, m := range nodes {
		if len(nodes)-len(chosen) > int(wanted) && !a.pods.Pinned(m.Key) {
			chosen = append(chosen, m)
		}
	}
	return chosen
}

// heldByRollout is IsMachineDeploymentAndRollingOut: a set that is not of the latest revision still has replicas.
func (a *autoscaler) heldByRollout(ctx context.Context, pool *kube.Scope) (bool, error) {
	if a.minor() < waitsForRolloutsFrom {
		return false, nil
	}
	sets, err := api.MachineSets.List(ctx, pool)
	var latest int32
	for _, s := range sets {
		latest = max(latest, s.Marks.Revision)
	}
	return slices.ContainsFunc(sets, func(s *api.MachineSet) bool {
		return s.Marks.Revision != latest && (s.Spec.Replicas > 0 || s.Status.Replicas > 0)
	}), err
}

// nodeGroup returns nil unless the pool has a workload that is the autoscaler's to scale.
func (a *autoscaler) nodeGroup(ctx context.Context, key kube.Key) *nodeGroup {
	group := nodeGroup{key: key}
	var marks api.WorkloadMarks
	if d := api.MachineDeployments.Get(ctx, key); d != nil && !d.Deleting {
		marks, group.replicas = d.Marks.WorkloadMarks, d.Spec.Replicas
	} else if s := api.MachineSets.Get(ctx, key); s != nil && !s.Deleting {
		marks, group.replicas, group.inPlace = s.Marks.WorkloadMarks, s.Spec.Replicas, true
	}
	if !marks.Autoscale.Enabled() || marks.Paused && a.minor() >= heedsPauseFrom {
		return nil
	}
	group.Autoscale = marks.Autoscale
	return &group
}
