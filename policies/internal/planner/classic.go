package planner

import "github.com/rollsim/rollsim/model/policy"

// Classic is Cluster API v1.11: the algorithm of a Kubernetes Deployment.
// It goes by spec.replicas, so it takes a scale-down for done once it has asked for it.
type Classic struct{}

// Plan grows the current set, then cuts unavailable replicas, then available ones.
func (Classic) Plan(s *policy.Scaling) {
	if growCurrent(s); s.OnDelete {
		followDeletions(s)
		return
	}
	current, floor := s.Sets[s.Current], s.Replicas-s.MaxUnavailable
	budget, spare := -floor-(current.Target-current.Available), -floor
	for _, set := range s.Sets {
		budget += set.Target
		spare += set.Available
	}
	if budget <= 0 {
		return
	}
	for set := range oldSets(s) {
		cut := max(0, min(budget, set.Target-set.Available))
		set.Target, budget = set.Target-cut, budget-cut
	}
	cutOldest(s, spare)
}
