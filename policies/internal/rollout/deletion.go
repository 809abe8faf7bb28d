package rollout

import (
	"context"
	"errors"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim/kube"
)

var errCacheBehind = errors.New("the cache does not show the pool's workload yet")

// BeforeDelete sees to it that the pool's workload goes with it.
func (Versioned) BeforeDelete(ctx context.Context, pool *api.NodePool) error {
	var err error
	if pool.Spec.Strategy == api.InPlace {
		err = requireCached(ctx, api.MachineSets, pool.Key)
	} else {
		err = requireCached(ctx, api.MachineDeployments, pool.Key)
	}
	if err != nil {
		return err
	}
	return liftPause(ctx, pool)
}

// requireCached fails while the server has a workload that the cache lacks. The NodePool controller
// deletes only what it sees, so one that it has just created would outlive the pool.
func requireCached[M, S, T comparable](ctx context.Context, kind *kube.Kind[M, S, T], key kube.Key) error {
	if kind.Get(ctx, key) != nil {
		return nil
	}
	live, err := kind.GetLive(ctx, key)
	if live != nil {
		return errCacheBehind
	}
	return err
}

// liftPause lifts a pause that the user no longer wants. No later pass would,
// and Cluster API does not take a paused workload apart.
//
// The cache may not show the pause yet, so it is lifted unseen until the cache shows the deletion, which came later.
func liftPause(ctx context.Context, pool *api.NodePool) error {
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
