// Package capi is Cluster API v1.13.4's MachineDeployment, MachineSet, Machine
// and MachineHealthCheck controllers, the version sequence of its topology controller, and the cluster autoscaler.
//
// Upstream ends a reconcile with up to three writes: conditions, metadata and the
// rest of the status. Nothing here reads a condition apart from its counters, so
// the first and the last are one patch.
package capi

import (
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/cloud"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

// Resync is how often the manager replays its caches.
const Resync = 10 * time.Minute

// A Manager is one start of a cluster's Cluster API manager.
type Manager struct {
	Cloud   *cloud.Cloud
	Planner policy.Planner
	Release api.Release // of the control plane, which decides the autoscaler's version
	// HealthChecks and Autoscaler start the controllers that few clusters need.
	HealthChecks, Autoscaler bool
	// Only a plain cluster has these. HyperShift turns the preflight checks off.
	Topology  bool
	Preflight objects.Preflight

	scaling policy.Scaling // no reconcile sleeps while it uses this
}

var (
	deploymentWatches = []kube.Watch{api.MachineDeployments.WatchSelf(), api.MachineSets.WatchScope()}
	setWatches        = []kube.Watch{
		api.MachineSets.WatchSelf(),
		api.Machines.Watch(func(q *kube.Queue, e kube.Event[api.Machine]) {
			q.Add(kube.Key{Scope: e.Object().Scope, Name: e.Object().Spec.Set})
		}),
		api.MachineDeployments.Watch(func(q *kube.Queue, e kube.Event[api.MachineDeployment]) {
			if e.Old != nil && e.New != nil && e.Old.Marks.Revision != e.New.Marks.Revision {
				addAll(q, api.MachineSets, e.New.Scope)
			}
		}),
	}
	machineWatches = []kube.Watch{
		api.Machines.WatchSelf(), objects.InfraMachines.WatchSelf(), api.Nodes.WatchSelf(),
		// Only a new template concerns a Machine. Waking each on every write would make a pool quadratic.
		api.MachineDeployments.Watch(func(q *kube.Queue, e kube.Event[api.MachineDeployment]) {
			if e.Old == nil || e.New == nil || !e.Old.Spec.Template.Matches(&e.New.Spec.Template) {
				addAll(q, api.Machines, e.Object().Scope)
			}
		}),
	}
)

func addAll[M, S, T comparable](q *kube.Queue, kind *kube.Kind[M, S, T], scope *kube.Scope) {
	list, _ := kind.List(q.Context(), scope) // a handler's list cannot fail
	for _, object := range list {
		q.Add(object.Key)
	}
}

// setWatches adds the control plane, for which upstream polls while a preflight check fails.
func (m *Manager) setWatches() []kube.Watch {
	if !m.Preflight.On() {
		return setWatches
	}
	return append(slices.Clip(setWatches), objects.ControlPlanes.Watch(func(q *kube.Queue, e kube.Event[objects.ControlPlane]) {
		addAll(q, api.MachineSets, e.Object().Scope)
	}))
}

// Controllers returns the manager's controllers.
func (m *Manager) Controllers() []kube.Controller {
	controllers := append(make([]kube.Controller, 0, 4),
		kube.Controller{Name: "machinedeployment", Watches: deploymentWatches, Reconcile: m.reconcileDeployment, Workers: 50},
		kube.Controller{Name: string(objects.MachineSetController), Watches: m.setWatches(), Reconcile: m.reconcileSet, Workers: 50},
		kube.Controller{Name: "machine", Watches: machineWatches, Reconcile: m.reconcileMachine, Workers: 100},
	)
	if m.HealthChecks {
		h := &healthChecker{suspects: map[*kube.Scope][]string{}}
		controllers = append(controllers,
			kube.Controller{Name: "health-check", Watches: h.watches(), Reconcile: h.reconcile, Workers: 50, MinInterval: 15 * time.Second})
	}
	if m.Topology {
		controllers = append(controllers,
			kube.Controller{Name: string(objects.TopologyController), Watches: topologyWatches, Reconcile: reconcileTopology})
	}
	if m.Autoscaler {
		a := &autoscaler{release: m.Release, pods: m.Cloud.Pods, backOffs: map[kube.Key]backOff{}}
		controllers = append(controllers, kube.Controller{
			Name: string(objects.AutoscalerController), Watches: autoscalerWatches, Reconcile: a.reconcile,
			MinInterval: scanInterval,
		})
	}
	for i := range controllers {
		c := &controllers[i]
		c.MinInterval, c.Exact = max(c.MinInterval, time.Second), true
		c.BackOff = kube.BackOff{Floor: time.Second, First: 5 * time.Millisecond, Max: 1000 * time.Second}
	}
	return controllers
}
