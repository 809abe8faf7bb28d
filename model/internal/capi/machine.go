package capi

import (
	"context"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

const (
	drainPoll           = 20 * time.Second
	nodeDeletionTimeout = 10 * time.Second
	conflictRetries     = 600 * time.Millisecond // four waits of 100 to 200 ms
)

// reconcileMachine never reads the user data: noticing its loss is up to the provider.
func (m *Manager) reconcileMachine(ctx context.Context, key kube.Key) error {
	old := api.Machines.Get(ctx, key)
	if old == nil {
		return nil
	}
	machine := *old
	status := &machine.Status
	infra, node := objects.InfraMachines.Get(ctx, key), api.Nodes.Get(ctx, key)
	if needsPausedCondition(ctx, old, infra) {
		status.Initialized = true
		return kube.IgnoreNotFound(api.Machines.PatchStatus(ctx, old, &machine))
	}
	if infra != nil {
		if infra.Status.Provisioned && !status.Provisioned {
			status.Provisioned, status.ProvisionedAt = true, kube.Now(ctx)
		}
		status.Failed = infra.Status.Failed
	}
	status.HasNode = status.HasNode || status.Provisioned && node != nil
	status.NodeReady = status.HasNode && node != nil && node.Status.Ready
	status.Ready = status.NodeReady && !status.Unhealthy && !old.Deleting && infra != nil && !infra.Deleting
	if d := api.MachineDeployments.Get(ctx, key.Scope.Key()); d != nil {
		status.UpToDate = old.Spec.Template.Matches(&d.Spec.Template)
	}

	m.withholdConditions(ctx, old, status)

	var err error
	switch {
	case old.Deleting:
		var done bool
		if done, err = m.dismantle(ctx, &machine, infra, node); done {
			return objects.SetFinalizers(ctx, api.Machines, old, kube.Finalizers{})
		}
	case infra != nil && !infra.Marks.Claimed:
		claimed := *infra
		claimed.Marks.Claimed, claimed.Owners = true, kube.OwnedBy(old.UID)
		err = objects.InfraMachines.Patch(ctx, infra, &claimed)
	}
	if patchErr := api.Machines.PatchStatus(ctx, old, &machine); err == nil {
		err = kube.IgnoreNotFound(patchErr)
	}
	return err
}

// needsPausedCondition reports whether a new Machine's first reconcile does no more than write that condition.
// Upstream's always does, and the next waits for the cache to show it. That is played only if the cache may be late.
func needsPausedCondition(ctx context.Context, m *api.Machine, infra *objects.InfraMachine) bool {
	unclaimed := infra != nil && !infra.Marks.Claimed
	return unclaimed && !m.Status.Initialized && kube.Now(ctx)-m.CreatedAt > time.Second
}

// withholdConditions plays upstream's patch of conditions, which fails on a stale copy while the rest of the status is stored.
// Only a Machine's coming up is held back so. The look at the store stands for the API server's conflict.
func (m *Manager) withholdConditions(ctx context.Context, old *api.Machine, status *api.MachineStatus) {
	status.ConditionsDue = false
	due := old.Status.ConditionsDue || status.Provisioned != old.Status.Provisioned
	if !due && (old.Status.Ready || !status.Ready) {
		return
	}
	if stored := api.Machines.Get(m.Cloud.Outside, old.Key); stored != nil && stored.ResourceVersion != old.ResourceVersion {
		kube.Sleep(ctx, conflictRetries)
		status.ConditionsDue = due
		status.NodeReady, status.Ready = status.NodeReady && old.Status.NodeReady, status.Ready && old.Status.Ready
	}
}

// dismantle drains, deletes the instance, then the Node, and reports whether all is done.
func (m *Manager) dismantle(ctx context.Context, machine *api.Machine, infra *objects.InfraMachine, node *api.Node) (bool, error) {
	if machine.Status.HasNode && node != nil && !machine.Status.Drained {
		if err := m.drain(ctx, machine, node); err != nil || !machine.Status.Drained {
			return false, err
		}
	}
	if infra != nil {
		return false, objects.Remove(ctx, objects.InfraMachines, infra)
	}
	if err := objects.Remove(ctx, api.Nodes, node); err != nil && kube.Now(ctx) < machine.DeletedAt+nodeDeletionTimeout {
		return false, err
	}
	return true, nil
}

// drain looks at the node every 20 s, but skips the looks that would find pods left.
func (m *Manager) drain(ctx context.Context, machine *api.Machine, node *api.Node) error {
	status := &machine.Status
	if !status.Draining {
		status.Draining, status.DrainingSince = true, kube.Now(ctx)
	}
	deadline := sim.Never
	if timeout := machine.Spec.DrainTimeout; timeout > 0 {
		deadline = status.DrainingSince + timeout
		m.Cloud.Facts.DrainTimesOut(node.Key, deadline)
	}
	if !node.Spec.Unschedulable && kube.Now(ctx) < deadline {
		if err := kube.IgnoreNotFound(objects.Cordon(ctx, api.Nodes, node.Key, true)); err != nil {
			return err
		}
	}
	end := min(m.Cloud.EvictForDeletion(ctx, node.Key, node.Status), deadline)
	if left := end - kube.Now(ctx); left <= 0 {
		status.Drained = true
		m.Cloud.Pods.GiveUp(ctx, node.Key)
	} else if end != sim.Never {
		kube.RequeueAfter(ctx, left+(drainPoll-left%drainPoll)%drainPoll) // at the first poll that finds it done
	}
	return nil
}
