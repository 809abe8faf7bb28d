package ownership

import (
	"sigs.k8s.io/structured-merge-diff/v6/schema"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

// differences cuts from two values the parts that they share, wherever parts are owned one by one.
// Comparing what is left gives the same answer as comparing the whole.
func differences(s *schema.Schema, of schema.TypeRef, before, after any) (any, any) {
	atom, _ := s.Resolve(of)
	switch before := before.(type) {
	case jsonmap.Map:
		if after, ok := after.(jsonmap.Map); ok && atom.Map != nil && atom.Map.ElementRelationship != schema.Atomic {
			return mapDifferences(s, atom.Map, before, after)
		}
	case []any:
		if after, ok := after.([]any); ok && atom.List != nil && atom.List.ElementRelationship == schema.Associative {
			return listDifferences(before, after)
		}
	}
	return before, after
}

func mapDifferences(s *schema.Schema, of *schema.Map, before, after jsonmap.Map) (left, right jsonmap.Map) {
	left, right = jsonmap.Map{}, jsonmap.Map{}
	for key, old := range before {
		current, kept := after[key]
		if !kept {
			left[key] = old
		} else if !jsonmap.Equal(old, current) {
			child := of.ElementType
			if field, ok := of.FindField(key); ok {
				child = field.Type
			}
			left[key], right[key] = differences(s, child, old, current)
		}
	}
	for key, current := range after {
		if _, existed := before[key]; !existed {
			right[key] = current
		}
	}
	return left, right
}

func listDifferences(before, after []any) (left, right []any) {
	left, right = []any{}, []any{}
	common := min(len(before), len(after))
	for i := range common {
		if !jsonmap.Equal(before[i], after[i]) {
			left, right = append(left, before[i]), append(right, after[i])
		}
	}
	return append(left, before[common:]...), append(right, after[common:]...)
}
