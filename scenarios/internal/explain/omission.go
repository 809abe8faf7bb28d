package explain

import (
	"cmp"
	"slices"
	"strings"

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
func Last(steps []kube.Step, f record.Finding) kube.StepID {
	if f.Reason == record.RepairHeldBack {
		return cmp.Or(lastWrite(steps, "health-check", f.Pool), f.Cause) // it failed a Machine, and asked for no repair
	}
	controllers, cause := answerable[f.Metric], f.Cause
	if controllers == nil || cause == 0 {
		return cause
	}
	outside := steps[cause].Controller == "" && steps[cause].Kind != kube.StepPhysical
	if !outside && (f.Metric != record.Stuck || !steps[cause].Removed) {
		return cause
	}
	cluster, _, _ := strings.Cut(f.Pool, "/")
	follows := map[kube.StepID]bool{cause: true}
	var reconcile kube.StepID
	last := cause
	for i := int(cause) + 1; i < len(steps) && steps[i].At <= f.At; i++ {
		id, step := kube.StepID(i), &steps[i]
		switch {
		case reconcile > 0 && step.At > steps[reconcile].End:
			return last
		case reconcile > 0:
			if step.Cause == reconcile && step.Kind == kube.StepWrite {
				last = id
			}
		case !follows[step.Cause]:
		case step.Kind == kube.StepReconcile && slices.Contains(controllers, step.Controller) && (step.Scope == f.Pool || step.Scope == cluster):
			reconcile, last = id, id
		default:
			follows[id] = true
		}
	}
	return last
}

// lastWrite returns a controller's last write in a pool, or zero if it made none.
func lastWrite(steps []kube.Step, controller, pool string) kube.StepID {
	for id := len(steps) - 1; id > 0; id-- {
		if step := &steps[id]; step.Kind == kube.StepWrite && step.Controller == controller && step.Scope == pool {
			return kube.StepID(id)
		}
	}
	return 0
}
