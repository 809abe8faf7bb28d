package world

import (
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/script"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

// followNodePools keeps the end of each pool up to date, since a deleted NodePool cannot be read afterwards.
func (w *World) followNodePools() {
	w.ends, w.changed = make([]record.PoolEnd, len(w.pools)), map[string][]bool{}
	api.NodePools.Observe(w.Server, func(e kube.Event[api.NodePool]) {
		pool := e.Object()
		end := w.endOf(pool.Scope)
		end.Upgrade, end.Paused = pool.Spec.Strategy, pool.Spec.Paused
		end.Deleted = e.New == nil || pool.Deleting
	})
}

// endOf relies on namespaces being numbered first.
func (w *World) endOf(pool *kube.Scope) *record.PoolEnd { return &w.ends[pool.ID()-len(w.clusters)] }

// noteInputs records which inputs a step has set for each pool. It is called once the step is applied.
func (w *World) noteInputs(step *script.Step) {
	for _, v := range step.Set {
		for _, i := range w.poolsInScope(step, w.script.Catalog.Input(v.Name).Scope) {
			if c := w.clusterOf(w.pools[i]); c.Windows != nil || w.script.Takes(c.Cluster, v) {
				w.noteInput(step, i, v.Name)
			}
		}
	}
	if step.ControlPlane == (api.Release{}) {
		return
	}
	// Behind a proxy, nodes run the control-plane operator's image, which comes with the release unless it is pinned.
	for _, i := range w.poolsInScope(step, spec.ClusterScope) {
		c := w.clusterOf(w.pools[i])
		if c.Topology() && step.ControlPlane.Kubernetes() {
			w.noteInput(step, i, api.InputRelease)
		}
		if c.Hosted == nil || step.ControlPlane.Kubernetes() {
			continue
		}
		inputs := api.HostedClusters.Get(w.Outside, w.pools[i].Parent().Key()).Spec.Inputs
		if inputs.Get(api.InputProxy) != "" && inputs.Get(api.InputCPOImage) == "" {
			w.noteInput(step, i, api.InputCPOImage)
		}
	}
}

// poolsInScope lists the pools that a step's inputs of one scope are for.
func (w *World) poolsInScope(step *script.Step, scope spec.Scope) (pools []int) {
	switch scope {
	case spec.PoolScope:
		return step.Pools
	case spec.OperatorScope:
		for _, c := range w.clusters {
			if c.Hosted != nil && step.First {
				pools = append(pools, c.Pools...)
			}
		}
	default:
		for _, i := range step.Clusters {
			if c := w.clusters[i]; (c.Windows != nil) == (scope == spec.WindowsScope) {
				pools = append(pools, c.Pools...)
			}
		}
	}
	return pools
}

func (w *World) noteInput(step *script.Step, pool int, input string) {
	// A pool that is created by this step or a later one starts out with the new value.
	existed := !w.script.Pools[pool].Late || w.ends[pool].Upgrade != "" && !slices.Contains(step.Created, pool)
	if w.changed[input] == nil {
		w.changed[input] = make([]bool, len(w.pools))
	}
	if end := &w.ends[pool]; existed && !w.changed[input][pool] {
		w.changed[input][pool], end.ChangedInputs = true, append(end.ChangedInputs, input)
	}
}

// recordEnds adds to an outcome how the run has left each pool.
func (w *World) recordEnds(outcome *record.Outcome) {
	for i, end := range w.ends {
		end.Created = w.script.Pools[i].Late && end.Upgrade != "" // a campaign may never have come to it
		if !end.Deleted {
			end.Replicas = w.replicas(w.pools[i].Key())
		}
		outcome.Pools[i].End = end
	}
}

func (w *World) replicas(pool kube.Key) int32 {
	if deployment := api.MachineDeployments.Get(w.Outside, pool); deployment != nil {
		return deployment.Spec.Replicas
	}
	if set := api.MachineSets.Get(w.Outside, pool); set != nil { // an in-place pool's
		return set.Spec.Replicas
	}
	if set := api.WindowsSets.Get(w.Outside, pool); set != nil {
		return set.Spec.Replicas
	}
	return 0
}
