package explain

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim/kube"
)

// answerable names the controllers that should have acted, for harms that are omissions.
var answerable = map[record.Metric][]string{
	record.MissedRollouts: {"nodepool", "windows-secret", "topology"},
	record.Stuck:          {"nodepool", "topology"}, record.Blocked: {"nodepool", "topology"},
	record.OrphanedConfigMaps: {"mirror"}, record.ConfigGaps: {"mirror"},
}

// Last returns the step at which a finding's chain ends. That is its cause, unless that
// only asked for something, as a user's edit does, or the end of a stuck pool's last old
// machine. Then it is the answer of the controller that should have acted: the last write
// of its reconcile, or the reconcile if it wrote nothing.
func Last(steps Steps, f record.Finding) kube.StepID {
	if f.Reason == record.RepairHeldBack {
		return cmp.Or(lastWrite(steps, "health-check", f.Pool), f.Cause) // it failed a Machine, and asked for no repair
	}
	controllers, cause := answerable[f.Metric], f.Cause
	if controllers == nil || cause == 0 {
		return cause
	}
	outside := steps.At(cause).Controller == "" && steps.At(cause).Kind != kube.StepPhysical
	if !outside && (f.Metric != record.Stuck || !steps.At(cause).Removed) {
		return cause
	}
	cluster, _, _ := strings.Cut(f.Pool, "/")
	follows := []bool{true} // for each step from the cause on, whether it is due to the cause
	var reconcile kube.StepID
	var returned time.Duration
	last := cause
	for id := cause + 1; id < steps.End(); id++ {
		step := steps.At(id)
		follows = append(follows, false)
		switch {
		case step.At > f.At, reconcile > 0 && step.At > returned:
			return last
		case reconcile > 0:
			if step.Cause == reconcile && step.Kind == kube.StepWrite {
				last = id
			}
		case step.Cause < cause || !follows[step.Cause-cause]:
		case step.Kind == kube.StepReconcile && slices.Contains(controllers, step.Controller) && (step.Scope == f.Pool || step.Scope == cluster):
			reconcile, last, returned = id, id, step.End
		default:
			follows[id-cause] = true
		}
	}
	return last
}

// lastWrite returns a controller's last write in a pool, or zero if it made none.
func lastWrite(steps Steps, controller, pool string) kube.StepID {
	for id := steps.End() - 1; id > 0; id-- {
		if step := steps.At(id); step.Kind == kube.StepWrite && step.Controller == controller && step.Scope == pool {
			return id
		}
	}
	return 0
}
