package capi

import (
	"context"
	"errors"
	"math"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/sim/kube"
)

// reconcileSet leaves out upstream's look every 15 s, which can find nothing that a watch has not.
func (m *Manager) reconcileSet(ctx context.Context, key kube.Key) error {
	old := api.MachineSets.Get(ctx, key)
	if old == nil {
		return nil
	}
	var room [8]machineGroup
	groups, err := machinesByState.Count(ctx, key.Scope, room[:0])
	switch {
	case err != nil:
		return err
	case !old.Deleting && old.Finalizers != objects.Finalizer:
		return objects.SetFinalizers(ctx, api.MachineSets, old, objects.Finalizer)
	}
	s := *old
	s.Status.Initialized, s.Status.Paused = true, s.Marks.Paused
	if s.Marks.Paused || s.Status != old.Status {
		return kube.IgnoreNotFound(api.MachineSets.PatchStatus(ctx, old, &s)) // the condition takes a reconcile of its own
	}
	if old.Deleting { // a pause holds this up too
		return deleteSet(ctx, old, groups)
	}
	// All three come from the list taken at the start, so they are read before any call.
	status, untended, doomed := statusOf(old, groups), untended(ctx, old, groups), surplus(ctx, old, groups)
	failure := m.Preflight.Failure(ctx, old)
	if len(untended) > 0 {
		err = tend(ctx, old, untended, failure == "")
	}
	if failure != "" && status.Replicas < s.Spec.Replicas {
		kube.Log(ctx, "scale-up is on hold for the preflight check", failure)
	} else if err == nil {
		err = syncReplicas(ctx, old, status.Replicas, doomed)
	}
	status.Failing = err != nil
	if s.Status = status; err == nil {
		s.Status.ObservedGeneration = s.Generation
	}
	if patchErr := api.MachineSets.PatchStatus(ctx, old, &s); err == nil {
		err = kube.IgnoreNotFound(patchErr)
	}
	return err
}

func count(b bool) int32 {
	if b {
		return 1
	}
	return 0
}

func deleteSet(ctx context.Context, s *api.MachineSet, groups []machineGroup) error {
	if statusOf(s, groups).Replicas == 0 {
		return objects.SetFinalizers(ctx, api.MachineSets, s, kube.Finalizers{})
	}
	staying := func(m machineState) bool { return m.set == s.UID && !m.deleting }
	for _, m := range machinesByState.Find(ctx, s.Scope, math.MaxInt, staying) {
		if err := objects.Remove(ctx, api.Machines, m); err != nil {
			return err
		}
	}
	return nil
}

// tend deletes the Machines that a health check has failed, if the set is of the current
// revision. It withdraws the repair of those that have recovered, and hands the drain timeout down.
func tend(ctx context.Context, s *api.MachineSet, machines []*api.Machine, mayRepair bool) error {
	d := api.MachineDeployments.Get(ctx, s.Scope.Key())
	for _, old := range machines {
		if mayRepair && old.Status.Remediate && old.Status.Unhealthy && (d == nil || d.Marks.Revision == s.Marks.Revision) {
			if err := objects.Remove(ctx, api.Machines, old); err != nil {
				return err
			}
		}
		m := *old
		m.Spec.DrainTimeout = s.Spec.DrainTimeout
		m.Status.Remediate = old.Status.Remediate && (old.Status.Unhealthy || old.Deleting)
		if err := kube.IgnoreNotFound(api.Machines.PatchStatus(ctx, old, &m)); err != nil {
			return err
		}
		if err := kube.IgnoreNotFound(api.Machines.Patch(ctx, old, &m)); err != nil {
			return err
		}
	}
	return nil
}

// syncReplicas counts deleting Machines, so one is replaced only when it is gone.
func syncReplicas(ctx context.Context, s *api.MachineSet, have int32, doomed []*api.Machine) error {
	var wrote bool
	var err error
	switch want := s.Spec.Replicas; {
	case have < want && !s.Marks.NoCreate:
		for ; have < want && err == nil; have++ {
			wrote, err = true, createMachine(ctx, s)
		}
	case have > want:
		for _, m := range doomed {
			if err == nil {
				wrote, err = true, objects.Remove(ctx, api.Machines, m)
			}
		}
	}
	if !wrote || err != nil {
		return err
	}
	return api.Machines.AwaitCache(ctx, s.Scope)
}

// createMachine takes any error to mean that there is no Machine, as upstream does, and deletes the InfraMachine.
// If only the response was lost, that leaves a Machine which never boots and yet counts as a replica.
func createMachine(ctx context.Context, s *api.MachineSet) error {
	infra, machine := NewMachine(s)
	if err := objects.InfraMachines.Create(ctx, &infra); err != nil {
		return err
	}
	if err := api.Machines.Create(ctx, &machine); err != nil {
		return errors.Join(err, objects.Remove(ctx, objects.InfraMachines, &infra))
	}
	return nil
}

// NewMachine returns a set's next Machine, and the InfraMachine that goes before it.
func NewMachine(s *api.MachineSet) (objects.InfraMachine, api.Machine) {
	meta := kube.Meta{Key: kube.Key{Scope: s.Scope, Name: s.Scope.GenerateName(s.Name)}, Owners: kube.OwnedBy(s.UID), Finalizers: objects.Finalizer}
	return objects.InfraMachine{Meta: meta, Spec: objects.InfraSpec{Template: s.Spec.Template}},
		api.Machine{Meta: meta, Spec: api.MachineSpec{Set: s.Name, SetUID: s.UID, Template: s.Spec.Template, DrainTimeout: s.Spec.DrainTimeout}}
}

// DropStrays removes the InfraMachines whose Machine a crash kept from being created.
// Upstream leaks them until their MachineSet goes, to no effect; here a crash loop would relist ever more of them.
func DropStrays(outside context.Context, cluster *kube.Scope) {
	all, _ := objects.InfraMachines.List(outside, cluster) // a list from outside cannot fail
	for _, infra := range all {
		if !infra.Marks.Claimed && api.Machines.Get(outside, infra.Key) == nil {
			objects.Must(objects.SetFinalizers(outside, objects.InfraMachines, infra, kube.Finalizers{}))
			objects.Must(objects.Remove(outside, objects.InfraMachines, infra))
		}
	}
}
