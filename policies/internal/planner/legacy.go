package planner

import "github.com/rollsim/rollsim/model/policy"

// Legacy is Cluster API up to v1.10. It has the steps of [Classic], but goes by the v1beta1
// counter, to which a node that is being drained is still available.
type Legacy struct{}

// Plan grows the current set, then cuts unavailable replicas, then available ones.
func (Legacy) Plan(s *policy.Scaling) {
	growCurrent(s)
	if s.OnDelete {
		followDeletions(s)
		return
	}
	current, floor := s.Sets[s.Current], s.Replicas-s.MaxUnavailable
	budget := -floor - (current.Target - current.LegacyAvailable)
	spare := -floor
	for _, set := range s.Sets {
		budget += set.Target
		spare += set.LegacyAvailable
	}
	if budget <= 0 {
		return
	}
	for set := range oldSets(s) {
		if budget == 0 || set.Target == 0 {
			continue
		}
		unavailable := set.Target - set.LegacyAvailable
		if unavailable < 0 {
			return // upstream ends with an error, until the nodes that the set is draining have gone
		}
		cut := min(budget, unavailable)
		set.Target -= cut
		budget -= cut
	}
	cutOldest(s, spare)
}
