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
	j.fleet.On.TakenDown.Add(func(m *facts.Machine) {
		b := m.Pool.Budget
		if exceeded[b] || b.Unavailable <= b.Limit.Now {
			return
		}
		v := verdict{
			metric: record.ParallelUpgradeViolations, reason: record.TooManyUnavailable,
			object: m.Name, cause: j.fleet.Moment(),
			message: fmt.Sprintf("Taking this node out of service left %s unavailable, with a limit of %d.",
				plural(b.Unavailable, "node"), b.Limit.Now),
		}
		if e := excuseForTakingDown(m); e != (excuse{}) {
			j.excuse(m.Pool, v, e)
			return
		}
		exceeded[b] = true
		j.report(m.Pool, v)
	})
}

// excuseForTakingDown says how the controller could have believed that it kept to the limit, if it could.
// Each thing that it may not have seen accounts for just so many nodes, and together they must cover all.
func excuseForTakingDown(m *facts.Machine) excuse {
	b, view := m.Pool.Budget, m.PickersView()
	if m.CameUp > 0 && m.CameUp >= view {
		return excuse{record.UnseenRecovery, "that the node had become Ready, and so taken it for no loss"}
	}
	lost := unseenLosses(b, view)
	switch limit := highestLimit(b, view); {
	case b.Unavailable <= b.Limit.Now+lost:
		return excuse{record.UnseenLoss, "that " + plural(lost, "other node") + " had gone down"}
	case b.Unavailable <= limit+lost+unseenGrowth(b, view):
		return excuse{record.UnseenEdit, "the latest limit or size"}
	}
	return excuse{}
}

func highestLimit(b *facts.Budget, view time.Duration) (highest int32) {
	for limit := range b.Limit.Since(view) {
		highest = max(highest, limit)
	}
	return highest
}

// unseenLosses counts the nodes that have failed, or that somebody has deleted, and that are still down.
func unseenLosses(b *facts.Budget, view time.Duration) int32 {
	lost := map[*facts.Machine]bool{}
	for i := len(b.Losses) - 1; i >= 0 && b.Losses[i].At >= view; i-- {
		if m := b.Losses[i].Machine; !m.Available() {
			lost[m] = true
		}
	}
	return int32(len(lost))
}

// unseenGrowth counts the unavailable nodes that would not be missed at a size which a pool has had.
func unseenGrowth(b *facts.Budget, view time.Duration) (nodes int32) {
	for _, p := range b.Pools {
		smallest := p.Delivered
		for replicas := range p.Replicas.Since(view) {
			smallest = min(smallest, replicas)
		}
		nodes += min(p.Unavailable, p.Delivered-smallest)
	}
	return nodes
}
