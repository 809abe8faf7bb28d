package world

import (
	"context"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/campaign"
	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/internal/script"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

// statuses is the fleet as a campaign's orchestrator sees it: by what the objects say, true or not.
type statuses struct {
	*World
	// answered holds, by pool, what its NodePool's status is an answer to. It stands
	// for the observedGeneration of upstream's conditions, which the model's lack.
	answered []generations
	tallies  map[*kube.Scope]*windowsTally // by Windows set
}

// generations tell apart the versions of all that a NodePool's target is made from.
type generations struct {
	pool, cluster int32
	operator      int
}

// startOrchestrator has a campaign hear of every write that can change what a pool or cluster says.
func (w *World) startOrchestrator() {
	w.statuses = &statuses{World: w, answered: make([]generations, len(w.pools))}
	for i, scope := range w.pools {
		if w.clusterOf(scope).Hosted != nil {
			w.statuses.answered[i] = w.generationsIn(w.Outside, scope)
		}
	}
	w.statuses.tallyWindowsSets()
	w.orchestrator = campaign.New(w.Kernel, w.script, w.statuses)
	relay(w, api.HostedClusters)
	relay(w, api.NodePools)
	relay(w, api.MachineDeployments)
	relay(w, objects.ControlPlanes)
	relay(w, api.WindowsUserDatas)
	relay(w, api.WindowsSets)
	relay(w, api.WindowsMachines)
	relay(w, api.WindowsNodes)
}

// relay relies on namespaces being numbered first.
func relay[M, S, T comparable](w *World, kind *kube.Kind[M, S, T]) {
	kind.Observe(w.Server, func(e kube.Event[kube.Object[M, S, T]]) {
		if id := e.Object().Scope.ID(); id < len(w.clusters) {
			w.orchestrator.ClusterChanged(id)
		} else {
			w.orchestrator.PoolChanged(id - len(w.clusters))
		}
	})
}

func (w *World) generationsIn(view context.Context, scope *kube.Scope) generations {
	pool, cluster := api.NodePools.Get(view, scope.Key()), api.HostedClusters.Get(view, scope.Parent().Key())
	if pool == nil || cluster == nil {
		return generations{}
	}
	return generations{pool.Generation, cluster.Generation, w.operator.restarts}
}

// noteAnswers has the operator's NodePool controller tell a campaign what each of its passes has seen.
func (w *World) noteAnswers(controllers []kube.Controller) []kube.Controller {
	if len(w.script.Stages) == 0 {
		return controllers
	}
	c := &controllers[slices.IndexFunc(controllers, func(c kube.Controller) bool { return c.Name == string(policy.NodePoolHost) })]
	reconcile := c.Reconcile
	c.Reconcile = func(ctx context.Context, key kube.Key) error {
		seen := w.generationsIn(ctx, key.Scope)
		err := reconcile(ctx, key)
		if pool := key.Scope.ID() - len(w.clusters); err == nil && w.statuses != nil {
			w.statuses.answered[pool] = seen
			w.orchestrator.PoolChanged(pool)
		}
		return err
	}
	return controllers
}

// Apply implements [campaign.Fleet].
func (s *statuses) Apply(step *script.Step) { s.take(step) }

// ClustersDone implements [campaign.Fleet].
func (s *statuses) ClustersDone(step *script.Step) bool {
	return !slices.ContainsFunc(step.Clusters, func(i int) bool { return !s.clusterDone(s.clusters[i]) })
}

func (s *statuses) clusterDone(c *cluster) bool {
	key := c.scope.Key()
	switch {
	case c.Windows != nil:
		userData := api.WindowsUserDatas.Get(s.Outside, key)
		return userData != nil && userData.Spec == api.WindowsKeys.Get(s.Outside, key).Spec
	case c.Plain != nil:
		plane := objects.ControlPlanes.Get(s.Outside, key)
		return !objects.Upgrading(plane) && (!c.Topology() || objects.Topologies.Get(s.Outside, key).Spec.Version == plane.Spec.Version)
	}
	hosted := api.HostedClusters.Get(s.Outside, key)
	return hosted.Status.Completed == hosted.Spec.Release
}

// PoolDone implements [campaign.Fleet].
func (s *statuses) PoolDone(step *script.Step, pool int) bool {
	switch scope := s.pools[pool]; {
	case s.clusterOf(scope).Windows != nil:
		return s.windowsSetDone(scope)
	case s.clusterOf(scope).Plain != nil:
		return s.deploymentDone(scope)
	default:
		return s.nodePoolDone(step, pool)
	}
}

func (s *statuses) nodePoolDone(step *script.Step, index int) bool {
	scope := s.pools[index]
	pool := api.NodePools.Get(s.Outside, scope.Key())
	if pool == nil {
		return true // it has gone
	}
	if pool.Deleting || s.answered[index] != s.generationsIn(s.Outside, scope) || pool.Status.Updating() || pool.Status.Invalid != "" {
		return false
	}
	// No condition tells of a restart or of a new size, so there the counts must show it.
	if d := api.MachineDeployments.Get(s.Outside, scope.Key()); d != nil && (step.Restart || step.DeleteMachines > 0) {
		if d.Spec.Template.RolloutAfter != pool.Spec.RolloutAfter || !facts.ShowsComplete(d) {
			return false
		}
	}
	size := pool.Spec.Replicas
	if pool.Spec.Autoscale.Enabled() {
		size = s.replicas(scope.Key())
	}
	resizes := step.Edit.Replicas != nil || step.Edit.Autoscale != nil || step.DeleteMachines > 0 || slices.Contains(step.Created, index)
	return !resizes || pool.Status.Replicas == size
}

// deploymentDone also asks that a topology has handed the pool's manifest on.
func (s *statuses) deploymentDone(scope *kube.Scope) bool {
	c, d := s.clusterOf(scope), api.MachineDeployments.Get(s.Outside, scope.Key())
	wanted := c.manifests[scope]
	if wanted == nil || d == nil {
		return wanted == nil && d == nil
	}
	return facts.ShowsComplete(d) && s.manifestOf(c, wanted).Applied(*d).Spec == d.Spec
}
