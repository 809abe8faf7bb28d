package plan

import (
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/internal/forecast"
	"github.com/rollsim/rollsim/scenarios/result"
)

// account returns what the dumps tell of a pool, which may be nothing.
func (b *Basis) account(pool string) forecast.Account {
	if account := b.Accounts[pool]; account != nil {
		return *account
	}
	return forecast.Account{}
}

// halt blocks a pool whose controller stops short, which the run did not know.
// Cluster API still finishes a rollout that it has begun.
func halt(p *result.PoolPlan, why string) {
	p.Blocked = why
	if p.Underway && p.Nodes > 0 {
		return
	}
	p.Rolls, p.Rollout = result.RollsBlocked, result.Quantiles{}
	p.Nodes, p.Wanted, p.Spurious, p.PeakUnavailable, p.ExtraMachines = 0, 0, 0, 0, 0
}

// leaveUnstarted blocks a pool whose change a campaign never made. The run knows no causes of it, but the dumps may.
func leaveUnstarted(p *result.PoolPlan, halted bool, edits []forecast.Edit) {
	p.Rolls, p.Blocked = result.RollsBlocked, "the campaign never starts it, since a pool or a stage before it is never done"
	if halted {
		p.Blocked = "the campaign halted before it started, since more pools or clusters failed than max_failures allows"
	}
	for _, edit := range edits {
		// Every control-plane upgrade moves that image, and only a run tells whether it reaches the nodes.
		if edit.Cause != "" && edit.Cause != api.InputCPOImage && !slices.Contains(p.Causes, edit.Cause) {
			p.Causes = append(p.Causes, edit.Cause)
		}
	}
}

var deferralNotes = map[record.Reason]string{record.UpgradeDeferred: forecast.DeferredNote, record.UpgradeHeld: forecast.HeldNote}

// excuseDeferral answers no for a pool that is kept out of an upgrade, since it does what its user asked.
func excuseDeferral(p *result.PoolPlan, reason record.Reason) {
	if note := deferralNotes[reason]; note != "" && p.Rolls == result.RollsBlocked {
		p.Rolls, p.Blocked, p.Causes, p.Notes = result.RollsNo, "", []string{}, append(p.Notes, note)
	}
}

// doubtExistence questions a pool that one dump lacks, if a part of that dump could not be read.
func (b *Basis) doubtExistence(p *result.PoolPlan) {
	for _, gap := range b.Gaps {
		if p.Rolls != result.RollsRefused && (p.Created && gap.InBefore || p.Deleted && gap.InAfter) {
			p.Rolls = result.RollsUnknown
			p.Unknown = append(p.Unknown, result.Unknown{Why: "only one dump has the pool, but " + gap.Why, Supply: gap.Supply})
		}
	}
}

// conditions holds what a NodePool's status shows for each reason to be blocked that has a condition of its own.
var conditions = map[record.Reason]string{
	record.Paused:         "ReconciliationActive=False",
	record.ReleaseRefused: "ValidReleaseImage=False",
	record.ConfigMissing:  "ValidMachineConfig=False",
	record.NoCapacity:     "AllMachinesReady=False",
	record.MachineRefused: "AllMachinesReady=False",
	record.NodeDown:       "AllNodesHealthy=False",
	record.NodeDeleted:    "AllNodesHealthy=False",
}

// plainConditions is the same for a MachineDeployment, or for the Cluster whose topology holds it back.
var plainConditions = map[record.Reason]string{
	record.Paused:          "Paused=True",
	record.UpgradeDeferred: "TopologyReconciled=False",
	record.UpgradeHeld:     "TopologyReconciled=False",
	record.UpgradePending:  "TopologyReconciled=False",
	record.NoCapacity:      "MachinesReady=False",
	record.MachineRefused:  "MachinesReady=False",
}

func (v *variantBasis) isPlain(pool string) bool {
	cluster, _, _ := strings.Cut(pool, "/")
	return v.Plain[cluster]
}

// conditionOf is empty unless the run itself blocked the pool. A Windows set has no conditions.
func (v *variantBasis) conditionOf(pool *result.PoolResult, halted bool) string {
	switch {
	case halted, pool.End.Upgrade == "":
		return ""
	case v.isPlain(pool.Name):
		return plainConditions[pool.BlockedReason]
	}
	return conditions[pool.BlockedReason]
}

// edits returns, once each, the edits behind some causes, or else all of them.
func edits(made []forecast.Edit, causes []string, all bool) (shown []result.Edit) {
	for _, e := range made {
		if edit := result.Edit(e); (all || slices.Contains(causes, e.Cause)) && !slices.Contains(shown, edit) {
			shown = append(shown, edit)
		}
	}
	return shown
}
