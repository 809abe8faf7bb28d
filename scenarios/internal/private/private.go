// Package private lets a public struct carry a value that only the packages under scenarios can reach,
// so that their machinery does not become part of the API.
package private

// A Field is embedded in the public struct, under an unexported alias.
type Field struct{ value any }

func (f *Field) field() *Field { return f }

// A Holder is a pointer to a struct that embeds a [Field].
type Holder interface{ field() *Field }

// Set stores a value in a holder.
func Set[T any](h Holder, value T) { h.field().value = value }

// Get returns the stored value, or the zero value if the struct was built by hand.
func Get[T any](h Holder) T {
	value, _ := h.field().value.(T)
	return value
}
