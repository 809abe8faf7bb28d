package capi

import (
	"context"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

var healthWatches = []kube.Watch{objects.HealthChecks.WatchSelf(), api.Machines.WatchScope(), api.Nodes.WatchScope()}

// checkHealth marks the Machines that have failed. Booting and deleting ones count
// against maxUnhealthy too, so a wave of three blocks remediation by itself.
func checkHealth(ctx context.Context, key kube.Key) error {
	check := objects.HealthChecks.Get(ctx, key)
	if check == nil {
		return nil
	}
	machines, err := api.Machines.List(ctx, key.Scope)
	notHealthy, now := int32(0), kube.Now(ctx)
	for _, m := range machines {
		notHealthy += count(m.Deleting || !m.Status.HasNode || failsAt(ctx, &check.Spec, m) != sim.Never)
	}
	mayRepair := notHealthy <= check.Spec.MaxUnhealthy.Down(int32(len(machines)))
	for i := 0; i < len(machines) && err == nil; i++ {
		old := machines[i]
		if old.Deleting {
			continue
		}
		m := *old
		switch at := failsAt(ctx, &check.Spec, old); {
		case at <= now:
			m.Status.Unhealthy, m.Status.Remediate = true, m.Status.Remediate || mayRepair
		case at == sim.Never:
			// A Machine with no startup timeout passes only once it has a Node. Its set then takes Remediate away.
			m.Status.Unhealthy = m.Status.Unhealthy && !m.Status.HasNode
		default:
			kube.RequeueAfter(ctx, at-now+time.Second)
		}
		err = kube.IgnoreNotFound(api.Machines.PatchStatus(ctx, old, &m))
	}
	return err
}

// failsAt returns when a Machine fails the check if nothing changes.
func failsAt(ctx context.Context, check *objects.HealthCheckSpec, m *api.Machine) time.Duration {
	if !m.Status.HasNode {
		if check.StartupTimeout == 0 {
			return sim.Never
		}
		return max(m.CreatedAt, m.Status.ProvisionedAt) + check.StartupTimeout
	}
	switch node := api.Nodes.Get(ctx, m.Key); {
	case node == nil:
		return 0
	case !node.Status.Ready:
		return node.Status.Since + check.NodeTimeout
	}
	return sim.Never
}
