package world

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/capi"
	"github.com/rollsim/rollsim/model/internal/cloud"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/internal/provider"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// controlPlaneMachines is how many machines an upgrade of a plain cluster's control plane replaces.
const controlPlaneMachines = 3

// settlePlain puts the plain Cluster API clusters in place, and starts their controllers.
func (w *World) settlePlain() {
	seeded := false
	for _, c := range w.clusters {
		if c.Plain != nil {
			w.seedPlain(c)
			w.startClusterAPI(c)
			seeded = true
		}
	}
	if seeded {
		w.followTopologies()
		objects.ControlPlanes.Observe(w.Server, w.rollControlPlane)
	}
}

func (c *cluster) preflight() objects.Preflight {
	return objects.Preflight{Checks: c.Preflight, Topology: c.Topology()}
}

func (w *World) seedPlain(c *cluster) {
	meta, version := kube.Meta{Key: c.scope.Key()}, c.Plain.Release
	w.Facts.MakePlain(c.scope, c.preflight())
	objects.Add(w.Outside, objects.ControlPlanes, &objects.ControlPlane{
		Meta: meta, Spec: objects.ControlPlaneSpec{Version: version}, Status: objects.ControlPlaneStatus{Version: version},
	})
	if c.Topology() {
		concurrency := int32(cmp.Or(c.Plain.UpgradeConcurrency, 1))
		objects.Add(w.Outside, objects.Topologies, &objects.Topology{Meta: meta, Spec: objects.TopologySpec{Version: version, Concurrency: concurrency}})
	}
	c.manifests = map[*kube.Scope]*plainPool{}
	for _, i := range c.Pools {
		p, scope := &w.script.Pools[i], w.pools[i]
		if p.Late {
			continue
		}
		w.createPlainPool(c, scope, p.Spec)
		if pool := c.manifests[scope]; c.Topology() {
			w.writeDeployment(scope, w.manifestOf(c, pool), pool.Paused)
			pool.Release = version // one that is deferred awaits it
			w.declare(c, scope)
		}
		if w.link == nil { // an engine makes its own
			w.seedMachines(p, scope)
		}
	}
}

// startClusterAPI runs the model's controllers for a plain cluster. They are in a management
// cluster, and so no upgrade of this one restarts them or changes their version.
func (w *World) startClusterAPI(c *cluster) {
	c.capi = w.newProcess(spec.CAPI, capi.Resync, func() []kube.Controller {
		manager := &capi.Manager{
			Cloud: &w.Cloud, Planner: w.policiesOf(c.Plain.Release).Planner(), Release: c.Plain.Release,
			HealthChecks: c.AutoRepair, Autoscaler: c.Autoscale, Topology: c.Topology(), Preflight: c.preflight(),
		}
		controllers := append(manager.Controllers(), provider.NewPlain(&w.Cloud).Controller())
		if w.link != nil {
			return slices.DeleteFunc(controllers, func(c kube.Controller) bool { return engineControllers[spec.Controller(c.Name)] != nil })
		}
		return controllers
	}, c.scope)
	c.capi.stopped = func() { capi.DropStrays(w.Outside, c.scope) }
	if w.link != nil {
		w.link.followManager(c)
	}
	c.capi.Resume(c.capi.controllers()...)
}

// rollControlPlane plays a control plane provider, which replaces its machines one at a time and meets no fault.
func (w *World) rollControlPlane(e kube.Event[objects.ControlPlane]) {
	if e.Old.Spec == e.New.Spec {
		return
	}
	key, group, cause := e.New.Key, w.Group(e.New.Scope), w.Server.Cause()
	var took time.Duration
	for range controlPlaneMachines {
		for _, phase := range []sim.Distribution{group.Timing.Provision, group.Timing.Boot, group.Timing.Drain, group.Timing.Terminate} {
			took = sim.Add(took, group.Draw(cloud.ControlPlane, phase))
		}
	}
	w.Kernel.After(took, func() {
		if objects.ControlPlanes.Get(w.Outside, key).Generation != e.New.Generation {
			return // a later version has started the roll again
		}
		w.Server.NoteOn(objects.ControlPlanes.Resource, key, cause, "finished upgrading")
		objects.Edit(w.Outside, objects.ControlPlanes, key, func(p *objects.ControlPlane) { p.Status.Version = p.Spec.Version })
	})
}

// plainWords names fields as a MachineDeployment's user knows them, where the model has HyperShift's names.
var plainWords = strings.NewReplacer(
	"Template.UserData", "Template.Bootstrap.ConfigRef", "Template.Infra ", "Template.InfrastructureRef ",
	"Template.RolloutAfter", "Rollout.After", "Spec.Deployment.", "Spec.",
)

// rewordPlain puts a write in a plain cluster into those words.
func rewordPlain(write *kube.Step) {
	write.Detail = plainWords.Replace(write.Detail)
	if strings.Contains(write.Detail, api.InputFailureDomain+" ") { // one hash stands for both
		write.Detail = strings.Replace(write.Detail, "InfrastructureRef", "FailureDomain or InfrastructureRef", 1)
	}
}
