package facts

import (
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/sim/kube"
)

// This file has the facts that tell Cluster API's own defects from a policy's mistakes.

// A withdrawal is a cut of a MachineSet that had yet to create all its replicas, and may still do so on a late cache.
type withdrawal struct {
	set  kube.UID
	from int32
	at   time.Duration
}

func (p *Pool) noteWithdrawal(e kube.Event[api.MachineSet]) {
	if old := e.Old; old != nil && old.Status.Replicas < old.Spec.Replicas && (e.New == nil || e.New.Spec.Replicas < old.Spec.Replicas) {
		p.withdrawals = append(p.withdrawals, withdrawal{old.UID, old.Spec.Replicas, p.fleet.Now()})
	}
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

// MachinesOfTwins counts the machines of the MachineSets that have the template of a fuller one.
func (p *Pool) MachinesOfTwins() (machines int32) {
	all, _ := api.MachineSets.List(p.fleet.server.Outside(), p.Scope) // a list from outside cannot fail
	for i, set := range all {
		own := p.MachinesOf(set.UID)
		fuller := func(other *api.MachineSet) bool {
			others := p.MachinesOf(other.UID)
			winsTie := others == own && slices.Index(all, other) < i
			return other.Spec.Template.Matches(&set.Spec.Template) && (others > own || winsTie)
		}
		if slices.ContainsFunc(all, fuller) {
			machines += own
		}
	}
	return machines
}
