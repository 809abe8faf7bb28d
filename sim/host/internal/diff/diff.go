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

const maxChanges, maxValueLength = 8, 48

// leadIn is how much of two long values is shown before the place where they differ.
const leadIn = 20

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
	oldItems, wasList := old.(list)
	items, isList := current.(list)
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
	case isList && (wasList || old == nil) && slices.ContainsFunc(items, isAnObject):
		var changes []string
		for i := range max(len(oldItems), len(items)) {
			changes = append(changes, compare(fmt.Sprintf("%s[%d]", path, i), itemAt(oldItems, i), itemAt(items, i))...)
		}
		return changes
	case current == nil:
		return []string{"-" + path}
	case old == nil:
		return []string{path + "=" + excerpt(encode(current), 0)}
	default:
		return []string{path + ": " + contrast(encode(old), encode(current))}
	}
}

func isAnObject(v value) bool {
	_, ok := v.(object)
	return ok
}

func itemAt(items list, i int) value {
	if i < len(items) {
		return items[i]
	}
	return nil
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

func encode(v value) []rune {
	encoded, _ := json.Marshal(v) // It came from JSON.
	return []rune(string(encoded))
}

// contrast shows two values, and cuts long ones so that their first difference stays in view.
func contrast(old, current []rune) string {
	same := 0
	for same < min(len(old), len(current)) && old[same] == current[same] {
		same++
	}
	start := 0
	if max(len(old), len(current)) > maxValueLength {
		start = max(0, same-leadIn)
	}
	return excerpt(old, start) + " -> " + excerpt(current, start)
}

func excerpt(text []rune, start int) string {
	end := min(len(text), start+maxValueLength)
	shown := string(text[start:end])
	if start > 0 {
		shown = "..." + shown
	}
	if end < len(text) {
		shown += "..."
	}
	return shown
}
