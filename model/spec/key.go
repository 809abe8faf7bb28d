package spec

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// A Key is a key of a scenario file, as the tags of a struct field declare it.
// Reading and writing files, overrides, checks, traces, "sim list", completion
// and the search all work from these. Only tools of that kind need this type.
// Later releases may add options, and values of On.
//
// The "toml" tag gives the name, and may go on with options:
//
//	required  must be given
//	positive  a written zero is refused
//	instant   a written zero is read as a nanosecond, or as 0%, since zero means the default
//	forever   may be "forever", which is sim.Never
//	part      a percentage is at most 100
//	factor    a multiplier, where other fractions run from 0 to 1
//	derived   rollsim itself may compute a larger value than a file can hold
//	name      a name for messages and reports
//	object    a name that selectors match
//	glob      a selector of clusters
//	pools     a selector of pools
//	section   written under a header
//	inline    (with no name) the field's own keys stand in its place, as an embedded struct's do
//
// A struct may declare again a key of one that it embeds, to read it as another
// type. The tag "before" names the key ahead of which a field is written.
type Key struct {
	Name    string
	Options []string
	// Summary, from the tag "help", is what "sim list" and completion show.
	Summary string
	// On, from the tag "on", is what the key of a change acts on: "operator",
	// "hosted-cluster", "windows-cluster", "nodepool", "autoscaled-pool",
	// "replacing-pool" (one that is not updated in place), "topology-pool", "windows-set",
	// "machines" (a NodePool or a Windows MachineSet), or "inputs" (whatever holds them).
	// It is empty if the key only says when or where.
	On string
	// Try, from the tag "try", lists the values that the search gives the key, simplest first.
	Try []string
	// Field has its Index counted from the outermost struct.
	Field reflect.StructField
}

var keyCache sync.Map // reflect.Type to []Key

// Keys lists the keys of a struct type, in the order in which a file has them.
// The result is shared, and must not be changed.
func Keys(t reflect.Type) []Key {
	if cached, ok := keyCache.Load(t); ok {
		return cached.([]Key)
	}
	var keys []Key
	for field := range t.Fields() {
		key := keyOf(field)
		switch {
		case key.Name != "":
			keys = insertKey(keys, key)
		case field.Anonymous || slices.Contains(key.Options, "inline"):
			for _, inner := range Keys(field.Type) {
				inner.Field.Index = slices.Concat(field.Index, inner.Field.Index)
				inner.On = cmp.Or(inner.On, key.On)
				keys = append(keys, inner)
			}
		}
	}
	keyCache.Store(t, keys)
	return keys
}

func keyOf(field reflect.StructField) Key {
	parts := strings.Split(field.Tag.Get("toml"), ",")
	return Key{
		Name: parts[0], Options: parts[1:], Field: field,
		Summary: field.Tag.Get("help"), On: field.Tag.Get("on"), Try: strings.Fields(field.Tag.Get("try")),
	}
}

// insertKey adds a struct's own key to those that come before it.
func insertKey(keys []Key, key Key) []Key {
	position := len(keys)
	embedded := func(k Key) bool { return k.Name == key.Name && len(k.Field.Index) > 1 }
	if i := slices.IndexFunc(keys, embedded); i >= 0 {
		key.Summary, key.On, key.Try = keys[i].Summary, keys[i].On, keys[i].Try
		keys = slices.DeleteFunc(keys, embedded)
		position = i
	}
	if next := key.Field.Tag.Get("before"); next != "" {
		position = slices.IndexFunc(keys, func(k Key) bool { return k.Name == next })
	}
	return slices.Insert(keys, position, key)
}

type enumeration struct {
	noun  string
	names []string
}

var enumerations = map[reflect.Type]enumeration{}

// enum declares the only values that a string type may have.
func enum[S ~string](noun string, values ...S) {
	e := enumeration{noun: noun}
	for _, value := range values {
		e.names = append(e.names, string(value))
	}
	enumerations[reflect.TypeFor[S]()] = e
}

// Choices returns the values of a type such as [Phase], and what a message calls
// one. It returns none for a type whose values are not a fixed list. The result
// is shared, and must not be changed.
func Choices(t reflect.Type) (noun string, names []string) {
	e := enumerations[t]
	return e.noun, e.names
}
