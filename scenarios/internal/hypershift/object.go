// Package hypershift holds what HyperShift's API server and NodePool controller make of
// a NodePool, a HostedCluster and their ConfigMaps. Each rule names the upstream function
// or CRD rule that it follows, at commit 3ee9615567.
package hypershift

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// AnnotationPrefix begins the name of each of HyperShift's annotations.
const AnnotationPrefix = "hypershift.openshift.io/"

// An Object is a NodePool or a HostedCluster as the API server would store it. The zero value has no fields.
type Object struct {
	spec, annotations *tree.Node
	uid               string
}

// ReadPool copies what the rules need of a NodePool. It shares the fields that equal those of a
// neighbour, which may be zero: a fleet's pools are much alike, and an Object is never changed.
func ReadPool(n *tree.Node, neighbour Object) Object {
	o := read(n, poolDefaults)
	share(o.spec, neighbour.spec)
	return o
}

// quotedAlike compares two equal trees.
func quotedAlike(a, b *tree.Node) bool {
	return a.Quoted == b.Quoted && slices.EqualFunc(a.Items, b.Items, quotedAlike)
}

func share(n, with *tree.Node) {
	for i, field := range n.Items {
		if other := with.Get(field.Name); equal(field, other) && quotedAlike(field, other) {
			n.Items[i] = other
		} else {
			share(field, other)
		}
	}
}

// ReadCluster copies what the rules need of a HostedCluster.
func ReadCluster(n *tree.Node) Object { return read(n, clusterDefaults) }

func read(n *tree.Node, defaults []fieldDefault) Object {
	o := Object{spec: table(), uid: manifest.Text(n, "metadata.uid")}
	if spec := n.Get("spec"); spec != nil {
		o.spec = spec.Clone()
	}
	for _, item := range manifest.Items(n, "metadata.annotations") {
		if strings.HasPrefix(item.Name, AnnotationPrefix) {
			o.annotations = cmp.Or(o.annotations, table())
			o.annotations.Items = append(o.annotations.Items, item)
		}
	}
	for _, d := range defaults {
		fill(o.spec, d.path, d.value)
	}
	return o
}

// Text returns the scalar at a path below spec.
func (o Object) Text(path string) string { return manifest.Text(o.spec, path) }

// Replaces reports whether o was made anew under the name of old, so that no field had to stay.
func (o Object) Replaces(old Object) bool { return o.uid != "" && old.uid != "" && o.uid != old.uid }

func (o Object) at(path string) *tree.Node { return manifest.At(o.spec, path) }

func (o Object) has(path string) bool { return o.at(path) != nil }

func (o Object) annotation(name string) *tree.Node { return o.annotations.Get(AnnotationPrefix + name) }

func (o Object) annotated(name, value string) bool {
	n := o.annotation(name)
	return n != nil && n.Text == value
}

// platform is the key of the object's block under spec.platform.
func (o Object) platform() string { return strings.ToLower(o.Text("platform.type")) }

func table() *tree.Node { return &tree.Node{Kind: tree.Table} }

func scalar(text string) *tree.Node { return &tree.Node{Kind: tree.String, Text: text} }

// put sets a field if its parent is there, and keeps the keys in order.
func put(n *tree.Node, path string, value *tree.Node) {
	if i := strings.LastIndexByte(path, '.'); i >= 0 {
		n, path = manifest.At(n, path[:i]), path[i+1:]
	}
	if n != nil && n.Kind == tree.Table {
		n.Put(path, value)
		slices.SortFunc(n.Items, func(a, b *tree.Node) int { return strings.Compare(a.Name, b.Name) })
	}
}

// fill is put for a field that is absent.
func fill(n *tree.Node, path string, value *tree.Node) {
	parent := path[:max(0, strings.LastIndexByte(path, '.'))]
	if (parent == "" || manifest.At(n, parent) != nil) && manifest.At(n, path) == nil {
		put(n, path, value.Clone())
	}
}

// drop removes a field that has a value.
func drop(n *tree.Node, path, value string) {
	if manifest.Text(n, path) == value {
		manifest.Take(n, path)
	}
}

// render writes a value on one line. Unlike a digest, it tells an empty value from an absent one.
func render(n *tree.Node) string {
	switch {
	case n == nil:
		return ""
	case n.Kind == tree.Table || n.Kind == tree.Array:
		parts := make([]string, len(n.Items))
		for i, item := range n.Items {
			parts[i] = render(item)
			if n.Kind == tree.Table {
				parts[i] = item.Name + ": " + parts[i]
			}
		}
		if n.Kind == tree.Table {
			return "{" + strings.Join(parts, ", ") + "}"
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case n.Text == "" || strings.ContainsAny(n.Text, "\"{}[], \t\r\n"):
		return strconv.Quote(n.Text)
	}
	return n.Text
}

func equal(a, b *tree.Node) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Text == b.Text && (a.Text != "" || a.Kind == b.Kind) &&
		slices.EqualFunc(a.Items, b.Items, func(a, b *tree.Node) bool { return a.Name == b.Name && equal(a, b) })
}

// within reports whether a path is that of a field, or lies below it.
func within(path, field string) bool {
	rest, ok := strings.CutPrefix(path, field)
	return ok && (rest == "" || rest[0] == '.')
}
