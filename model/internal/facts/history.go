package facts

import (
	"iter"
	"time"
)

// A History holds the values that something has had since the run began.
type History[T comparable] struct {
	Now  T
	past []pastValue[T] // oldest first
}

type pastValue[T comparable] struct {
	value T
	until time.Duration
}

// set reports whether the value is a new one.
func (h *History[T]) set(f *Fleet, value T) bool {
	if value == h.Now {
		return false
	}
	if f.begun {
		h.past = append(h.past, pastValue[T]{h.Now, f.Now()})
	}
	h.Now = value
	return true
}

// Since yields the present value, and then every other that was held at or after some time.
func (h *History[T]) Since(from time.Duration) iter.Seq[T] {
	return func(yield func(T) bool) {
		more := yield(h.Now)
		for i := len(h.past) - 1; more && i >= 0 && h.past[i].until >= from; i-- {
			more = yield(h.past[i].value)
		}
	}
}
