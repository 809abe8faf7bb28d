package rollout

import (
	"context"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim/kube"
)

// BeforeDelete lifts a pause that the user no longer wants. No later pass would,
// and Cluster API does not take a paused workload apart.
//
// The cache may not show the pause yet, so it is lifted unseen until the cache shows the deletion, which came later.
func (Versioned) BeforeDelete(ctx context.Context, pool *api.NodePool) error {
	if pool.Spec.Paused {
		return nil
	}
	meta := kube.Meta{Key: pool.Key}
	if pool.Spec.Strategy == api.InPlace {
		if s := api.MachineSets.Get(ctx, pool.Key); s == nil || s.Deleting && !s.Marks.Paused {
			return nil
		}
		paused := api.MachineSet{Meta: meta}
		paused.Marks.Paused = true
		return kube.IgnoreNotFound(api.MachineSets.Patch(ctx, &paused, &api.MachineSet{Meta: meta}))
	}
	if d := api.MachineDeployments.Get(ctx, pool.Key); d == nil || d.Deleting && !d.Marks.Paused {
		return nil
	}
	paused := api.MachineDeployment{Meta: meta}
	paused.Marks.Paused = true
	return kube.IgnoreNotFound(api.MachineDeployments.Patch(ctx, &paused, &api.MachineDeployment{Meta: meta}))
}
