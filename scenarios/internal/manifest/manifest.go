// Package manifest reads what kubectl prints: YAML or JSON, as a List or as
// many documents. It holds one object in memory at a time.
package manifest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/scenarios/internal/lazy"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// The limits of one file.
const (
	MaxDepth   = 100
	MaxAliased = 1_000_000 // values that YAML aliases expand to
	// MaxPiece bounds what is parsed at once: an object, or a YAML List that is
	// not laid out as kubectl does. Parsing takes some twenty times the space.
	MaxPiece = 32 << 20
)

// What users give in place of a dump. Most of it is valid YAML, so the parser would not object.
var (
	tableHeader = lazy.Regexp(`(?:\A\s*|\n)(?:NAMESPACE\s+)?NAME[ \t]+[A-Z]`)
	description = lazy.Regexp(`^\s*Name:\s+\S+\s*\nNamespace:`)
	nameList    = lazy.Regexp(`^\s*[a-z]+\.[a-z0-9.-]+/[a-z0-9.-]+\s*(\n|$)`)
	tomlHeader  = lazy.Regexp(`(?m)^\s*\[\[(cluster|windows|change)\]\]`)
)

// jsonStart tells JSON from YAML, since standard input has no extension.
var jsonStart = lazy.Regexp(`^\s*(\[\s*)?\{\s*["}]`)

// Read calls visit with each object of a file, which visit may change. A null
// value is left out, as if its key were absent.
func Read(file string, data []byte, visit func(*tree.Node)) error {
	return read(file, data, false, visit)
}

// ReadWithNulls is [Read] for manifests to apply, in which a key whose value is null asks for a deletion.
func ReadWithNulls(file string, data []byte, visit func(*tree.Node)) error {
	return read(file, data, true, visit)
}

func read(file string, data []byte, nulls bool, visit func(*tree.Node)) error {
	data = withoutHelmProse(text.Clean(data))
	head := data[:min(len(data), 4096)]
	at := tree.Place{File: file}
	var err error
	switch {
	case tableHeader().Match(head), description().Match(head), nameList().Match(head):
		return at.Errorf(`this is what "oc get" or "oc describe" prints for people; run "oc get" with -o yaml`)
	case bytes.HasPrefix(head, []byte("\x1f\x8b")), bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return at.Errorf("this file is compressed; unpack it first")
	case jsonStart().Match(head):
		err = readJSON(file, data, nulls, visit)
	default:
		err = readYAML(file, data, nulls, visit)
	}
	if err != nil && tomlHeader().Match(head) {
		return at.Errorf(`this is a scenario, and no dump of "oc get -o yaml"; give it to "sim run", or to --change`)
	}
	return err
}

// emit visits an object, or the objects of a list.
func emit(n *tree.Node, visit func(*tree.Node)) error {
	items := n
	if n.Get("items") != nil && Text(n, "kind") == "" {
		// kubectl prints the kind after the items.
		return tree.Place{File: n.File}.Errorf(`the items have no "kind: List" after them, so the dump seems cut short`)
	}
	if strings.HasSuffix(Text(n, "kind"), "List") && n.Get("spec") == nil {
		items = n.Get("items")
	}
	switch {
	case items == nil, items.Kind == tree.Null:
	case items.Kind != tree.Array:
		visit(items)
	default:
		for _, item := range items.Items {
			if err := emit(item, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

// sortKeys gives a table one order, however it was printed.
func sortKeys(n *tree.Node) error {
	slices.SortStableFunc(n.Items, func(a, b *tree.Node) int { return cmp.Compare(a.Name, b.Name) })
	for i := 1; i < len(n.Items); i++ {
		if item := n.Items[i]; item.Name == n.Items[i-1].Name {
			return item.Errorf("the key %s is there twice", text.Quote(item.Name))
		}
	}
	return nil
}

func tooDeep(at tree.Place) error {
	return at.Errorf("nested deeper than the limit of %d levels", MaxDepth)
}

// At returns the value at a dotted path, or nil.
func At(n *tree.Node, path string) *tree.Node {
	for name := range strings.SplitSeq(path, ".") {
		n = n.Get(name)
	}
	return n
}

// Group returns the API group of an object, which is empty for the core group.
func Group(n *tree.Node) string {
	if group, _, grouped := strings.Cut(Text(n, "apiVersion"), "/"); grouped {
		return group
	}
	return ""
}

// Contains reports whether a value, or any below it, meets a condition. The value may be nil.
func Contains(n *tree.Node, meets func(*tree.Node) bool) bool {
	return n != nil && (meets(n) || slices.ContainsFunc(n.Items, func(item *tree.Node) bool { return Contains(item, meets) }))
}

// Text returns the scalar at a dotted path, without stray spaces, or "".
func Text(n *tree.Node, path string) string { return TextOf(At(n, path)) }

// TextOf is [Text] for a value in hand, which may be nil.
func TextOf(n *tree.Node) string {
	if n == nil {
		return ""
	}
	return strings.TrimSpace(n.Text)
}

// Items returns the items of the list or table at a dotted path.
func Items(n *tree.Node, path string) []*tree.Node {
	if n = At(n, path); n == nil {
		return nil
	}
	return n.Items
}

// Take removes and returns the value at a dotted path, so that what is left in
// the end is what nobody understood.
func Take(n *tree.Node, path string) *tree.Node {
	if i := strings.LastIndexByte(path, '.'); i >= 0 {
		n, path = At(n, path[:i]), path[i+1:]
	}
	taken := n.Get(path)
	n.Remove(path)
	return taken
}

// Digest returns a short name for some values, or "" if all are empty. It does
// not depend on quoting, layout or the order of keys.
func Digest(values ...*tree.Node) string {
	if !slices.ContainsFunc(values, hasContent) {
		return ""
	}
	h := sha256.New()
	for _, n := range values {
		digest(h, n)
	}
	return hex.EncodeToString(h.Sum(nil)[:4])
}

// DigestText is [Digest] for strings.
func DigestText(s ...string) string {
	return Digest(&tree.Node{Text: strings.Join(s, "\x00")})
}

func hasContent(n *tree.Node) bool {
	return n != nil && (n.Text != "" || slices.ContainsFunc(n.Items, hasContent))
}

func digest(w io.Writer, n *tree.Node) {
	if n != nil {
		fmt.Fprintf(w, "%q", n.Text)
		for _, item := range n.Items {
			if n.Kind == tree.Array || hasContent(item) {
				fmt.Fprintf(w, "(%q", item.Name)
				digest(w, item)
			}
		}
	}
	fmt.Fprint(w, ")")
}
