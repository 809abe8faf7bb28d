package check

import (
	"fmt"

	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/record"
)

// checkBudgetBreaches: no controller takes a pod down past its disruption budget.
// A user may have asked for that, with a drain timeout, so this is no violation.
func checkBudgetBreaches(j *Judge) {
	j.fleet.On.Breached.Add(func(b facts.Breach) {
		j.report(b.Pool, verdict{
			metric: record.BudgetBreaches, reason: record.BudgetOverridden, object: b.Node,
			cause: j.fleet.Moment(), signature: signature(b.Workload.Name),
			message: fmt.Sprintf("A pod of workload %q went down with this node, past a budget that needs %d of %d Ready.",
				b.Workload.Name, b.Workload.NeedsReady(), b.Workload.Replicas),
		})
	})
}

// budgetBlocker finds a disruption budget that the pool waits on. A Windows set also waits for its siblings' drains.
func budgetBlocker(p *facts.Pool, left workKind) (blocker, bool) {
	if left == aboveDemand {
		m := pinnedMachine(p)
		return holdBlocker(m.Pin, "keeps the autoscaler from removing node "+m.Name), true
	}
	if p.Budget.HeldDrains == 0 {
		return blocker{}, false
	}
	for _, pool := range append([]*facts.Pool{p}, p.Budget.Pools...) {
		for _, m := range pool.SortedMachines() {
			if m.Hold != nil {
				return holdBlocker(m.Hold, "holds up the drain of node "+m.Name), true
			}
		}
	}
	return blocker{}, false
}

func holdBlocker(h *facts.Hold, effect string) blocker {
	w := h.Workload
	why := fmt.Sprintf("it needs %d of %d pods Ready, and has %d", w.NeedsReady(), w.Replicas, w.Ready)
	switch {
	case w.NeverAllowsEviction():
		why = fmt.Sprintf("it needs %d of %d pods Ready, so it can never allow an eviction", w.NeedsReady(), w.Replicas)
	case w.Pending > 0:
		why += fmt.Sprintf(", with %d Pending for want of a node", w.Pending)
	}
	words := fmt.Sprintf("the disruption budget of workload %q, which %s: %s", w.Name, effect, why)
	return blocker{record.DisruptionBudget, words, h.Since, signature(w.Name)}
}

// pinnedMachine returns one that the autoscaler has kept for a budget, or nil.
func pinnedMachine(p *facts.Pool) *facts.Machine {
	for _, m := range p.SortedMachines() {
		if m.Pin != nil {
			return m
		}
	}
	return nil
}
