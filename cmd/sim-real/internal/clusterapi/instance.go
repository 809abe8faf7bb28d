package clusterapi

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rollsim/rollsim/model/engine"
)

// This file plays the part of a provider that faces Cluster API. The model plays the part that faces the cloud.

// A machineName is shared by a Machine, its InfraMachine, its Node and its pod.
type machineName struct {
	pool *pool
	name string
}

// progress is how far a machine has come, so that each step is reported once.
type progress struct {
	created        bool
	owned, hasData bool // its InfraMachine belongs to the Machine, and that has its bootstrap data
	wanted         bool
	drained        bool
	draining       bool
	deleted        bool
}

// noteMachine and the other notes are called with the lock held.
func (r *run) noteMachine(m machineName, machine *unstructured.Unstructured) {
	state := r.machineHistory[m]
	if !state.created {
		state.created = true
		r.addChore(func(ctx context.Context) error { return r.provideData(ctx, m) })
	}
	_, state.hasData, _ = unstructured.NestedString(machine.Object, "spec", "bootstrap", "dataSecretName")
	r.noteProgress(m, state)
}

// noteInfraMachine completes and reports the event if the write asks for the instance's end.
func (r *run) noteInfraMachine(m machineName, infra *unstructured.Unstructured, e engine.Event) {
	state := r.machineHistory[m]
	owner := metav1.GetControllerOfNoCopy(infra)
	state.owned = owner != nil && owner.Kind == "Machine"
	if !state.deleted && infra.GetDeletionTimestamp() != nil && slices.Contains(infra.GetFinalizers(), instanceFinalizer) {
		state.deleted, e.Kind = true, engine.InstanceDeleted
		r.report(e)
	}
	r.noteProgress(m, state)
}

func (r *run) noteProgress(m machineName, state progress) {
	if !state.wanted && state.owned && state.hasData {
		state.wanted = true
		r.addChore(func(ctx context.Context) error { return r.claimInstance(ctx, m) })
	}
	r.machineHistory[m] = state
}

// noteDrained and isDrained take the lock themselves.
func (r *run) noteDrained(m machineName) {
	r.mu.Lock()
	defer r.mu.Unlock()
	state := r.machineHistory[m]
	state.drained = true
	r.machineHistory[m] = state
}

func (r *run) isDrained(m machineName) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.machineHistory[m].drained
}

// beginsDrain notes an eviction, and reports whether it is the machine's first.
func (r *run) beginsDrain(m machineName) bool {
	state := r.machineHistory[m]
	first := !state.draining
	state.draining = true
	r.machineHistory[m] = state
	return first
}

func (r *run) provideData(ctx context.Context, m machineName) error {
	ready := providerStatus{DataSecretName: m.name, Initialization: initialization{DataSecretCreated: true}}
	return r.patchProviderObject(ctx, bootstrapConfig.named(m.pool.cluster.id, m.name), providerObject{Status: ready})
}

// claimInstance gives an InfraMachine the provider's finalizer, and only then asks for its instance.
func (r *run) claimInstance(ctx context.Context, m machineName) error {
	infra := infraMachine.named(m.pool.cluster.id, m.name)
	claim := client.MergeFrom(infra.DeepCopy())
	infra.SetFinalizers([]string{instanceFinalizer})
	if err := r.user.Patch(ctx, infra, claim); err != nil {
		return client.IgnoreNotFound(err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.report(engine.Event{Kind: engine.InstanceWanted, Pool: m.pool.index, Name: m.name})
	return nil
}
