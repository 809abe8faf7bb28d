package ownership

import (
	"bytes"
	"cmp"
	"errors"
	"reflect"
	"slices"
	"unsafe"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

// An entry is one item of managedFields.
type entry struct {
	manager     string
	operation   metav1.ManagedFieldsOperationType
	apiVersion  string
	subresource string
	time        string
	fields      *fieldpath.Set
	// encoded is fields as fieldsV1, or nil if they have changed.
	encoded jsonmap.Map
}

// id tells entries apart. A manager that applies has one entry, whichever version it uses.
func (e entry) id() string {
	if e.operation == metav1.ManagedFieldsOperationApply {
		e.apiVersion = ""
	}
	return e.manager + "\x00" + string(e.operation) + "\x00" + e.apiVersion + "\x00" + e.subresource
}

func (e *entry) setFields(fields *fieldpath.Set) {
	if fields != e.fields && (e.fields == nil || !fields.Equals(e.fields)) {
		e.fields, e.encoded = fields, nil
	}
}

// A Cache remembers the sets that fieldsV1 maps stand for. Parsing and printing them is most of the cost of
// Kubernetes' own field manager, and few writes change them. It goes by identity, so the maps must never change.
type Cache struct {
	sets map[unsafe.Pointer]*fieldpath.Set
}

const cacheSize = 8192

func (c *Cache) remember(encoded jsonmap.Map, fields *fieldpath.Set) {
	if c.sets == nil || len(c.sets) == cacheSize {
		c.sets = map[unsafe.Pointer]*fieldpath.Set{}
	}
	c.sets[reflect.ValueOf(encoded).UnsafePointer()] = fields
}

func (c *Cache) decode(list []any) ([]entry, error) {
	entries := make([]entry, len(list), len(list)+1)
	for i, item := range list {
		m, _ := item.(jsonmap.Map)
		e := entry{
			manager:     jsonmap.At[string](m, "manager"),
			operation:   metav1.ManagedFieldsOperationType(jsonmap.At[string](m, "operation")),
			apiVersion:  jsonmap.At[string](m, "apiVersion"),
			subresource: jsonmap.At[string](m, "subresource"),
			time:        jsonmap.At[string](m, "time"),
			encoded:     jsonmap.At[jsonmap.Map](m, "fieldsV1"),
		}
		known := e.operation == metav1.ManagedFieldsOperationApply || e.operation == metav1.ManagedFieldsOperationUpdate
		if !known || e.apiVersion == "" || m["fieldsType"] != "FieldsV1" {
			return nil, errors.New("a managedFields entry lacks its operation, apiVersion or fieldsType")
		}
		if e.fields = c.sets[reflect.ValueOf(e.encoded).UnsafePointer()]; e.fields == nil {
			e.fields = fieldpath.NewSet()
			if err := e.fields.FromJSON(bytes.NewReader(jsonmap.Encode(e.encoded))); err != nil {
				return nil, err
			}
			c.remember(e.encoded, e.fields)
		}
		entries[i] = e
	}
	return entries, nil
}

// store replaces an object's managedFields.
func (c *Cache) store(entries []entry, content jsonmap.Map) error {
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.fields.Empty() })
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.operation, b.operation), cmp.Compare(a.time, b.time), cmp.Compare(a.manager, b.manager),
			cmp.Compare(a.apiVersion, b.apiVersion), cmp.Compare(a.subresource, b.subresource))
	})
	list := make([]any, len(entries))
	for i, e := range entries {
		if e.encoded == nil {
			text, err := e.fields.ToJSON()
			if err != nil {
				return err
			}
			if e.encoded, err = jsonmap.Decode(text); err != nil {
				return err
			}
			c.remember(e.encoded, e.fields)
		}
		m := jsonmap.Map{
			"manager": e.manager, "operation": string(e.operation), "apiVersion": e.apiVersion,
			"fieldsType": "FieldsV1", "fieldsV1": e.encoded,
		}
		if e.time != "" {
			m["time"] = e.time
		}
		if e.subresource != "" {
			m["subresource"] = e.subresource
		}
		list[i] = m
	}
	metadata := jsonmap.At[jsonmap.Map](content, "metadata")
	if metadata["managedFields"] = list; len(list) == 0 {
		delete(metadata, "managedFields")
	}
	return nil
}

func listOf(content jsonmap.Map) []any {
	return jsonmap.At[[]any](content, "metadata", "managedFields")
}

// SameButForTimes reports whether two objects have the same managedFields, timestamps apart.
func SameButForTimes(a, b jsonmap.Map) bool {
	return slices.EqualFunc(listOf(a), listOf(b), func(a, b any) bool {
		first, _ := a.(jsonmap.Map)
		second, _ := b.(jsonmap.Map)
		return jsonmap.EqualExcept(first, second, "time")
	})
}
