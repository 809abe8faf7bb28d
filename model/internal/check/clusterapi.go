package check

import (
	"fmt"
	"slices"

	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim/kube"
)

// This file gives a violation another reason if it is the work of Cluster API's own code. It stays a violation.

// isDuplicate reports whether a machine that has just been created is beyond its set's replicas, so that no planner asked for it.
func isDuplicate(created *facts.Machine) bool {
	p := created.Pool
	return p.MachinesOf(created.Set) > p.MostReplicasOf(created.Set, p.SetsView())
}

// lingering counts the machines that other sets still have beyond their replicas, up to the duplicates among them.
func lingering(created *facts.Machine, duplicates map[*facts.Machine]bool) (n int32) {
	p := created.Pool
	bySet := map[kube.UID]int32{}
	for _, m := range p.Machines {
		if duplicates[m] && m.Set != created.Set {
			bySet[m.Set]++
		}
	}
	for set, count := range bySet {
		n += max(0, min(count, p.MachinesOf(set)-p.ReplicasOf(set)))
	}
	return n
}

// traceSurgeToClusterAPI does so if the machine is a duplicate, or if duplicates or twin MachineSets account for all the excess.
func traceSurgeToClusterAPI(created *facts.Machine, duplicates map[*facts.Machine]bool, v verdict) verdict {
	p := created.Pool
	switch {
	case duplicates[created]:
		v.reason = record.DuplicateMachine
		v.message += " Its MachineSet already had all its replicas."
	case excuseForCreating(created, p.MachinesOfTwins()) != excuse{}:
		v.reason = record.TwinMachineSet
		v.message += " Cluster API had created a MachineSet while its cache lacked the one before."
	case p.Counts.Total-lingering(created, duplicates) <= p.Replicas.Now+p.MaxSurge.Now:
		v.reason = record.DuplicateMachine
		v.message += " Another MachineSet still had a machine that it had created twice."
	}
	return v
}

// traceStallToClusterAPI does so if the work needs a machine that its MachineSet has left without an InfraMachine.
func traceStallToClusterAPI(p *facts.Pool, left workKind, b blocker) blocker {
	isSet := func(c facts.Controller) bool { return c.Name == facts.SetController.Name }
	if !p.Live() || !slices.ContainsFunc(concerned(p, left), isSet) {
		return b
	}
	for _, m := range p.SortedMachines() {
		if !m.Deleting && !m.HasInfraMachine() {
			const words = "machine %s, whose InfraMachine its MachineSet deleted when it took the Machine's creation to have failed"
			return blocker{reason: record.InfraMachineDeleted, words: fmt.Sprintf(words, m.Name), cause: b.cause}
		}
	}
	return b
}
