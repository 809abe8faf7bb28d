package check

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/record"
)

// checkSpuriousRollouts: no node goes down for a target that changes nothing which
// matters, or that nobody asked for. A target is reported once, for its first node.
func checkSpuriousRollouts(j *Judge) {
	reported := map[*facts.Target]bool{}
	j.fleet.On.Disrupting.Add(func(m *facts.Machine) {
		p, t := m.Pool, m.Pool.Target
		if !t.Unwanted && !t.Needless && !t.Outdated || reported[t.First] {
			return
		}
		reported[t.First] = true

		causes := p.Causes()
		difference := cmp.Or(strings.Join(causes, ", "), "the way that its hash is computed")
		v := verdict{metric: record.SpuriousRollouts, cause: t.Set, signature: signature(causes...)}
		switch {
		case t.Unwanted:
			v.reason = record.UnwantedTarget
			v.message = fmt.Sprintf("Node %s was taken down for a target that nobody asked for; it differs in %s.",
				m.Name, difference)
		case t.Needless:
			v.reason = record.NeedlessTarget
			v.message = fmt.Sprintf("Node %s was taken down for a new target that differs only in %s, "+
				"which should not reach existing nodes.", m.Name, difference)
		default:
			v.message = fmt.Sprintf("Node %s was taken down for a target that was no longer wanted when it was set.", m.Name)
			j.excuse(p, v, excuse{record.UnseenEdit, "the latest edit"})
			return
		}
		j.report(p, v)
	})
}
