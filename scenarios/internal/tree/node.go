// Package tree reads and writes TOML as a tree that keeps the order of keys
// and the line of every value.
package tree

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Kind is a type of TOML value.
type Kind string

// The kinds, as messages call them.
const (
	String  Kind = "a string"
	Integer Kind = "an integer"
	Float   Kind = "a number"
	Bool    Kind = "a boolean"
	Time    Kind = "a date or time"
	Array   Kind = "a list"
	Table   Kind = "a table"
	Null    Kind = "null" // only in a manifest to apply
)

// A Style is how a table, or a list of tables, is written.
type Style uint8

// The styles.
const (
	Inline  Style = iota // in braces, unless that is too long
	Dotted               // as dotted keys
	Section              // under a header
)

// A Place is where a value was written.
type Place struct {
	File string // or the flag that gave it
	Line int    // zero if there is none
	Key  string // the dotted path
}

// An Error is a fault at a place.
type Error struct {
	Place Place
	Cause error
}

// Errorf returns an [*Error].
func (p Place) Errorf(format string, args ...any) error {
	return &Error{p, fmt.Errorf(format, args...)}
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Cause }

// Error begins with the place.
func (e *Error) Error() string {
	p := e.Place
	where := p.File
	if p.Line > 0 {
		where += ":" + strconv.Itoa(p.Line)
	}
	prefix := ""
	for _, part := range []string{where, p.Key} {
		if part != "" {
			prefix += part + ": "
		}
	}
	return prefix + e.Cause.Error()
}

// Wrap is [Place.Errorf] for a cause that may be nil.
func (p Place) Wrap(cause error) error {
	if cause == nil {
		return nil
	}
	return p.Errorf("%w", cause)
}

// A Node is one value.
type Node struct {
	Place
	Name string // its key in its table
	Kind Kind
	// Quoted is true of a manifest's scalar that was written in quotes, and so is no number.
	Quoted bool
	Text   string  // of a scalar; that of a float or a time is as written, and may be out of range
	Items  []*Node // of an array or table

	Style   Style
	Comment string // written above a section
}

// Get returns a table's entry, or nil. The table may be nil.
func (n *Node) Get(name string) *Node {
	if n == nil || n.Kind != Table {
		return nil
	}
	for _, item := range n.Items {
		if item.Name == name {
			return item
		}
	}
	return nil
}

// Put adds an entry to a table, in place of any that has its name.
func (n *Node) Put(name string, value *Node) {
	entry := *value
	entry.Name = name
	if i := slices.IndexFunc(n.Items, func(item *Node) bool { return item.Name == name }); i >= 0 {
		n.Items[i] = &entry
	} else {
		n.Items = append(n.Items, &entry)
	}
}

// Remove takes an entry from a table, which may be nil.
func (n *Node) Remove(name string) {
	if n.Get(name) != nil {
		n.Items = slices.DeleteFunc(n.Items, func(item *Node) bool { return item.Name == name })
	}
}

// Clone returns a copy that shares nothing with n.
func (n *Node) Clone() *Node {
	clone := *n
	clone.Items = make([]*Node, len(n.Items))
	for i, item := range n.Items {
		clone.Items[i] = item.Clone()
	}
	return &clone
}

// Find returns the place of the value at a dotted path below n, or of as much
// of that path as exists. The node may be nil.
func (n *Node) Find(path string) Place {
	if n == nil {
		return Place{Key: path}
	}
	name, rest, _ := strings.Cut(path, ".")
	if item := n.Get(name); item != nil && path != "" {
		return item.Find(rest)
	}
	place := n.Place
	place.Key = joinKeys(place.Key, path)
	return place
}

func joinKeys(parent, child string) string {
	if parent == "" || child == "" {
		return parent + child
	}
	return parent + "." + child
}
