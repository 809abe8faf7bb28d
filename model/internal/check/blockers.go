package check

import (
	"cmp"
	"fmt"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/internal/inputs"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
)

// A blocker is what a pool with pending work waits on when the run ends.
type blocker struct {
	reason    record.Reason
	words     string // they follow "waits on"
	cause     facts.Moment
	signature sim.Seed
}

// blockerOf returns the first that holds: its user, a disruption budget, a fault on a machine, a fault on its
// controllers, auto-repair, its strategy, or too short a run. Otherwise it is a controller.
func (j *Judge) blockerOf(p *facts.Pool, left workKind) blocker {
	switch {
	case p.Live() && p.Paused():
		return blocker{reason: record.Paused, words: "its user, who has paused it", cause: p.WantedSince}
	case !p.Live() && p.WorkloadPaused && p.DeletedPaused:
		return blocker{reason: record.Paused, words: "its user, who deleted it while it was paused", cause: p.LastChange}
	case !p.Live() && p.WorkloadPaused && p.WorkloadDeleting:
		// The operator has done all that it is going to, so no fault explains this.
		const words = "a controller to lift a pause that its user no longer wants"
		return blocker{reason: record.ControllerIdle, words: words, cause: p.LastChange, signature: signature("pause")}
	case p.Live() && p.Refused():
		return refusal(p)
	}
	if b, found := budgetBlocker(p, left); found {
		return b
	}
	if b, found := turnBlocker(p); found {
		return b
	}
	heldBack := heldBackRepair(p)
	if left == unrepaired {
		return blocker{reason: record.RepairHeldBack, words: "its user: " + heldBack, cause: p.LastChange}
	}
	b, found := j.machineBlocker(p)
	if !found {
		b, found = preflightBlocker(p)
	}
	if !found {
		b = j.poolBlocker(p, left)
	}
	if heldBack != "" { // that is not why its machines fail, but it is why they stay
		b.words += "; " + heldBack
		b.signature = b.signature.Key(string(record.RepairHeldBack))
	}
	return b
}

func (j *Judge) poolBlocker(p *facts.Pool, left workKind) blocker {
	var repairs string
	var repairing sim.Seed
	if p.LastRepair.At > p.Progress && j.fleet.Now()-p.LastRepair.At < loopPeriod(p) {
		repairs = ": auto-repair is in a loop, and has deleted " + plural(p.Repairs, "machine")
		repairing = signature(string(record.RepairLoop))
	}
	controllers, idleSince := concerned(p, left), idleSince(p)
	switch fault, lasts := p.LastingFault(idleSince, controllers...); {
	case lasts:
		words := fmt.Sprintf("the end of %s%s", fault, repairs)
		return blocker{record.LastingFault, words, p.LastChange, faultSignature(fault) + repairing}
	case repairs != "":
		return blocker{reason: record.RepairLoop, words: "its user" + repairs, cause: p.LastRepair}
	case j.autoscalerLoops(p):
		const words = "its user: the autoscaler is in a loop, and gives up on machines before they join"
		return blocker{reason: record.AutoscalerLoop, words: words, cause: p.LastGiveUp}
	case p.Strategy == api.OnDelete && p.Live() && p.Counts.OutdatedNodes > 0 && p.Counts.Total == p.Replicas.Now:
		const words = "its user, since on-delete replaces only machines that are deleted"
		return blocker{reason: record.OnDelete, words: words, cause: p.Target.Set}
	case p.Deadline(idleSince, controllers...) > j.fleet.Now():
		return blocker{reason: record.SettleTooShort, words: "more time than settle gives it", cause: p.LastChange}
	}
	return blocker{reason: record.ControllerIdle, words: "a controller", cause: p.LastChange}
}

func refusal(p *facts.Pool) blocker {
	invalid := p.NodePool.Status.Invalid
	b := blocker{record.ReleaseRefused, "its user: " + invalid, p.WantedSince, signature(invalid)}
	if inputs.Invalid(invalid) == inputs.ConfigMissing {
		b.reason = record.ConfigMissing
	}
	return b
}

