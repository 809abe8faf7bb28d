package capi

import (
	"context"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/sim/kube"
)

var autoscalerWatches = []kube.Watch{objects.Demands.WatchSelf(), api.MachineDeployments.WatchScope(), api.MachineSets.WatchScope()}

// autoscale sizes a workload to its demand, within the range that the operator has noted on it.
func autoscale(ctx context.Context, key kube.Key) error {
	demand := objects.Demands.Get(ctx, key)
	if demand == nil {
		return nil
	}
	if old := api.MachineDeployments.Get(ctx, key); old != nil && old.Marks.Autoscale.Enabled() {
		d := *old
		d.Spec.Replicas = d.Marks.Autoscale.Clamp(demand.Spec.Nodes)
		return api.MachineDeployments.Patch(ctx, old, &d, kube.Preconditions{ResourceVersion: old.ResourceVersion})
	}
	if old := api.MachineSets.Get(ctx, key); old != nil && old.Marks.Autoscale.Enabled() {
		s := *old
		s.Spec.Replicas = s.Marks.Autoscale.Clamp(demand.Spec.Nodes)
		return api.MachineSets.Patch(ctx, old, &s, kube.Preconditions{ResourceVersion: old.ResourceVersion})
	}
	return nil
}
