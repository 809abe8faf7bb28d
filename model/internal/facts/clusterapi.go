package facts

import (
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/sim/kube"
)

// This file has the facts that tell Cluster API's own defects from a policy's mistakes.

// setHistory is what a pool's MachineSets no longer show.
type setHistory struct {
	withdrawals []withdrawal
	// unseen holds each pair of sets of which the second was created on a cache that lacked the first.
	unseen [][2]kube.UID
}

func (p *Pool) noteSetHistory(e kube.Event[api.MachineSet]) {
	switch old := e.Old; {
	case old == nil:
		p.noteUnseenSets(e.New)
	case old.Status.Replicas < old.Spec.Replicas && (e.New == nil || e.New.Spec.Replicas < old.Spec.Replicas):
		p.withdrawals = append(p.withdrawals, withdrawal{old.UID, old.Spec.Replicas, p.fleet.Now()})
	}
}

// noteUnseenSets knows that a new set gets a higher revision than any that its MachineDeployment has seen.
func (p *Pool) noteUnseenSets(created *api.MachineSet) {
	all, _ := api.MachineSets.List(p.fleet.server.Outside(), p.Scope) // a list from outside cannot fail
	for _, set := range all {
		if set.UID != created.UID && set.Marks.Revision >= created.Marks.Revision {
			p.unseen = append(p.unseen, [2]kube.UID{set.UID, created.UID})
		}
	}
}

// twins reports whether one of two sets was created in ignorance of the other, for the same template or a later one.
func (p *Pool) twins(a, b *api.MachineSet) bool {
	return slices.Contains(p.unseen, [2]kube.UID{a.UID, b.UID}) || slices.Contains(p.unseen, [2]kube.UID{b.UID, a.UID})
}

// A withdrawal is a cut of a MachineSet that had yet to create all its replicas, and may still do so on a late cache.
type withdrawal struct {
	set  kube.UID
	from int32
	at   time.Duration
}

// MostReplicasOf returns the most machines that a MachineSet with this view could take itself to be asked for.
func (p *Pool) MostReplicasOf(set kube.UID, view time.Duration) int32 {
	most := p.ReplicasOf(set)
	for _, w := range p.withdrawals {
		if w.set == set && w.at >= view {
			most = max(most, w.from)
		}
	}
	return most
}

// HasInfraMachine is false of a staying machine only if its MachineSet has deleted that, since no user or fault can.
func (m *Machine) HasInfraMachine() bool {
	infra := objects.InfraMachines.Get(m.Pool.fleet.server.Outside(), kube.Key{Scope: m.Pool.Scope, Name: m.Name})
	return infra != nil && !infra.Deleting
}

// MachinesOf counts the machines of one of the pool's MachineSets.
func (p *Pool) MachinesOf(set kube.UID) (machines int32) {
	for _, m := range p.Machines {
		if m.Set == set {
			machines++
		}
	}
	return machines
}

// MachinesOfTwins counts the machines of the MachineSets that have a fuller twin.
func (p *Pool) MachinesOfTwins() (machines int32) {
	all, _ := api.MachineSets.List(p.fleet.server.Outside(), p.Scope) // a list from outside cannot fail
	for i, set := range all {
		own := p.MachinesOf(set.UID)
		fuller := func(other *api.MachineSet) bool {
			others := p.MachinesOf(other.UID)
			winsTie := others == own && slices.Index(all, other) < i
			return p.twins(set, other) && (others > own || winsTie)
		}
		if slices.ContainsFunc(all, fuller) {
			machines += own
		}
	}
	return machines
}