// machineBlocker looks at every pool under the budget, since Windows sets wait for each other.
func (j *Judge) machineBlocker(p *facts.Pool) (blocker, bool) {
	now := j.fleet.Now()
	for _, sibling := range p.Budget.Pools {
		longest := facts.Obstacle{Until: now} // the pool would wait for it, whatever became of the others
		for _, o := range sibling.Obstacles {
			if o.Until > longest.Until && sibling.Machines[o.Machine] != nil {
				longest = o
			}
		}
		if longest.Until > now {
			return obstacleBlocker(longest), true
		}
		// The run may have ended between two turns of a loop.
		if o := sibling.LastObstacle; o.Until > now && now-o.Since.At < loopPeriod(p) && o.Since.At > j.fleet.Progress {
			b := obstacleBlocker(o)
			b.words += ", in a loop that replaces each new machine"
			b.signature = b.signature.Key("loop")
			return b, true
		}
	}
	return blocker{}, false
}

// autoscalerLoops reports whether the autoscaler has lately given up on machines, and the pool has not recovered.
func (j *Judge) autoscalerLoops(p *facts.Pool) bool {
	at := p.LastGiveUp.At
	return at > 0 && j.fleet.Now()-at < loopPeriod(p) && p.Live() && p.Counts.Arrived < p.Demanded()
}

// loopPeriod bounds the time between two turns of a loop that replaces machines.
func loopPeriod(p *facts.Pool) time.Duration {
	period := 2 * time.Hour
	if p.Spec != nil && p.Spec.AutoRepair {
		period += p.Spec.StartupTimeout
	}
	return period
}

// idleSince returns since when it has been the turn of the pool's controllers. A Windows set also waits for its siblings.
func idleSince(p *facts.Pool) (since time.Duration) {
	for _, sibling := range p.Budget.Pools {
		since = max(since, sibling.Progress, sibling.WorkingUntil)
	}
	return since
}

// heldBackRepair says that the health check has stopped repairing, if it has.
func heldBackRepair(p *facts.Pool) string {
	unhealthy, check := p.RepairsHeldBack()
	if unhealthy == 0 {
		return ""
	}
	return fmt.Sprintf("auto-repair is held back, since more machines are unhealthy than its max_unhealthy of %v",
		check.Spec.MaxUnhealthy)
}

// obstacleWords takes a machine's name, a fault and a phase.
var obstacleWords = map[record.Reason]string{
	record.PhaseHeldUp:     "the %[3]s of machine %[1]s, which %[2]s holds up",
	record.PhaseFailed:     "the %[3]s of machine %[1]s, which %[2]s made fail",
	record.NoCapacity:      "capacity for machine %[1]s, which %[2]s withholds",
	record.MachineRefused:  "its user to delete machine %[1]s, which failed for good when %[2]s left no capacity",
	record.NodeDown:        "node %[1]s, which %[2]s keeps down",
	record.NodeDeleted:     "its user: the Node of machine %[1]s was deleted",
	record.UserDataDeleted: "the user data of machine %[1]s, which a fault deleted",
	record.TokenDeleted:    "the payload of machine %[1]s, whose token a fault deleted",
	record.TokenLapsed:     "the payload of machine %[1]s, whose token lapsed while a fault held it up",
	record.UserDataLapsed:  "the payload of machine %[1]s, whose user data went stale while a fault held up the operator",
}

var phaseNouns = map[spec.Phase]string{
	spec.Provision: "provisioning", spec.Terminate: "termination", spec.Configure: "configuration",
}

func obstacleBlocker(o facts.Obstacle) blocker {
	words := fmt.Sprintf(obstacleWords[o.Reason], o.Machine, o.Fault, cmp.Or(phaseNouns[o.Phase], string(o.Phase)))
	return blocker{o.Reason, words, o.Since, faultSignature(o.Fault).Key(string(o.Phase))}
}

func faultSignature(f facts.Fault) sim.Seed { return signature(f.Name, string(f.Kind)) }
