package planner

import (
	"iter"

	"github.com/rollsim/rollsim/model/policy"
)

func oldSets(s *policy.Scaling) iter.Seq[*policy.SetCounts] {
	return func(yield func(*policy.SetCounts) bool) {
		for i := range s.Sets {
			if i != s.Current && !yield(&s.Sets[i]) {
				return
			}
		}
	}
}

// growCurrent gives the current set the room that the surge leaves. Deleting
// machines take up room until they are gone.
func growCurrent(s *policy.Scaling) {
	room := s.Replicas + s.MaxSurge
	for _, set := range s.Sets {
		room -= max(set.Spec, set.Status)
	}
	current := &s.Sets[s.Current]
	current.Target = min(s.Replicas, current.Spec+max(0, room))
}

// cutOldest takes up to n replicas from the old sets, oldest first.
func cutOldest(s *policy.Scaling, n int32) {
	for set := range oldSets(s) {
		cut := max(0, min(n, set.Target))
		set.Target -= cut
		n -= cut
	}
}

// followDeletions is planOnDelete: old sets shrink as their machines are deleted,
// or when there are more replicas than wanted.
func followDeletions(s *policy.Scaling) {
	excess := s.Sets[s.Current].Target - s.Replicas
	for set := range oldSets(s) {
		set.Target = min(set.Spec, set.Status)
		excess += set.Target
	}
	for set := range oldSets(s) {
		if cut := min(set.Target, excess); cut > 0 {
			set.Target = set.Spec - cut // upstream starts from Spec, which forgets the cut above
			excess -= cut
		}
	}
}
