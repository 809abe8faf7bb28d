package apply

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

const lastAppliedKey = "kubectl.kubernetes.io/last-applied-configuration"

// serverFields are those that a client cannot set. The output of a dry run has them.
var serverFields = strings.Fields(`status metadata.uid metadata.resourceVersion metadata.generation
	metadata.creationTimestamp metadata.deletionTimestamp metadata.managedFields metadata.selfLink`)

// intent returns a copy of a manifest with only what applying it can change.
func intent(n *tree.Node) *tree.Node {
	n = n.Clone()
	for _, path := range serverFields {
		manifest.Take(n, path)
	}
	manifest.Take(n, "metadata.namespace")
	manifest.At(n, "metadata.annotations").Remove(lastAppliedKey)
	return n
}

// lastApplied returns the manifest that was last applied to an object, or nil.
func lastApplied(live *tree.Node) (last *tree.Node) {
	if annotation := manifest.At(live, "metadata.annotations").Get(lastAppliedKey); annotation != nil {
		// One that cannot be read is as good as none, and the plan says so.
		_ = manifest.Read("", []byte(annotation.Text), func(n *tree.Node) { last = intent(n) })
	}
	return last
}

// merge is kubectl's three-way JSON merge patch: tables merge, all else is replaced whole, and a key
// goes if it is null, or if last had it and wanted has not. It changes live. Only wanted cannot be nil.
func merge(live, last, wanted *tree.Node) *tree.Node {
	if wanted.Kind != tree.Table {
		return withoutNulls(wanted)
	}
	if live == nil || live.Kind != tree.Table {
		live = &tree.Node{Kind: tree.Table}
	}
	live.Place = wanted.Place // so that a warning names the file that can be mended
	live.Items = slices.DeleteFunc(live.Items, func(item *tree.Node) bool {
		if last.Get(item.Name) == nil || wanted.Get(item.Name) != nil {
			return false
		}
		if item.Name == "annotations" { // kubectl's own annotation is always wanted, so others' stay
			merge(item, last.Get(item.Name), &tree.Node{Place: item.Place, Kind: tree.Table})
			return false
		}
		return true
	})
	for _, item := range wanted.Items {
		if item.Kind == tree.Null {
			live.Remove(item.Name)
		} else {
			put(live, item.Name, merge(live.Get(item.Name), last.Get(item.Name), item))
		}
	}
	return live
}

func withoutNulls(n *tree.Node) *tree.Node {
	out := *n
	out.Items = nil
	for _, item := range n.Items {
		if item.Kind != tree.Null {
			out.Items = append(out.Items, withoutNulls(item))
		}
	}
	return &out
}

// put keeps a table's keys in order, as digests need them.
func put(table *tree.Node, name string, value *tree.Node) {
	table.Put(name, value)
	slices.SortFunc(table.Items, func(a, b *tree.Node) int { return cmp.Compare(a.Name, b.Name) })
}

// putAt is put for a dotted path, whose tables it makes.
func putAt(n *tree.Node, path string, value *tree.Node) {
	name, rest, deeper := strings.Cut(path, ".")
	if !deeper {
		put(n, name, value)
		return
	}
	if n.Get(name) == nil {
		put(n, name, &tree.Node{Place: n.Place, Kind: tree.Table})
	}
	putAt(n.Get(name), rest, value)
}

func scalar(at *tree.Node, text string) *tree.Node {
	return &tree.Node{Place: at.Place, Kind: tree.String, Text: text}
}

// generation is zero if the object shows none.
func generation(n *tree.Node) int {
	g, _ := strconv.Atoi(manifest.Text(n, "metadata.generation"))
	return g
}

// covers reports whether whole has every field of part. Either may be nil.
func covers(whole, part *tree.Node) bool {
	if manifest.Digest(part) == "" {
		return true
	}
	lacks := func(item *tree.Node) bool { return !covers(whole.Get(item.Name), item) }
	return whole != nil && (part.Kind != tree.Table || whole.Kind == tree.Null || !slices.ContainsFunc(part.Items, lacks))
}

// StoreSecret moves a Secret's stringData into its data, as the API server does. It leaves other kinds alone.
func StoreSecret(n *tree.Node) {
	if n.Get("stringData") == nil || manifest.Text(n, "kind") != "Secret" {
		return
	}
	plain := manifest.Take(n, "stringData")
	if n.Get("data") == nil {
		put(n, "data", &tree.Node{Place: plain.Place, Kind: tree.Table})
	}
	for _, item := range plain.Items {
		put(n.Get("data"), item.Name, scalar(item, base64.StdEncoding.EncodeToString([]byte(item.Text))))
	}
}
