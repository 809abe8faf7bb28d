package check

import (
	"fmt"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/record"
)

// checkConfigGaps: no controller deletes a guest copy that is wanted, and one that is
// absent or stale is put right within patience.
func checkConfigGaps(j *Judge) {
	gaps := make([]episode, len(j.fleet.Pools))
	overdue := func(p *facts.Pool) {
		name, since := p.WantedCopy.Now.Name, gaps[p.Index].since
		reason, state := record.CopyAbsent, "absent"
		if slices.ContainsFunc(p.Copies, func(c *api.MirroredConfig) bool { return c.Name == name }) {
			reason, state = record.CopyStale, "stale"
		}
		j.report(p, verdict{
			metric: record.ConfigGaps, reason: reason, object: name, cause: since,
			message: fmt.Sprintf("This guest ConfigMap has been %s for %s.", state, j.since(since)),
		})
	}
	j.fleet.On.CopiesChanged.Add(func(p *facts.Pool) {
		j.track(&gaps[p.Index], p, p.CopyLacking && !p.Refused(), overdue)
	})
	j.fleet.On.CopyDeleted.Add(func(d facts.CopyDeletion) {
		if !d.Copy.Marks.Kubelet || !wantedThroughout(d) {
			return
		}
		j.report(d.Pool, verdict{
			metric: record.ConfigGaps, reason: record.CopyDeleted, object: d.Copy.Name, cause: j.fleet.Moment(),
			message: "This guest ConfigMap was deleted although its KubeletConfig was wanted throughout.",
		})
		gaps[d.Pool.Index].overdue = true // it is one gap, however long it lasts
	})
}

// wantedThroughout is false if the controller could have seen a reason to delete the
// copy: that it was not wanted, or that it is immutable and its data had to change.
func wantedThroughout(d facts.CopyDeletion) bool {
	for wanted := range d.Pool.WantedCopy.Since(d.Pool.Cluster.OldestView()) {
		if wanted.Name != d.Copy.Name || d.Copy.Immutable && wanted.Data != d.Copy.Spec {
			return false
		}
	}
	return true
}
