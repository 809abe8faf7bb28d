package document

import (
	"reflect"

	"github.com/rollsim/rollsim/model/spec"
)

// poolKeys are declared by the fields of [spec.PoolEdit]. A [spec.Pool] has a field of the same name for each.
var poolKeys = spec.Keys(reflect.TypeFor[spec.PoolEdit]())

// editPool gives a pool the keys that an edit has.
func editPool(p *spec.Pool, edit *spec.PoolEdit) {
	for _, key := range poolKeys {
		if value := Field(edit, key); !value.IsNil() {
			reflect.ValueOf(p).Elem().FieldByName(key.Field.Name).Set(value.Elem())
		}
	}
}

// Difference returns an edit with each key in which two pools differ.
func Difference(from, to spec.Pool) spec.PoolEdit {
	var edit spec.PoolEdit
	before, after := reflect.ValueOf(&from).Elem(), reflect.ValueOf(&to).Elem()
	for _, key := range poolKeys {
		if value := after.FieldByName(key.Field.Name); !value.Equal(before.FieldByName(key.Field.Name)) {
			copied := reflect.New(value.Type()) // so that the edit does not keep the whole pool alive
			copied.Elem().Set(value)
			Field(&edit, key).Set(copied)
		}
	}
	return edit
}

// Overlay returns base, with the keys that top has in place of its own.
func Overlay(base, top spec.PoolEdit) spec.PoolEdit {
	for _, key := range poolKeys {
		if value := Field(&top, key); !value.IsNil() {
			Field(&base, key).Set(value)
		}
	}
	return base
}

// Field returns the field that holds one of the [spec.Keys] of T.
func Field[T any](table *T, key spec.Key) reflect.Value {
	return reflect.ValueOf(table).Elem().FieldByIndex(key.Field.Index)
}

// Put gives one of the [spec.Keys] of T a value, which is read as a file's would be in quotes.
func Put[T any](table *T, key spec.Key, value string) error {
	return decode(newString(value), Field(table, key), key.Options)
}
