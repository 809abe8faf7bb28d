package spec

import (
	"iter"

	"github.com/rollsim/rollsim/sim/kube"
)

// Labels are those of a cluster or a pool, or those that a [Where] asks for. The zero value has
// none. As in Kubernetes, a label whose value is empty is still there. Neither part may hold a NUL.
type Labels struct {
	marked kube.Map // each value follows a "=", since a Map drops an empty one
}

// With returns a copy that has this label.
func (l Labels) With(key, value string) Labels { return Labels{l.marked.With(key, "="+value)} }

// Over returns these labels, and the inherited ones whose keys they lack.
func (l Labels) Over(inherited Labels) Labels { return Labels{inherited.marked.Merge(l.marked)} }

// Include reports whether each of the wanted labels is among these, with the same value.
func (l Labels) Include(wanted Labels) bool {
	for key, value := range wanted.marked.All() {
		if l.marked.Get(key) != value {
			return false
		}
	}
	return true
}

// All yields the labels in order of key.
func (l Labels) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for key, value := range l.marked.All() {
			if !yield(key, value[1:]) {
				return
			}
		}
	}
}
