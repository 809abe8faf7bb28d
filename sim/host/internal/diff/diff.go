// Package diff says in one short line how an object has changed.
package diff

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const maxChanges, maxValueLength = 5, 48

// The values of an unstructured object.
type (
	value  = any
	object = map[string]value
	list   = []value
)

// routine fields change with most writes, or are printed beside the changes anyway.
var routine = []string{
	"apiVersion", "kind", "metadata.name", "metadata.namespace", "metadata.generateName", "metadata.uid",
	"metadata.creationTimestamp", "metadata.generation", "metadata.resourceVersion", "metadata.managedFields",
}

// Objects lists the fields that differ, as "spec.size: 1 -> 2, status.ready=true, -spec.paused".
func Objects(old, current *unstructured.Unstructured) string {
	changes := compare("", old.Object, current.Object)
	if more := len(changes) - maxChanges; more > 0 {
		changes = append(changes[:maxChanges], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(changes, ", ")
}

func compare(path string, old, current value) []string {
	if slices.Contains(routine, path) {
		return nil
	}
	old, current = simplify(path, old), simplify(path, current)
	oldFields, wasObject := old.(object)
	fields, isObject := current.(object)
	switch {
	case reflect.DeepEqual(old, current):
		return nil
	case isObject && (wasObject || old == nil):
		names := slices.AppendSeq(slices.Collect(maps.Keys(oldFields)), maps.Keys(fields))
		slices.Sort(names)
		var changes []string
		for _, name := range slices.Compact(names) {
			changes = append(changes, compare(strings.TrimPrefix(path+"."+name, "."), oldFields[name], fields[name])...)
		}
		return changes
	case current == nil:
		return []string{"-" + path}
	case old == nil:
		return []string{path + "=" + format(current)}
	default:
		return []string{path + ": " + format(old) + " -> " + format(current)}
	}
}

// simplify turns conditions and owner references into the few words that a reader wants of them.
func simplify(path string, v value) value {
	items, ok := v.(list)
	if !ok {
		return v
	}
	field := func(item value, name string) string {
		fields, _ := item.(object)
		text, _ := fields[name].(string)
		return text
	}
	switch {
	case strings.HasSuffix(path, ".conditions"):
		byType := object{}
		for _, item := range items {
			if field(item, "type") == "" {
				return v
			}
			byType[field(item, "type")] = strings.TrimSuffix(field(item, "status")+"/"+field(item, "reason"), "/")
		}
		return byType
	case path == "metadata.ownerReferences":
		var owners list
		for _, item := range items {
			owners = append(owners, field(item, "kind")+" "+field(item, "name"))
		}
		return owners
	}
	return v
}

func format(v value) string {
	encoded, _ := json.Marshal(v) // It came from JSON.
	text := []rune(string(encoded))
	if len(text) > maxValueLength {
		return string(text[:maxValueLength]) + "..."
	}
	return string(text)
}
