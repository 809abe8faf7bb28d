package kube

import (
	"iter"
	"slices"
	"strings"
)

// A Map is a small immutable map of strings, ordered by key. Unlike a Go map
// it can be compared with ==, so objects that hold one stay plain values.
// An empty value is the same as none. Keys and values cannot contain NUL.
//
// Each method reads through the entries, so call none in a loop over many keys.
type Map struct {
	packed string // key NUL value NUL, for each entry
}

// usualSize is room enough to pack most maps on the stack.
const usualSize = 256

// All yields the entries in order of key.
func (m Map) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for rest := m.packed; rest != ""; {
			var key, value string
			if key, value, rest = cutEntry(rest); !yield(key, value) {
				return
			}
		}
	}
}

// cutEntry takes the first entry off. It returns three empty strings if there is none.
func cutEntry(packed string) (key, value, rest string) {
	if packed == "" {
		return "", "", ""
	}
	i := strings.IndexByte(packed, 0)
	j := i + 1 + strings.IndexByte(packed[i+1:], 0)
	return packed[:i], packed[i+1 : j], packed[j+1:]
}

func appendEntry(packed []byte, key, value string) []byte {
	packed = append(append(packed, key...), 0)
	return append(append(packed, value...), 0)
}

// become returns the map with these entries, which is m itself if it has them already.
func (m Map) become(packed []byte) Map {
	if string(packed) == m.packed {
		return m
	}
	return Map{string(packed)}
}

// Get returns the value of key, or "".
func (m Map) Get(key string) string {
	if !strings.Contains(m.packed, key) { // most of what controllers ask for is unset, and this is one quick pass
		return ""
	}
	for k, v := range m.All() {
		if k == key {
			return v
		}
	}
	return ""
}

// With returns a copy in which key has this value. An empty value removes it.
func (m Map) With(key, value string) Map {
	before, after, old := m.packed, "", ""
	for rest := m.packed; rest != ""; {
		k, v, next := cutEntry(rest)
		if k >= key {
			before, after = m.packed[:len(m.packed)-len(rest)], rest
			if k == key {
				after, old = next, v
			}
			break
		}
		rest = next
	}
	switch value {
	case old:
		return m
	case "":
		return Map{before + after}
	}
	return Map{before + key + "\x00" + value + "\x00" + after}
}

// WithAll is [Map.With] for each of the entries in turn, at the cost of sorting them.
func (m Map) WithAll(entries iter.Seq2[string, string]) Map {
	type entry struct{ key, value string }
	sorted := make([]entry, 0, 4)
	for key, value := range entries {
		sorted = append(sorted, entry{key, value})
	}
	slices.SortStableFunc(sorted, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	edits := make([]byte, 0, usualSize)
	for i, e := range sorted {
		if i+1 == len(sorted) || sorted[i+1].key != e.key {
			edits = appendEntry(edits, e.key, e.value)
		}
	}
	return m.edit(string(edits))
}

// Merge returns a copy with every entry of other added.
func (m Map) Merge(other Map) Map {
	if m.packed == "" {
		return other
	}
	return m.edit(other.packed)
}

// edit applies packed entries, of which one with an empty value removes its key.
func (m Map) edit(edits string) Map {
	if edits == "" {
		return m
	}
	packed, rest := make([]byte, 0, usualSize), m.packed
	for key, value := range (Map{edits}).All() {
		for rest != "" {
			k, v, next := cutEntry(rest)
			if k > key {
				break
			}
			if rest = next; k != key {
				packed = appendEntry(packed, k, v)
			}
		}
		if value != "" {
			packed = appendEntry(packed, key, value)
		}
	}
	return m.become(append(packed, rest...))
}

// Filter returns a copy with only the keys that keep accepts.
func (m Map) Filter(keep func(key string) bool) Map {
	packed := make([]byte, 0, usualSize)
	for rest := m.packed; rest != ""; {
		key, _, next := cutEntry(rest)
		if keep(key) {
			packed = append(packed, rest[:len(rest)-len(next)]...)
		}
		rest = next
	}
	return m.become(packed)
}

// Differences returns the keys whose values differ between m and other, in order.
func (m Map) Differences(other Map) []string {
	var keys []string
	for a, b := m.packed, other.packed; a != b; { // often the entries after a difference are all the same
		keyA, _, restA := cutEntry(a)
		if restB, same := strings.CutPrefix(b, a[:len(a)-len(restA)]); same && a != "" {
			a, b = restA, restB
			continue
		}
		keyB, _, restB := cutEntry(b)
		switch {
		case b == "" || a != "" && keyA < keyB:
			keys, a = append(keys, keyA), restA
		case a == "" || keyB < keyA:
			keys, b = append(keys, keyB), restB
		default:
			keys, a, b = append(keys, keyA), restA, restB
		}
	}
	return keys
}

// String returns the entries as {key=value, ...}.
func (m Map) String() string {
	var entries []string
	for k, v := range m.All() {
		entries = append(entries, k+"="+v)
	}
	return "{" + strings.Join(entries, ", ") + "}"
}
