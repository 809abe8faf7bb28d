package world

import (
	"cmp"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/internal/script"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

// This file plays the user of a plain Cluster API cluster, who keeps a manifest for each pool and applies it
// after each change. It only writes objects, and knows nothing of the controllers that answer them.

// unreadyTimeout is what Cluster API's own examples give. A MachineHealthCheck has no default.
const unreadyTimeout = 5 * time.Minute

// A plainPool is what its user wants of a pool of a plain cluster.
type plainPool struct {
	api.NodePoolSpec
	deferUpgrade, holdUpgradeSequence bool
}

// valuesOf returns the inputs that reach a plain pool, with its version among them.
func (w *World) valuesOf(c *cluster, p *plainPool) kube.Map {
	catalog := w.script.Catalog
	values := catalog.Resolve(&api.HostedClusterSpec{Platform: c.Plain.Platform}, p.Release, p.Inputs)
	return values.Filter(func(name string) bool { return spec.ClusterAPI.Reads(name, catalog.Input(name).Scope) })
}

// manifestOf names each of the two templates after its content, as a user must who wants an edit to roll.
func (w *World) manifestOf(c *cluster, p *plainPool) *objects.Manifest {
	values := w.valuesOf(c, p).With(api.InputRelease, "") // the version is a field of its own
	template := api.MachineTemplate{Version: p.Release, InfraInputs: values, RolloutAfter: p.RolloutAfter}
	var bootstrap, infrastructure []string
	for name, value := range values.All() {
		switch feeds := w.script.Catalog.Describe(name).Feeds; {
		case feeds&api.TemplateHash != 0:
			infrastructure = append(infrastructure, name, value)
		case feeds != 0:
			bootstrap = append(bootstrap, name, value)
		}
	}
	template.UserData, template.Infra = api.HashOf(bootstrap...), api.HashOf(infrastructure...)
	return &objects.Manifest{
		Deployment: api.MachineDeploymentSpec{
			WorkloadSpec: api.WorkloadSpec{Replicas: p.Replicas, Template: template, DrainTimeout: p.DrainTimeout},
			OnDelete:     p.Strategy == api.OnDelete, MaxSurge: p.MaxSurge, MaxUnavailable: p.MaxUnavailable,
		},
		Autoscale: p.Autoscale, AutoRepair: p.AutoRepair,
		HealthCheck: objects.HealthCheckSpec{
			StartupTimeout: p.StartupTimeout, NodeTimeout: cmp.Or(p.UnreadyTimeout, unreadyTimeout),
			MaxUnhealthy: cmp.Or(p.MaxUnhealthy, spec.ClusterAPI.DefaultPool("").MaxUnhealthy),
		},
		DeferUpgrade: p.deferUpgrade, HoldUpgradeSequence: p.holdUpgradeSequence,
	}
}

// declare tells the observer what is wanted of a pool. It comes before the writes, which are judged by it.
func (w *World) declare(c *cluster, scope *kube.Scope) {
	p := c.manifests[scope]
	w.Facts.Declare(scope, p.NodePoolSpec)
	w.Facts.Want(scope, w.valuesOf(c, p))
	end := w.endOf(scope)
	end.Upgrade, end.Paused = p.Strategy, p.Paused
}

func (w *World) createPlainPool(c *cluster, scope *kube.Scope, pool *spec.Pool) {
	version := objects.ControlPlanes.Get(w.Outside, c.scope.Key()).Spec.Version
	c.manifests[scope] = &plainPool{script.NodePoolSpec(pool, version), pool.DeferUpgrade, pool.HoldUpgradeSequence}
	w.applyManifest(c, scope)
	if pool.Autoscale.Enabled() {
		w.setDemand(scope, pool.Replicas)
	}
}

func (w *World) changePlainPool(c *cluster, scope *kube.Scope, change *spec.Change) {
	p := c.manifests[scope]
	if p == nil {
		return // it has been deleted
	}
	size := p.Replicas
	w.script.EditPool(change, &p.NodePoolSpec)
	if p.Autoscale.Enabled() {
		p.Replicas = p.Autoscale.Clamp(p.Replicas)
	}
	p.deferUpgrade = *cmp.Or(change.Edit.DeferUpgrade, &p.deferUpgrade)
	p.holdUpgradeSequence = *cmp.Or(change.Edit.HoldUpgradeSequence, &p.holdUpgradeSequence)
	if change.Restart {
		p.RolloutAfter = w.restartTime()
	}
	w.applyManifest(c, scope)
	w.changeDemand(scope, change, p.Autoscale, size)
	w.deleteMachines(scope, change.DeleteMachines)
	if change.Delete {
		w.deletePlainPool(c, scope)
	}
}

// applyManifest writes a pool's objects or, under a topology, its entry.
func (w *World) applyManifest(c *cluster, scope *kube.Scope) {
	w.declare(c, scope)
	p := c.manifests[scope]
	manifest := w.manifestOf(c, p)
	if !c.Topology() {
		w.writeDeployment(scope, manifest, p.Paused)
		return
	}
	manifest.Deployment.Template.Version = api.Release{} // an entry has none
	objects.Must(objects.TopologyEntries.CreateOrUpdate(w.Outside, scope.Key(), func(e objects.TopologyEntry) objects.TopologyEntry {
		e.Spec = *manifest
		return e
	}))
	w.annotatePause(c, scope)
}

func (w *World) writeDeployment(scope *kube.Scope, manifest *objects.Manifest, paused bool) {
	objects.Must(api.MachineDeployments.CreateOrUpdate(w.Outside, scope.Key(), func(d api.MachineDeployment) api.MachineDeployment {
		d.Marks.Paused = paused
		return manifest.Applied(d)
	}))
	objects.Must(manifest.ApplyHealthCheck(w.Outside, scope.Key()))
}

// annotatePause goes to the MachineDeployment itself, and so does not wait for the pool's turn.
func (w *World) annotatePause(c *cluster, scope *kube.Scope) {
	if p := c.manifests[scope]; p != nil {
		objects.Edit(w.Outside, api.MachineDeployments, scope.Key(), func(d *api.MachineDeployment) { d.Marks.Paused = p.Paused })
	}
}

func (w *World) deletePlainPool(c *cluster, scope *kube.Scope) {
	key := scope.Key()
	delete(c.manifests, scope)
	w.Facts.Withdraw(scope)
	w.endOf(scope).Deleted = true
	if c.Topology() {
		objects.Must(objects.TopologyEntries.Delete(w.Outside, key))
		return
	}
	objects.Must(objects.Remove(w.Outside, objects.HealthChecks, objects.HealthChecks.Get(w.Outside, key)))
	objects.Must(objects.Remove(w.Outside, api.MachineDeployments, api.MachineDeployments.Get(w.Outside, key)))
}

// setVersion edits topology.version or, with no topology, the control plane itself.
func (w *World) setVersion(c *cluster, version api.Release) {
	switch {
	case version == api.Release{}:
	case c.Topology():
		objects.Edit(w.Outside, objects.Topologies, c.scope.Key(), func(t *objects.Topology) { t.Spec.Version = version })
	default:
		objects.Edit(w.Outside, objects.ControlPlanes, c.scope.Key(), func(p *objects.ControlPlane) { p.Spec.Version = version })
	}
}

// followTopologies has the user's wishes keep up with what the topology controller does.
func (w *World) followTopologies() {
	// A version counts as wanted from when the control plane takes it, which is when a real Cluster would accept it.
	objects.ControlPlanes.Observe(w.Server, func(e kube.Event[objects.ControlPlane]) {
		c := w.clusters[e.New.Scope.ID()]
		if !c.Topology() || e.Old.Spec == e.New.Spec {
			return
		}
		for _, scope := range c.scope.Children() {
			if p := c.manifests[scope]; p != nil {
				p.Release = e.New.Spec.Version
				w.declare(c, scope)
			}
		}
	})
	api.MachineDeployments.Observe(w.Server, func(e kube.Event[api.MachineDeployment]) {
		scope := e.Object().Scope
		if c := w.clusterOf(scope); e.Old == nil && c.Topology() {
			w.Kernel.After(0, func() { w.annotatePause(c, scope) })
		}
	})
}
