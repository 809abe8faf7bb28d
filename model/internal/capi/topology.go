package capi

import (
	"context"
	"errors"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/sim/kube"
)

var topologyWatches = []kube.Watch{
	objects.Topologies.WatchSelf(), objects.ControlPlanes.WatchSelf(), watchPools(objects.TopologyEntries),
	watchPools(api.MachineDeployments), watchPools(objects.HealthChecks),
}

// watchPools wakes a cluster for each event in one of its pools.
func watchPools[M, S, T comparable](kind *kube.Kind[M, S, T]) kube.Watch {
	return kind.Watch(func(q *kube.Queue, e kube.Event[kube.Object[M, S, T]]) { q.Add(e.Object().Scope.Parent().Key()) })
}

// A sequence is one pass of the topology controller over a cluster's pools, in their order.
type sequence struct {
	controlPlane *objects.ControlPlane
	turns        int32 // how many more pools may begin to upgrade
	held         bool  // this pool or an earlier one holds the sequence
}

// reconcileTopology follows upstream's computeControlPlaneVersion and computeMachineDeploymentVersion.
func reconcileTopology(ctx context.Context, key kube.Key) error {
	topology, controlPlane := objects.Topologies.Get(ctx, key), objects.ControlPlanes.Get(ctx, key)
	deployments, err := api.MachineDeployments.List(ctx, key.Scope)
	if err != nil {
		return err
	}
	s := sequence{controlPlane: controlPlane, turns: topology.Spec.Concurrency}
	settled := !objects.Upgrading(controlPlane)
	for _, d := range deployments {
		if objects.TopologyEntries.Get(ctx, d.Key) == nil {
			continue // upstream looks only at those that are still listed
		}
		upgrades, err := objects.Upgrades(ctx, d)
		if err != nil {
			return err
		}
		s.turns -= count(upgrades)
		settled = settled && !upgrades && d.Spec.Template.Version == controlPlane.Spec.Version
	}
	if settled && topology.Spec.Version != controlPlane.Spec.Version {
		next := *controlPlane
		next.Spec.Version = topology.Spec.Version
		if err := objects.ControlPlanes.Patch(ctx, controlPlane, &next); err != nil {
			return err
		}
		return objects.ControlPlanes.AwaitCache(ctx, key.Scope) // its event brings the pass that sees to the pools
	}
	for _, pool := range key.Scope.Children() {
		if err := s.reconcilePool(ctx, pool.Key()); err != nil {
			return err
		}
	}
	return nil
}

func (s *sequence) reconcilePool(ctx context.Context, key kube.Key) error {
	entry, old := objects.TopologyEntries.Get(ctx, key), api.MachineDeployments.Get(ctx, key)
	if entry == nil {
		return errors.Join(
			objects.Remove(ctx, objects.HealthChecks, objects.HealthChecks.Get(ctx, key)),
			objects.Remove(ctx, api.MachineDeployments, old),
		)
	}
	manifest := entry.Spec
	manifest.Deployment.Template.Version = s.controlPlane.Spec.Version
	s.held = s.held || manifest.HoldUpgradeSequence
	if err := manifest.ApplyHealthCheck(ctx, key); err != nil {
		return err
	}
	var err error
	switch {
	case old == nil && objects.Upgrading(s.controlPlane), old != nil && old.Deleting:
		return nil
	case old == nil:
		err = api.MachineDeployments.Create(ctx, new(manifest.Applied(api.MachineDeployment{Meta: kube.Meta{Key: key}})))
	case old.Spec.Template.Version != s.controlPlane.Spec.Version && !s.takeTurn(&manifest):
		return nil // other edits wait too, so that they and the version make one rollout
	default:
		d := manifest.Applied(*old)
		if d == *old {
			return nil
		}
		err = api.MachineDeployments.Patch(ctx, old, &d)
	}
	if err != nil {
		return err
	}
	return api.MachineDeployments.AwaitCache(ctx, key.Scope) // or the next pass would give its turn away
}

// takeTurn reports whether a pool that awaits its version may have it now.
func (s *sequence) takeTurn(manifest *objects.Manifest) bool {
	if s.held || manifest.DeferUpgrade || s.turns <= 0 || objects.Upgrading(s.controlPlane) {
		return false
	}
	s.turns--
	return true
}
