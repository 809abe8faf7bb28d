package world

import (
	"context"
	"fmt"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/internal/provider"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

// This file copies an engine's writes into the world's store, and tells the facts of its delays.
// The copies have no owners, since the engine collects its own garbage.

// slowReconcile is how long a reconcile may take before it counts as held up, as the model's do.
const slowReconcile = time.Second

// A failure is the last call of a controller that a fault has struck.
type failure struct {
	at    time.Duration
	fault *kube.Trigger
}

// seedFrom copies the settled fleet, and gives each machine its instance and its Node.
func (l *link) seedFrom(events []engine.Event) error {
	active := l.active
	for i := range events {
		if err := l.take(&events[i]); err != nil {
			return err
		}
	}
	l.active = active // a settled fleet has nothing to do
	for i, scope := range l.pools {
		machines, _ := api.Machines.List(l.Outside, scope)
		if want := l.linked[i].manifest.Replicas; len(machines) != int(want) {
			return fmt.Errorf("it settled %s with %d machines, and not %d", scope, len(machines), want)
		}
		for _, m := range machines {
			infra, config := infraOf(m), objects.PlainInputs(&m.Spec.Template)
			infra.Status.Provisioned = true
			objects.Add(l.Outside, objects.InfraMachines, infra)
			l.Add(m.Key, config)
			provider.Join(&l.Cloud, m.Key, m.Spec.Template.UserData, config, 0)
		}
	}
	return nil
}

func infraOf(m *api.Machine) *objects.InfraMachine {
	return &objects.InfraMachine{
		Meta: kube.Meta{Key: m.Key, Finalizers: objects.Finalizer}, Marks: objects.InfraMarks{Claimed: true},
		Spec: objects.InfraSpec{Template: m.Spec.Template},
	}
}

// take acts on one event.
func (l *link) take(e *engine.Event) (err error) {
	if e.Pool < 0 || e.Pool >= len(l.pools) {
		return fmt.Errorf("it reported %s of pool %d, but there are %d", e.Kind, e.Pool, len(l.pools))
	}
	key := kube.Key{Scope: l.pools[e.Pool], Name: e.Name}
	switch e.Kind {
	case engine.Retrying:
		l.retry(key.Scope, e)
		return nil
	case engine.CallFailed, engine.EventDelayed, engine.Crashed:
		return l.strike(key, e)
	}
	l.keepAwake(0)
	if e.Age > slowReconcile {
		l.hold(key.Scope, e, 0, nil)
	}
	l.traceReconcile(key.Scope, e)
	l.mirroring = true
	l.Server.ActAs(string(e.Controller), l.Kernel.Now()-e.Age, func(ctx context.Context) { err = l.mirror(ctx, key, e) })
	l.mirroring = false
	return err
}

func (l *link) mirror(ctx context.Context, key kube.Key, e *engine.Event) error {
	switch e.Kind {
	case engine.DeploymentWritten:
		l.mirrorDeployment(ctx, key.Scope.Key(), e)
	case engine.SetWritten:
		return l.mirrorSet(ctx, key, e)
	case engine.MachineWritten:
		return l.mirrorMachine(ctx, key, e)
	case engine.NodeWritten:
		objects.Edit(ctx, api.Nodes, key, func(n *api.Node) { n.Spec.Unschedulable = e.Node.Unschedulable })
		mirrorDeletion(ctx, api.Nodes, key, e)
	case engine.InstanceWanted:
		if m := api.Machines.Get(ctx, key); m != nil && objects.InfraMachines.Get(ctx, key) == nil {
			objects.Add(ctx, objects.InfraMachines, infraOf(m))
		}
	case engine.InstanceDeleted:
		infra := objects.InfraMachines.Get(ctx, key)
		if infra == nil {
			l.tell(key, engine.Input{Kind: engine.Terminated})
		}
		objects.Must(objects.Remove(ctx, objects.InfraMachines, infra))
	case engine.DrainBegun:
		l.drain(ctx, key)
	default:
		return fmt.Errorf("it reported an event of the unknown kind %q", e.Kind)
	}
	return nil
}

// mirrorDeployment leaves the spec alone, which is the world's to write.
func (l *link) mirrorDeployment(ctx context.Context, key kube.Key, e *engine.Event) {
	objects.Edit(ctx, api.MachineDeployments, key, func(d *api.MachineDeployment) {
		d.Finalizers, d.Marks.Revision, d.Status = objects.Finalizer, e.Deployment.Revision, e.Deployment.Status
		d.Status.ObservedGeneration = observed(l.pool(key.Scope).generation, e.Deployment.Generation, d.Status.ObservedGeneration)
	})
	mirrorDeletion(ctx, api.MachineDeployments, key, e)
}

// observed returns an observedGeneration that is as far behind our generation as the engine's is behind its own.
func observed(ours, its, itsObserved int32) int32 { return max(0, ours-(its-itsObserved)) }

func (l *link) mirrorSet(ctx context.Context, key kube.Key, e *engine.Event) error {
	p, from := l.pool(key.Scope), &e.Set
	write := func(s *api.MachineSet) {
		s.Marks.Revision, s.Marks.NoCreate, s.Spec.Replicas, s.Spec.DrainTimeout = from.Revision, from.NoCreate, from.Replicas, from.DrainTimeout
	}
	if api.MachineSets.Get(ctx, key) == nil {
		template, known := p.templates[from.Template]
		if !known {
			return fmt.Errorf("its MachineSet %s has the template %v, which %s never had", key.Name, from.Template, key.Scope)
		}
		template.RolloutAfter = p.restartAt // Cluster API goes by when a set was created
		set := api.MachineSet{Meta: kube.Meta{Key: key, Finalizers: objects.Finalizer}, Spec: api.MachineSetSpec{Template: template}}
		write(&set)
		objects.Add(ctx, api.MachineSets, &set)
		p.sets[key.Name] = api.MachineSpec{Set: key.Name, SetUID: set.UID, Template: template}
	}
	objects.Edit(ctx, api.MachineSets, key, write)
	objects.Edit(ctx, api.MachineSets, key, func(s *api.MachineSet) {
		s.Status = from.Status
		s.Status.ObservedGeneration = observed(s.Generation, from.Generation, from.Status.ObservedGeneration)
	})
	mirrorDeletion(ctx, api.MachineSets, key, e)
	return nil
}

func (l *link) mirrorMachine(ctx context.Context, key kube.Key, e *engine.Event) error {
	from, now := &e.Machine, l.Kernel.Now()
	if api.Machines.Get(ctx, key) == nil {
		machineSpec, known := l.pool(key.Scope).sets[from.Set]
		if !known {
			return fmt.Errorf("its Machine %s is of the MachineSet %q, which it has not reported", key.Name, from.Set)
		}
		machineSpec.DrainTimeout = from.DrainTimeout
		objects.Add(ctx, api.Machines, &api.Machine{Meta: kube.Meta{Key: key, Finalizers: objects.Finalizer}, Spec: machineSpec, Status: from.Status})
	}
	objects.Edit(ctx, api.Machines, key, func(m *api.Machine) {
		before := m.Status
		m.Spec.DrainTimeout, m.Status = from.DrainTimeout, from.Status
		m.Status.ProvisionedAt, m.Status.DrainingSince = before.ProvisionedAt, before.DrainingSince
		if m.Status.Provisioned && !before.Provisioned {
			m.Status.ProvisionedAt = now
		}
		if m.Status.Draining && !before.Draining {
			m.Status.DrainingSince = now
		}
	})
	mirrorDeletion(ctx, api.Machines, key, e)
	return nil
}

func mirrorDeletion[M, S, T comparable](ctx context.Context, kind *kube.Kind[M, S, T], key kube.Key, e *engine.Event) {
	if e.Deleting || e.Gone {
		objects.Must(objects.Remove(ctx, kind, kind.Get(ctx, key)))
	}
	if object := kind.Get(ctx, key); object != nil && e.Gone {
		objects.Must(objects.SetFinalizers(ctx, kind, object, kube.Finalizers{}))
	}
}

// drain has a node's pods go when the cloud says that they do.
func (l *link) drain(ctx context.Context, key kube.Key) {
	end, cause := l.Kernel.Now(), l.Server.Cause()
	if node := api.Nodes.Get(ctx, key); node != nil {
		end = l.EvictForDeletion(ctx, key, node.Status)
	}
	l.Kernel.At(end, func() {
		if api.Nodes.Get(l.Outside, key) != nil {
			l.Server.NoteOn("machine", key, cause, "its last pod was evicted")
			l.leaveTrace(key, spec.Resource(api.Nodes.Resource))
			l.tell(key, engine.Input{Kind: engine.Drained})
		}
	})
}

// strike counts what a fault has done to the engine, and allows for it.
func (l *link) strike(key kube.Key, e *engine.Event) error {
	if e.Fault < 0 || e.Fault >= len(l.triggers) {
		return fmt.Errorf("it reported %s by fault %d, but there are %d", e.Kind, e.Fault, len(l.triggers))
	}
	f, now := l.fault(e.Fault), l.Kernel.Now()
	if f.Kind != spec.APIOutage {
		f.Trigger.Strikes++
	}
	l.keepAwake(e.Delay)
	switch e.Kind {
	case engine.CallFailed:
		l.pool(key.Scope).failures[e.Controller] = failure{now, f.Trigger}
		l.hold(key.Scope, e, e.Delay, f.Trigger)
		l.traceFailure(key, e, f)
	case engine.EventDelayed:
		l.Facts.Delayed(kube.Delay{
			Cause: kube.LateEvent, Scope: key.Scope, From: now, Until: now + e.Delay, Trigger: f.Trigger,
			Process: string(spec.CAPI), Resource: string(e.Resource),
		})
	default:
		l.crash(l.clusterOf(key.Scope).capi, f)
	}
	return nil
}

// retry allows for a back-off, which earns patience only if a fault has failed the reconcile.
func (l *link) retry(scope *kube.Scope, e *engine.Event) {
	var fault *kube.Trigger
	if last := l.pool(scope).failures[e.Controller]; last.at >= l.Kernel.Now()-e.Age {
		fault = last.fault
	}
	l.hold(scope, e, e.Delay, fault)
}

// hold tells the facts that the work of an event's reconcile will not be done before a wait is over.
func (l *link) hold(scope *kube.Scope, e *engine.Event, wait time.Duration, fault *kube.Trigger) {
	now := l.Kernel.Now()
	l.Facts.Delayed(kube.Delay{
		Cause: kube.HeldReconcile, Scope: scope, From: now - e.Age, Until: now + wait, Trigger: fault,
		Process: string(spec.CAPI), Controller: string(e.Controller),
	})
}
