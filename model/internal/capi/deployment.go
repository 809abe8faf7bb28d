package capi

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

func (m *Manager) reconcileDeployment(ctx context.Context, key kube.Key) error {
	old := api.MachineDeployments.Get(ctx, key)
	switch {
	case old == nil:
		return nil
	case !old.Deleting && old.Finalizers != objects.Finalizer:
		return objects.SetFinalizers(ctx, api.MachineDeployments, old, objects.Finalizer)
	}
	d := *old
	d.Status.Paused = d.Marks.Paused
	if d.Marks.Paused || old.Status.Paused {
		// This is all that a paused deployment gets, even one that is being deleted.
		return kube.IgnoreNotFound(api.MachineDeployments.PatchStatus(ctx, old, &d))
	}
	if old.Deleting {
		return deleteDeployment(ctx, old)
	}
	cached, err := api.MachineSets.List(ctx, key.Scope)
	if err != nil {
		return err
	}
	var buffer [4]*api.MachineSet
	sets := append(buffer[:0], cached...)
	slices.SortFunc(sets, func(a, b *api.MachineSet) int {
		return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), strings.Compare(a.Name, b.Name))
	})
	current := currentSet(old, sets)

	stale := old.Status.ObservedGeneration < old.Generation && m.Cloud.StaleStatus(key.Scope)
	if stale {
		d.Status.ObservedGeneration = d.Generation
		if err := api.MachineDeployments.PatchStatus(ctx, old, &d); err != nil {
			return err
		}
	}
	if err = m.scaleSets(ctx, &d, sets, current); err == nil {
		d.Status.ObservedGeneration = d.Generation
		err = cleanUp(ctx, old, sets, current)
	}
	if !stale {
		countSets(&d.Status, sets, current)
	}
	if patchErr := errors.Join(api.MachineDeployments.Patch(ctx, old, &d), api.MachineDeployments.PatchStatus(ctx, old, &d)); err == nil {
		err = kube.IgnoreNotFound(patchErr)
	}
	return err
}

func deleteDeployment(ctx context.Context, d *api.MachineDeployment) error {
	if left, err := objects.RemoveAll(ctx, api.MachineSets, d.Scope); left > 0 || err != nil {
		return err
	}
	return objects.SetFinalizers(ctx, api.MachineDeployments, d, kube.Finalizers{})
}

// currentSet returns the index of the set that matches the template, or -1. Of twins it takes
// the one with the most replicas, and then the oldest. The others are scaled down as old sets.
func currentSet(d *api.MachineDeployment, sets []*api.MachineSet) int {
	current := -1
	for i, s := range sets {
		matches := !s.Deleting && s.Spec.Template.Matches(&d.Spec.Template)
		if matches && (current < 0 || s.Spec.Replicas > sets[current].Spec.Replicas) {
			current = i
		}
	}
	return current
}

// Plan appends to targets the replicas that each set is to have, oldest first,
// and then those of a new one if current is -1.
func (m *Manager) Plan(targets []int32, d *api.MachineDeploymentSpec, sets []*api.MachineSet, current int) []int32 {
	s := &m.scaling
	*s = policy.Scaling{Replicas: d.Replicas, OnDelete: d.OnDelete, Sets: s.Sets[:0], Current: current}
	s.MaxSurge, s.MaxUnavailable = d.Limits()
	for _, set := range sets {
		s.Sets = append(s.Sets, policy.SetCounts{
			Spec: set.Spec.Replicas, Target: set.Spec.Replicas, Status: set.Status.Replicas,
			Available: set.Status.Available, LegacyAvailable: set.Status.LegacyAvailable,
		})
	}
	if current < 0 {
		s.Current, s.Sets = len(sets), append(s.Sets, policy.SetCounts{})
	}
	m.Planner.Plan(s)
	for _, set := range s.Sets {
		targets = append(targets, max(0, set.Target))
	}
	return targets
}

