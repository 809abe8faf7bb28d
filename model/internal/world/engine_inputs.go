package world

import (
	"cmp"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

// This file tells an engine of what the rest of the world does: of each write that is not its own, and of faults.

func (l *link) send(input engine.Input) {
	l.inputs = append(l.inputs, input)
	l.keepAwake(0)
}

// tell sends an input about an object of a pool.
func (l *link) tell(key kube.Key, input engine.Input) {
	input.Cluster, input.Pool, input.Name = key.Scope.Parent().ID(), l.indexOf(key.Scope), key.Name
	l.send(input)
}

// follow passes on every write from now on.
func (l *link) follow() {
	forward(l, api.MachineDeployments, func(e kube.Event[api.MachineDeployment]) {
		forwardDeletion(l, api.MachineDeployments, e)
		l.sendManifest(e.Object().Scope)
	})
	forward(l, objects.HealthChecks, func(e kube.Event[objects.HealthCheck]) { l.sendManifest(e.Object().Scope) })
	forward(l, api.MachineSets, func(e kube.Event[api.MachineSet]) { forwardDeletion(l, api.MachineSets, e) })
	forward(l, api.Machines, l.sendMachine)
	forward(l, objects.InfraMachines, l.sendInstance)
	forward(l, api.Nodes, l.sendNode)
	objects.ControlPlanes.Observe(l.Server, l.sendControlPlane)
}

func forward[M, S, T comparable](l *link, kind *kube.Kind[M, S, T], send func(kube.Event[kube.Object[M, S, T]])) {
	kind.Observe(l.Server, func(e kube.Event[kube.Object[M, S, T]]) {
		l.leaveTrace(e.Object().Key, spec.Resource(kind.Resource))
		if !l.mirroring {
			send(e)
		}
	})
}

func forwardDeletion[M, S, T comparable](l *link, kind *kube.Kind[M, S, T], e kube.Event[kube.Object[M, S, T]]) {
	if e.Old != nil && !e.Old.Deleting && (e.New == nil || e.New.Deleting) {
		l.tell(e.Old.Key, engine.Input{Kind: engine.Delete, Resource: spec.Resource(kind.Resource)})
	}
}

// sendManifest sends a pool's deployment and health check, if either has changed.
func (l *link) sendManifest(scope *kube.Scope) {
	p, d := l.pool(scope), api.MachineDeployments.Get(l.Outside, scope.Key())
	if d == nil {
		p.manifest = engine.Manifest{} // a topology may create it again
		return
	}
	if manifest := l.manifestFor(d); manifest != p.manifest {
		p.manifest = manifest
		l.tell(d.Key, engine.Input{Kind: engine.ApplyPool, Manifest: manifest})
	}
}

// manifestFor also remembers the template, for the sets that the engine will make of it.
func (l *link) manifestFor(d *api.MachineDeployment) engine.Manifest {
	p, t := l.pool(d.Scope), &d.Spec.Template
	m := engine.Manifest{
		Replicas: d.Spec.Replicas, Restarts: p.manifest.Restarts, Paused: d.Marks.Paused, DrainTimeout: d.Spec.DrainTimeout,
		OnDelete: d.Spec.OnDelete, MaxSurge: d.Spec.MaxSurge, MaxUnavailable: d.Spec.MaxUnavailable,
		Template: engine.Template{
			Version: versionOf(t.Version), Bootstrap: "bootstrap-" + t.UserData.String(), Infrastructure: "infrastructure-" + t.Infra.String(),
		},
	}
	p.templates[m.Template] = *t
	if t.RolloutAfter != p.restartAt {
		p.restartAt = t.RolloutAfter
		m.Restarts++
	}
	if check := objects.HealthChecks.Get(l.Outside, d.Key); check != nil {
		m.AutoRepair, m.MaxUnhealthy = true, check.Spec.MaxUnhealthy
		m.StartupTimeout, m.UnreadyTimeout = check.Spec.StartupTimeout, check.Spec.NodeTimeout
	}
	return m
}

func (l *link) sendMachine(e kube.Event[api.Machine]) {
	forwardDeletion(l, api.Machines, e)
	switch {
	case e.Old == nil, e.New == nil, e.Old.Spec.DeleteFirst == e.New.Spec.DeleteFirst:
	case e.New.Spec.DeleteFirst:
		l.tell(e.New.Key, engine.Input{Kind: engine.MarkMachine})
	default:
		l.tell(e.New.Key, engine.Input{Kind: engine.UnmarkMachine})
	}
}

func (l *link) sendInstance(e kube.Event[objects.InfraMachine]) {
	switch {
	case e.New == nil:
		l.tell(e.Old.Key, engine.Input{Kind: engine.Terminated})
	case e.Old == nil, e.Old.Status == e.New.Status:
	case e.New.Status.Failed:
		l.tell(e.New.Key, engine.Input{Kind: engine.ProvisionFailed})
	default:
		l.tell(e.New.Key, engine.Input{Kind: engine.Provisioned})
	}
}

func (l *link) sendNode(e kube.Event[api.Node]) {
	forwardDeletion(l, api.Nodes, e)
	if node := e.New; node != nil && (e.Old == nil || e.Old.Status != node.Status) {
		l.tell(node.Key, engine.Input{Kind: engine.SetNode, Node: engine.Node{Ready: node.Status.Ready, Unreachable: node.Status.Unreachable}})
	}
}

func (l *link) sendControlPlane(e kube.Event[objects.ControlPlane]) {
	input := engine.Input{Kind: engine.UpgradeControlPlane, Cluster: e.New.Scope.ID(), Version: versionOf(e.New.Spec.Version)}
	if e.Old.Spec == e.New.Spec {
		input.Kind, input.Version = engine.FinishControlPlane, versionOf(e.New.Status.Version)
	}
	l.send(input)
	for _, pool := range e.New.Scope.Children() {
		l.leaveTrace(kube.Key{Scope: pool}, spec.Resource(objects.ControlPlanes.Resource))
	}
}

// followManager has the engine's controllers stop and start with the model's, whose process they share.
func (l *link) followManager(c *cluster) {
	c.capi.stopped = func() { l.send(engine.Input{Kind: engine.StopManager, Cluster: c.scope.ID()}) }
	c.capi.started = func() {
		l.send(engine.Input{Kind: engine.StartManager, Cluster: c.scope.ID()})
		for _, pool := range c.scope.Children() {
			l.leaveTrace(kube.Key{Scope: pool}, everyResource)
		}
	}
}

// beginFault hands the engine a fault that can strike its controllers. It reports whether the engine alone
// is to have it, and not the controllers that the model still runs: two sides cannot share a count.
func (l *link) beginFault(index int, f fault) (alone bool) {
	_, its := engineControllers[f.Controller]
	switch {
	case f.Process != "" && f.Process != spec.CAPI, f.Controller != "" && !its:
		return false
	case f.Kind == spec.APIErrors, f.Kind == spec.APIOutage, f.Kind == spec.CacheLag:
	case f.Kind != spec.Restart || !f.afterWrites():
		return false
	}
	if f.Kind == spec.Restart {
		f = f.copied()
		f.countWrites()
	}
	t := f.Trigger
	handed := engine.Fault{
		ID: index, Kind: f.Kind, Clusters: f.reach.Clusters, Controller: f.Controller, Verb: f.Verb, Resource: f.Resource,
		Error: cmp.Or(f.Error, spec.Unavailable), Applied: f.Applied, API: cmp.Or(f.API, spec.Management), Lag: f.Lag,
		Rate: t.Rate, Count: t.Count, Skip: t.Skip, Seed: f.copied().Trigger.Random.Uint64(),
	}
	for i, scope := range l.pools {
		if t.Covers(scope, t.From) {
			handed.Pools = append(handed.Pools, i)
		}
	}
	l.send(engine.Input{Kind: engine.BeginFault, Fault: handed})
	l.Kernel.At(t.To, func() { l.send(engine.Input{Kind: engine.EndFault, Fault: engine.Fault{ID: index}}) })
	if alone = t.Count > 0 || t.Skip > 0; alone {
		l.triggers[index].Count = t.Count // so that it is known to be used up
	}
	return alone
}

// copied returns the fault with a trigger of its own, which can be changed or drawn from.
func (f fault) copied() fault {
	f.Trigger = new(*f.Trigger)
	return f
}
