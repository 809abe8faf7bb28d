package check

import (
	"fmt"

	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/record"
)

// turnBlocker says what keeps a topology from a pool, if anything does.
func turnBlocker(p *facts.Pool) (blocker, bool) {
	turn := p.AwaitedTurn()
	b := blocker{reason: turn.Reason, cause: p.WantedSince}
	switch {
	case turn.Reason == "":
		return b, false
	case turn.Reason == record.UpgradeDeferred:
		b.words = "its user, who has annotated it with defer-upgrade"
	case turn.Reason == record.UpgradeHeld:
		b.words = fmt.Sprintf("its user, who has annotated %s with hold-upgrade-sequence", turn.Behind.Name)
	case turn.Behind == nil:
		b.words = "the control plane, which is still upgrading"
	default:
		b.words = fmt.Sprintf("its turn in the topology: %s has yet to finish upgrading", turn.Behind.Name)
	}
	return b, true
}

// preflightBlocker says which check holds up one of a pool's MachineSets, if any does.
func preflightBlocker(p *facts.Pool) (blocker, bool) {
	failure := p.FailedPreflight()
	return blocker{reason: record.PreflightFailed, words: "the preflight check " + failure, cause: p.LastChange}, failure != "" && p.Live()
}
