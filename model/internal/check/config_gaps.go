package check

import (
	"fmt"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/record"
)

// A copy comes from its source, which the operator writes.
var mirrorsDeadline = owedBy(facts.Operator, facts.Mirror)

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
		j.track(&gaps[p.Index], p, p.CopyLacking && !p.Refused(), duty{mirrorsDeadline, overdue})
	})
	j.fleet.On.CopyDeleted.Add(func(d facts.CopyDeletion) {
		p := d.Pool
		if !d.Copy.Marks.Kubelet || !wants(p.WantedCopy.Now, d.Copy) {
			return
		}
		v := verdict{metric: record.ConfigGaps, reason: record.CopyDeleted, object: d.Copy.Name, cause: j.fleet.Moment()}
		for earlier := range p.WantedCopy.Since(p.MirrorsView()) {
			if !wants(earlier, d.Copy) {
				v.message = "This guest ConfigMap was deleted although its KubeletConfig is wanted."
				j.excuse(p, v, excuse{record.UnseenEdit, "the edit that asked for it"})
				return
			}
		}
		v.message = "This guest ConfigMap was deleted although its KubeletConfig was wanted throughout."
		j.report(p, v)
		gaps[p.Index].overdue = true // it is one gap, however long it lasts
	})
}

// wants is false if there is a reason to delete the copy: that another is wanted, or
// none, or that it is immutable and its data has to change.
func wants(wanted facts.Copy, guest *api.MirroredConfig) bool {
	return wanted.Name == guest.Name && (!guest.Immutable || wanted.Data == guest.Spec)
}
