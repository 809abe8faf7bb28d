package world

import (
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/internal/script"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

// take makes one change, and keeps account of it.
func (w *World) take(step *script.Step) {
	if step.Carried != nil {
		for i := range step.Carried {
			w.take(&step.Carried[i])
		}
		return
	}
	w.apply(step)
	w.noteInputs(step)
}

// apply makes one change, from outside and in one instant.
func (w *World) apply(step *script.Step) {
	if w.tracing != nil {
		w.traceChange(step)
	}
	o := &w.operator
	touchesOperator := step.Operator != "" || w.script.Sets(step.Change, spec.OperatorScope)
	redeployed := touchesOperator && step.First && o.process != nil
	if redeployed {
		o.inputs = w.script.Apply(step.Change, spec.OperatorScope, o.inputs)
		if step.Operator != "" {
			o.start(step.Operator)
		}
		w.restart(o.process, handOver, nil)
	}
	for _, i := range step.Clusters {
		switch c := w.clusters[i]; {
		case c.Windows != nil:
			w.changeWindows(c, step.Change)
		case c.Plain != nil:
			w.setVersion(c, w.script.Narrow(step.Change, c.Cluster).ControlPlane)
		default:
			w.changeCluster(c, w.script.Narrow(step.Change, c.Cluster))
		}
	}
	for _, i := range step.Created {
		if c := w.clusterOf(w.pools[i]); c.Plain != nil {
			w.createPlainPool(c, w.pools[i], w.script.Pools[i].Spec)
			continue
		}
		cluster := api.HostedClusters.Get(w.Outside, w.pools[i].Parent().Key())
		w.createPool(&api.NodePool{
			Meta: kube.Meta{Key: w.pools[i].Key()},
			Spec: script.NodePoolSpec(step.Create, cluster.Spec.Release),
		})
	}
	for _, i := range step.Pools {
		switch c := w.clusterOf(w.pools[i]); {
		case c.Windows != nil:
			w.changeWindowsSet(w.pools[i], step.Change)
		case c.Plain != nil:
			w.changePlainPool(c, w.pools[i], w.script.Narrow(step.Change, c.Cluster))
		default:
			w.changePool(w.pools[i], w.script.Narrow(step.Change, c.Cluster))
		}
	}
	// Only now is the change whole, and so what the scenario wants.
	switch {
	case redeployed:
		w.want(w.pools...)
	default:
		for _, i := range step.Clusters {
			w.want(w.clusters[i].scope.Children()...)
		}
		for _, i := range step.Pools {
			w.want(w.pools[i])
		}
	}
}

// want tells the observer what some NodePools' nodes should now be built from.
func (w *World) want(pools ...*kube.Scope) {
	for _, scope := range pools {
		if pool := api.NodePools.Get(w.Outside, scope.Key()); pool != nil {
			cluster := &api.HostedClusters.Get(w.Outside, scope.Parent().Key()).Spec
			all := w.operator.inputs.Merge(cluster.Inputs).Merge(pool.Spec.Inputs)
			w.Facts.Want(scope, w.script.Catalog.Resolve(cluster, pool.Spec.Release, all))
		}
	}
}

func (w *World) changeCluster(c *cluster, change *spec.Change) {
	old := api.HostedClusters.Get(w.Outside, c.scope.Key())
	cluster := *old
	w.script.EditCluster(change, &cluster.Spec)
	objects.Must(api.HostedClusters.Update(w.Outside, &cluster))
	if cluster.Spec.Release != old.Spec.Release {
		w.upgradeControlPlane(c, cluster.Spec.Release)
	} else if !c.frozen {
		w.renderCoreConfigs(c)
		w.followTrustBundle(c, &old.Spec, &cluster.Spec)
	}
}

func (w *World) createPool(pool *api.NodePool) {
	objects.Add(w.Outside, api.NodePools, pool)
	if pool.Spec.Autoscale.Enabled() {
		w.setDemand(pool.Scope, pool.Spec.Replicas)
	}
	w.writeTuningConfig(pool.Scope)
	w.want(pool.Scope)
}

func (w *World) changePool(scope *kube.Scope, change *spec.Change) {
	old := api.NodePools.Get(w.Outside, scope.Key())
	if old == nil || old.Deleting {
		return // another change has deleted it since this one's first wave
	}
	pool := *old
	w.script.EditPool(change, &pool.Spec)
	if change.Restart && pool.Spec.Strategy != api.InPlace {
		pool.Spec.RolloutAfter = w.restartTime()
	}
	objects.Must(api.NodePools.Update(w.Outside, &pool))
	if pool.Spec.Inputs.Get(api.InputTuningConfig) != old.Spec.Inputs.Get(api.InputTuningConfig) {
		w.writeTuningConfig(scope)
	}
	w.changeDemand(scope, change, pool.Spec.Autoscale, old.Spec.Replicas)
	w.deleteMachines(scope, change.DeleteMachines)
	if change.Delete {
		objects.Must(api.NodePools.Delete(w.Outside, pool.Key))
	}
}

// restartTime is now, but never zero, which means no restart.
func (w *World) restartTime() time.Duration { return max(w.Kernel.Now(), time.Nanosecond) }

// changeDemand takes the pool's range after the change, and its size before.
func (w *World) changeDemand(scope *kube.Scope, change *spec.Change, autoscale api.Autoscale, size int32) {
	if change.Demand != nil {
		w.setDemand(scope, *change.Demand)
	} else if autoscale.Enabled() && objects.Demands.Get(w.Outside, scope.Key()) == nil {
		w.setDemand(scope, size) // its pods fill the nodes that it has
	}
}

func (w *World) deleteMachines(scope *kube.Scope, n int) {
	deleteSome(w, api.Machines, scope, n,
		func(m *api.Machine) bool { return m.Status.Failed }, func(m *api.Machine) bool { return !m.Status.UpToDate })
}

func (w *World) setDemand(scope *kube.Scope, nodes int32) {
	objects.Must(objects.Demands.CreateOrUpdate(w.Outside, scope.Key(), func(d objects.Demand) objects.Demand {
		d.Spec.Nodes = nodes
		return d
	}))
}

// deleteSome deletes n Machines in the order that a user would pick them: by the
// first of the preferences that each meets, and then the rest.
func deleteSome[M, S, T comparable](
	w *World, kind *kube.Kind[M, S, T], scope *kube.Scope, n int, prefer ...func(*kube.Object[M, S, T]) bool,
) {
	for i := 0; i <= len(prefer) && n > 0; i++ {
		machines, _ := kind.List(w.Outside, scope)
		for _, m := range machines {
			if n > 0 && !m.Deleting && (i == len(prefer) || prefer[i](m)) {
				n--
				objects.Must(kind.Delete(w.Outside, m.Key))
			}
		}
	}
}

func (w *World) changeWindows(c *cluster, change *spec.Change) {
	if change.WMCO != "" {
		c.start(change.WMCO)
		w.restart(c.wmco, handOver, nil)
	}
	objects.Edit(w.Outside, api.WindowsKeys, c.scope.Key(), func(s *api.WindowsSecret) {
		s.Spec = w.script.Apply(change, spec.WindowsScope, s.Spec)
	})
	w.wantWindows(c)
}

func (w *World) wantWindows(c *cluster) {
	values := api.WindowsKeys.Get(w.Outside, c.scope.Key()).Spec
	w.Facts.WantWindows(c.scope, values, c.version(), max(1, w.source(policy.Build{WMCO: c.current}).MaxParallel))
}

func (w *World) changeWindowsSet(scope *kube.Scope, change *spec.Change) {
	objects.Edit(w.Outside, api.WindowsSets, scope.Key(), func(s *api.WindowsSet) {
		if change.Edit.Replicas != nil && !s.Marks.BYOH {
			s.Spec.Replicas = *change.Edit.Replicas
		}
	})
	deleteSome(w, api.WindowsMachines, scope, change.DeleteMachines,
		func(m *api.WindowsMachine) bool { return m.Status.Phase == api.Failed })
	nodes, _ := api.WindowsNodes.List(w.Outside, scope)
	n := change.Reboot
	for _, node := range nodes {
		if n > 0 && !node.Marks.RebootRequired && !node.Spec.Unschedulable {
			n--
			objects.Edit(w.Outside, api.WindowsNodes, node.Key, func(node *api.WindowsNode) {
				node.Marks.RebootRequired = true
			})
		}
	}
}
