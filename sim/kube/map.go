package kube

import (
	"iter"
	"strings"
)

// A Map is a small immutable map of strings, ordered by key. Unlike a Go map
// it can be compared with ==, so objects that hold one stay plain values.
// An empty value is the same as none. Keys and values cannot contain NUL.
type Map struct {
	packed string // key NUL value NUL, for each entry
}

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

func cutEntry(packed string) (key, value, rest string) {
	i := strings.IndexByte(packed, 0)
	j := i + 1 + strings.IndexByte(packed[i+1:], 0)
	return packed[:i], packed[i+1 : j], packed[j+1:]
}

// Get returns the value of key, or "".
func (m Map) Get(key string) string {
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

// Merge returns a copy with every entry of other added.
func (m Map) Merge(other Map) Map {
	if m.packed == "" {
		return other
	}
	for k, v := range other.All() {
		m = m.With(k, v)
	}
	return m
}

// Filter returns a copy with only the keys that keep accepts.
func (m Map) Filter(keep func(key string) bool) Map {
	for k := range m.All() {
		if !keep(k) {
			m = m.With(k, "")
		}
	}
	return m
}

// Differences returns the keys whose values differ between m and other.
func (m Map) Differences(other Map) []string {
	var keys []string
	for k := range m.Merge(other).All() {
		if m.Get(k) != other.Get(k) {
			keys = append(keys, k)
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
