package check

import (
	"fmt"
	"slices"

	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/record"
)

// This file gives a violation another reason if it is the work of Cluster API's own code. It stays a violation.

// traceSurgeToClusterAPI does so if no planner asked for the machine, or if twin MachineSets account for all the excess.
func traceSurgeToClusterAPI(created *facts.Machine, v verdict) verdict {
	p := created.Pool
	switch {
	case p.MachinesOf(created.Set) > p.MostReplicasOf(created.Set, p.SetsView()):
		v.reason = record.DuplicateMachine
		v.message += " Its MachineSet already had all its replicas."
	case excuseForCreating(created, p.MachinesOfTwins()) != excuse{}:
		v.reason = record.TwinMachineSet
		v.message += " Cluster API had created a MachineSet while its cache lacked the one before."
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
