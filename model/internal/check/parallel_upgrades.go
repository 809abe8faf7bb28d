package check

import (
	"fmt"
	"time"

	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/record"
)

// checkParallelUpgrades: no controller takes a node down if that leaves more unavailable
// than the limit. An episode counts once, and ends when the count is within the limit.
func checkParallelUpgrades(j *Judge) {
	exceeded := map[*facts.Budget]bool{}
	j.fleet.On.PoolChanged.Add(func(p *facts.Pool) {
		if b := p.Budget; b.Unavailable <= b.Limit.Now {
			delete(exceeded, b)
		}
	})
	j.fleet.On.TakenDown.Add(func(t facts.Takedown) {
		b := t.Pool.Budget
		if exceeded[b] || b.Unavailable <= b.Limit.Now {
			return
		}
		if t.CameUp > 0 && t.CameUp >= t.OldestView {
			return // the controller may have taken the node for unavailable, and so for free
		}
		if b.Unavailable <= mostBelievable(b, t.OldestView) {
			return
		}
		exceeded[b] = true
		j.report(t.Pool, verdict{
			metric: record.ParallelUpgradeViolations, reason: record.TooManyUnavailable,
			object: t.Name, cause: j.fleet.Moment(),
			message: fmt.Sprintf("Taking this node out of service left %s unavailable, with a limit of %d.",
				plural(b.Unavailable, "node"), b.Limit.Now),
		})
	})
}

// mostBelievable returns how many nodes can be unavailable while a controller, on a view
// no older than oldestView, believes that it has kept to the limit.
func mostBelievable(b *facts.Budget, oldestView time.Duration) int32 {
	// It may have seen a limit that has since been lowered.
	var most int32
	for limit := range b.Limit.Since(oldestView) {
		most = max(most, limit)
	}
	// It may not have seen the nodes that failed, or that somebody deleted.
	for i := len(b.Losses) - 1; i >= 0 && b.Losses[i] >= oldestView; i-- {
		most++
	}
	// It may have seen a pool as smaller, and so as short of fewer nodes.
	for _, p := range b.Pools {
		smallest := p.Delivered
		for replicas := range p.Replicas.Since(oldestView) {
			smallest = min(smallest, replicas)
		}
		most += min(p.Unavailable, p.Delivered-smallest)
	}
	return most
}