// scaleSets writes the current set first, and after each write waits for the cache to show it.
func (m *Manager) scaleSets(ctx context.Context, d *api.MachineDeployment, sets []*api.MachineSet, current int) error {
	var buffer [5]int32
	targets := m.Plan(buffer[:0], &d.Spec, sets, current)
	revision := int32(1)
	for i, s := range sets {
		if i != current {
			revision = max(revision, s.Marks.Revision+1)
		}
	}
	if current < 0 {
		set := NewSet(d, targets[len(sets)], revision)
		// Upstream's names are random, so a repeated create makes a twin. This look at the store decides only the name.
		if api.MachineSets.Get(m.Cloud.Outside, set.Key) != nil {
			set.Name = d.Scope.GenerateName(d.Name)
		}
		if err := api.MachineSets.Create(ctx, &set); err != nil {
			return err
		}
		if err := api.MachineSets.AwaitCache(ctx, d.Scope); err != nil {
			return err
		}
	} else {
		revision = max(revision, sets[current].Marks.Revision)
		if err := writeSet(ctx, d, sets[current], targets[current], revision, false); err != nil {
			return err
		}
	}
	d.Marks.Revision = revision
	for i, s := range sets {
		if i != current {
			if err := writeSet(ctx, d, s, targets[i], s.Marks.Revision, d.Spec.OnDelete); err != nil {
				return err
			}
		}
	}
	return nil
}

// NewSet returns the MachineSet for a deployment's template. Its name follows
// from the template, so that a reader can follow it from one run to another.
func NewSet(d *api.MachineDeployment, replicas, revision int32) api.MachineSet {
	t := &d.Spec.Template
	hash := api.HashOf(t.UserData.String(), t.Infra.String(), t.Version.String())
	if t.RolloutAfter != 0 {
		hash = api.HashOf(hash.String(), t.RolloutAfter.String())
	}
	name := d.Name + "-" + hash.String()[:6]
	return api.MachineSet{
		Meta:  kube.Meta{Key: kube.Key{Scope: d.Scope, Name: name}, Owners: kube.OwnedBy(d.UID)},
		Marks: api.MachineSetMarks{Revision: revision},
		Spec:  api.MachineSetSpec{Replicas: replicas, Template: *t, DrainTimeout: d.Spec.DrainTimeout},
	}
}

func writeSet(ctx context.Context, d *api.MachineDeployment, old *api.MachineSet, replicas, revision int32, noCreate bool) error {
	if old.Deleting || old.Spec.Replicas == replicas && old.Spec.DrainTimeout == d.Spec.DrainTimeout &&
		old.Marks.Revision == revision && old.Marks.NoCreate == noCreate {
		return nil
	}
	s := *old
	s.Spec.Replicas, s.Spec.DrainTimeout, s.Marks.Revision, s.Marks.NoCreate = replicas, d.Spec.DrainTimeout, revision, noCreate
	if err := api.MachineSets.Patch(ctx, old, &s); err != nil {
		return err
	}
	return api.MachineSets.AwaitCache(ctx, d.Scope)
}

// countSets sums the sets' counters, which lag their Machines. So just after a new
// template the native ones still say that all is done, and only Legacy.Updated does not.
func countSets(status *api.MachineDeploymentStatus, sets []*api.MachineSet, current int) {
	status.Replicas, status.Legacy, status.Native = 0, api.LegacyCounters{}, api.NativeCounters{Present: true}
	for i, s := range sets {
		status.Replicas += s.Status.Replicas
		status.Legacy.Available += s.Status.LegacyAvailable
		status.Native.UpToDate += s.Status.UpToDate
		status.Native.Ready += s.Status.Available
		status.Native.Available += s.Status.Available
		if i == current {
			status.Legacy.Updated = s.Status.Replicas
		}
	}
}

// cleanUp deletes the empty old sets once the rollout is over.
func cleanUp(ctx context.Context, d *api.MachineDeployment, sets []*api.MachineSet, current int) error {
	if len(sets) < 2 || d.Status.ObservedGeneration < d.Generation {
		return nil
	}
	var status api.MachineDeploymentStatus
	countSets(&status, sets, current)
	if n := d.Spec.Replicas; status.Replicas != n || status.Native.UpToDate != n || status.Native.Available != n {
		return nil
	}
	for i, s := range sets {
		if i != current && s.Spec.Replicas == 0 && s.Status.Replicas == 0 && s.Status.ObservedGeneration >= s.Generation {
			if err := objects.Remove(ctx, api.MachineSets, s); err != nil {
				return err
			}
		}
	}
	return nil
}
