// Package jsonmap works on decoded JSON, as unstructured objects hold it, without reflection.
//
// A value is nil, a bool, an int64, a float64, a string, a []any or a Map.
package jsonmap

import (
	"errors"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

// A Map is a JSON object.
type Map = map[string]any

// Decode reads a JSON object.
func Decode(data []byte) (Map, error) {
	var m Map
	if err := json.Unmarshal(data, &m); err != nil {
		return nil, err
	}
	if m == nil {
		return nil, errors.New("it is null")
	}
	return m, nil
}

// DecodeYAML reads a YAML object, which from most clients is JSON.
func DecodeYAML(data []byte) (Map, error) {
	if m, err := Decode(data); err == nil {
		return m, nil
	}
	data, err := yaml.YAMLToJSON(data)
	if err != nil {
		return nil, err
	}
	return Decode(data)
}

// At returns the value at a path, or the zero T if there is none of that type.
func At[T any](m Map, path ...string) T {
	var value any = m
	for _, key := range path {
		parent, _ := value.(Map)
		value = parent[key]
	}
	typed, _ := value.(T)
	return typed
}

// CopyKey makes to agree with from on one key, which from may lack. The value is shared.
func CopyKey(to, from Map, key string) {
	if value, ok := from[key]; ok {
		to[key] = value
	} else {
		delete(to, key)
	}
}

// Equal reports whether two values are the same. It is quick on what they share.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case Map:
		b, ok := b.(Map)
		return ok && len(a) == len(b) && (reflect.ValueOf(a).Pointer() == reflect.ValueOf(b).Pointer() || within(a, b, nil))
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	default:
		return a == b
	}
}

// EqualExcept reports whether two objects are the same but for some keys.
func EqualExcept(a, b Map, ignored ...string) bool {
	for key := range b {
		if _, ok := a[key]; !ok && !slices.Contains(ignored, key) {
			return false
		}
	}
	return within(a, b, ignored)
}

func within(a, b Map, ignored []string) bool {
	for key, value := range a {
		if slices.Contains(ignored, key) {
			continue
		}
		if other, ok := b[key]; !ok || !Equal(value, other) {
			return false
		}
	}
	return true
}

// Merge applies a JSON merge patch (RFC 7386) in place.
func Merge(target, patch Map) {
	for key, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(target, key)
		case Map:
			child, ok := target[key].(Map)
			if !ok {
				child = Map{}
				target[key] = child
			}
			Merge(child, value)
		default:
			target[key] = value
		}
	}
}

// Set puts a value at a path, and makes the objects on the way.
func Set(m Map, value any, path ...string) {
	for _, key := range path[:len(path)-1] {
		child, ok := m[key].(Map)
		if !ok {
			child = Map{}
			m[key] = child
		}
		m = child
	}
	m[path[len(path)-1]] = value
}
