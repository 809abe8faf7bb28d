package document

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// Parse reads a file, and checks each value's type and range. What depends on
// other values is left to [Document.Compile].
func Parse(file string, source []byte) (*Document, error) {
	if len(source) > MaxBytes {
		return nil, text.TooLarge(file, MaxBytes)
	}
	root, err := tree.Parse(file, source)
	if err != nil {
		return nil, err
	}
	return fromTree(root)
}

func fromTree(root *tree.Node) (*Document, error) {
	// This comes first, because a later format will have keys that are unknown here.
	if n := root.Get("format"); n != nil {
		if format, err := strconv.ParseFloat(strings.TrimSpace(n.Text), 64); err == nil && format > Format {
			return nil, n.Errorf(
				"the file has format %v, and this version of rollsim reads format %d; use a newer one",
				format, Format)
		}
	}
	var d Document
	if err := read(root, &d); err != nil {
		return nil, err
	}
	return &d, nil
}

// TOML returns the document as a file, without the keys that it does not set.
func (d *Document) TOML() []byte {
	stamped := *d
	stamped.Format = cmp.Or(d.Format, Format)
	return tree.Write(write(stamped))
}

// A tag holds the options of a field; [spec.Key] lists them.
type tag []string

func (t tag) has(option string) bool { return slices.Contains(t, option) }

func keysOf(t reflect.Type) []string {
	var names []string
	for _, key := range spec.Keys(t) {
		names = append(names, key.Name)
	}
	return names
}

// A custom type has a form that tags cannot describe.
type (
	customReader interface{ read(*tree.Node) error }
	customWriter interface{ write() *tree.Node }
)

// table lets the codec reach the [Table] that a struct embeds.
func (t *Table) table() *Table { return t }

type embedsTable interface{ table() *Table }

func read[T any](n *tree.Node, into *T) error { return decode(n, reflect.ValueOf(into).Elem(), nil) }

func write[T any](value T) *tree.Node { return encode(reflect.ValueOf(&value).Elem()) }

func decode(n *tree.Node, v reflect.Value, options tag) error {
	if custom, ok := v.Addr().Interface().(customReader); ok {
		return custom.read(n)
	}
	if c, ok := codecs[v.Type()]; ok {
		return c.decode(n, v, options)
	}
	switch v.Kind() {
	case reflect.String: // a named type with no codec has a list of values
		noun, names := spec.Choices(v.Type())
		name, err := readChoiceOf(n, noun, names)
		v.SetString(name)
		return err
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return decode(n, v.Elem(), options)
	case reflect.Slice:
		items := n.Items
		if n.Kind != tree.Array { // one value stands for a list of one
			items = []*tree.Node{n}
		}
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i, item := range items {
			if err := decode(item, v.Index(i), options); err != nil {
				return err
			}
		}
		return nil
	default:
		return decodeStruct(n, v)
	}
}

func decodeStruct(n *tree.Node, v reflect.Value) error {
	if n.Kind != tree.Table {
		return wrongType(n, "a table with keys from "+text.Join(keysOf(v.Type())))
	}
	if t, ok := v.Addr().Interface().(embedsTable); ok {
		*t.table() = Table{n.Comment, n}
	}
	keys := spec.Keys(v.Type())
	for _, item := range n.Items {
		i := slices.IndexFunc(keys, func(key spec.Key) bool { return key.Name == item.Name })
		if i < 0 {
			return unknownKey(item, keysOf(v.Type()))
		}
		if err := decode(item, v.FieldByIndex(keys[i].Field.Index), keys[i].Options); err != nil {
			return err
		}
	}
	for _, key := range keys {
		if tag(key.Options).has("required") && n.Get(key.Name) == nil {
			return n.Errorf("the key %q is missing", key.Name)
		}
	}
	return nil
}

// unknownKey also recognises a key that is under the wrong header.
func unknownKey(n *tree.Node, keys []string) error {
	switch {
	case n.Name == "inputs" && slices.Contains(keys, "set"):
		return n.Errorf(`unknown key "inputs"; did you mean "set"?`)
	case text.Nearest(n.Name, keys) != "":
	case n.Name == "workload":
		return n.Errorf(`unknown key "workload"; a workload's header is [[cluster.workload]] or [[windows.workload]]`)
	case n.Name == "pool":
		return n.Errorf(`unknown key "pool"; a pool's header is [[cluster.pool]]`)
	case slices.Contains(keysOf(reflect.TypeFor[Document]()), n.Name):
		return n.Errorf("unknown key %q; a top-level key must come before the first [header]", n.Name)
	case slices.Contains(keysOf(reflect.TypeFor[Layer]()), n.Name):
		return n.Errorf("unknown key %q; it belongs under [[variant]]", n.Name)
	}
	return n.Wrap(text.Unknown("key", n.Name, keys))
}

func wrongType(n *tree.Node, want string) error {
	got := string(n.Kind)
	if n.Kind == tree.String {
		got = text.Quote(n.Text)
	} else if n.Text != "" {
		got += ", " + n.Text
	}
	return n.Errorf("want %s; got %s", want, got)
}

// encode needs an addressable value.
func encode(v reflect.Value) *tree.Node {
	if v.Kind() == reflect.Pointer {
		return encode(v.Elem())
	}
	if custom, ok := v.Interface().(customWriter); ok {
		return custom.write()
	}
	if c, ok := codecs[v.Type()]; ok {
		return c.encode(v)
	}
	if v.Kind() == reflect.String {
		return newString(v.String())
	}
	if v.Kind() != reflect.Slice {
		return encodeStruct(v)
	}
	n := &tree.Node{Kind: tree.Array}
	for i := range v.Len() {
		n.Items = append(n.Items, encode(v.Index(i)))
	}
	return n
}

func encodeStruct(v reflect.Value) *tree.Node {
	n := newTable()
	for _, key := range spec.Keys(v.Type()) {
		value, options := v.FieldByIndex(key.Field.Index), tag(key.Options)
		if value.IsZero() && !options.has("required") {
			continue
		}
		item := encode(value)
		if item.Kind == tree.Table && len(item.Items) == 0 && value.Kind() != reflect.Pointer {
			continue
		}
		item.Name = key.Name
		if options.has("section") {
			item.Style = tree.Section
		}
		n.Items = append(n.Items, item)
	}
	if t, ok := v.Addr().Interface().(embedsTable); ok {
		n.Comment = t.table().Comment
		inherit(n, t.table().origin)
	}
	return n
}

// inherit gives new nodes the places of those that they were read from, so
// that an error found after an override still names a line.
func inherit(n, origin *tree.Node) {
	if origin == nil || n.Place != (tree.Place{}) {
		return
	}
	n.Place = origin.Place
	for _, item := range n.Items {
		inherit(item, cmp.Or(origin.Get(item.Name), origin))
	}
}

func newTable() *tree.Node { return &tree.Node{Kind: tree.Table} }

func newString(s string) *tree.Node { return &tree.Node{Kind: tree.String, Text: s} }

// entries returns the entries of a table whose keys are the user's.
func entries(n *tree.Node, example string) ([]*tree.Node, error) {
	if n.Kind != tree.Table {
		return nil, wrongType(n, "a table such as "+example)
	}
	return n.Items, nil
}
