package document

import (
	"reflect"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/spec"
)

// A Key is the path of an [Override], with NAME where it takes the name of a table.
type Key struct{ Path, Summary string }

// Keys lists what an override can edit, table by table.
func Keys() []Key {
	tables := []struct {
		prefix string
		table  reflect.Type
	}{
		{"", reflect.TypeFor[Document]()},
		{"timing.", reflect.TypeFor[Timing]()},
		{"explore.", reflect.TypeFor[Explore]()},
		{"cluster.", reflect.TypeFor[Cluster]()},
		{"pool.", reflect.TypeFor[Pool]()},
		{"windows.", reflect.TypeFor[Windows]()},
		{"workload.", reflect.TypeFor[Workload]()},
		{"input.NAME.", reflect.TypeFor[Input]()},
		{"change.NAME.", reflect.TypeFor[Change]()},
		{"fault.NAME.", reflect.TypeFor[Fault]()},
	}
	var paths []Key
	for _, t := range tables {
		for _, key := range spec.Keys(t.table) {
			// A section has paths of its own, and expectations cannot be overridden.
			if !slices.Contains(key.Options, "section") && key.Name != "expect" {
				paths = append(paths, Key{t.prefix + key.Name, key.Summary})
			}
		}
	}
	return paths
}

// A ChangeKind is a kind of change that "sim explore" makes.
type ChangeKind string

// ChangeKinds lists them. Each key of a change that declares values to try is one.
func ChangeKinds() []ChangeKind {
	// A seed picks kinds by their place in this list, so further kinds go at its end.
	kinds := []ChangeKind{
		"edit", "revert", "scale", "pause", "create", "delete", "delete-machines",
		"operator", "wmco", "control-plane", "reboot",
	}
	for _, key := range spec.Keys(reflect.TypeFor[Change]()) {
		if len(key.Try) > 0 && key.On != "" && !slices.Contains(kinds, KindOf(key)) {
			kinds = append(kinds, KindOf(key))
		}
	}
	return kinds
}

// KindOf returns the kind of change that tries the values of a key.
func KindOf(key spec.Key) ChangeKind { return ChangeKind(strings.ReplaceAll(key.Name, "_", "-")) }
