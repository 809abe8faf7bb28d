package tree

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// width is the longest that a table or list is written on one line.
const width = 110

// Write returns a table as a TOML document, for people to edit. No library's encoder takes
// the order of keys, a comment and a [Style] from each value.
func Write(root *Node) []byte {
	var w writer
	if root.Comment != "" {
		w.comment(root.Comment, "")
		w.WriteByte('\n')
	}
	w.table(root, "", "")
	return w.Bytes()
}

type writer struct{ bytes.Buffer }

func (w *writer) comment(comment, indent string) {
	for line := range strings.Lines(comment) {
		line = strings.Map(func(r rune) rune {
			if !unicode.IsGraphic(r) {
				return ' '
			}
			return r
		}, line)
		fmt.Fprintln(w, strings.TrimRight(indent+"# "+line, " "))
	}
}

// table writes a table's own keys, and then its sections, as TOML demands.
func (w *writer) table(n *Node, path, indent string) {
	for _, item := range n.Items {
		if item.Style != Section {
			w.entry(indent, formatKey(item.Name), item)
		}
	}
	if path != "" {
		indent += "  "
	}
	for _, item := range n.Items {
		if item.Style != Section {
			continue
		}
		key := joinKeys(path, formatKey(item.Name))
		header, sections := "[["+key+"]]", item.Items
		if item.Kind == Table {
			header, sections = "["+key+"]", []*Node{item}
		}
		for _, section := range sections {
			w.WriteByte('\n')
			w.comment(section.Comment, indent)
			fmt.Fprintln(w, indent+header)
			w.table(section, key, indent)
		}
	}
}

func (w *writer) entry(indent, key string, n *Node) {
	switch line := indent + key + " = " + n.String(); {
	case len(n.Items) == 0 || n.Style == Inline && len(line) <= width:
		fmt.Fprintln(w, line)
	case n.Kind == Array:
		fmt.Fprintln(w, indent+key+" = [")
		for _, item := range n.Items {
			fmt.Fprintln(w, indent+"  "+item.String()+",")
		}
		fmt.Fprintln(w, indent+"]")
	default:
		for _, item := range n.Items {
			w.entry(indent, key+"."+formatKey(item.Name), item)
		}
	}
}

// String returns the value as TOML, on one line.
func (n *Node) String() string {
	parts := make([]string, len(n.Items))
	for i, item := range n.Items {
		parts[i] = item.String()
		if n.Kind == Table {
			parts[i] = formatKey(item.Name) + " = " + parts[i]
		}
	}
	switch {
	case n.Kind == String:
		return quote(n.Text)
	case n.Kind == Array:
		return "[" + strings.Join(parts, ", ") + "]"
	case n.Kind == Table && len(parts) == 0:
		return "{}"
	case n.Kind == Table:
		return "{ " + strings.Join(parts, ", ") + " }"
	}
	return n.Text
}

var bareKey = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

func formatKey(name string) string {
	if bareKey.MatchString(name) {
		return name
	}
	return quote(name)
}

// quote differs from strconv.Quote in using only the escapes that TOML has.
func quote(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		case r == '\n':
			b.WriteString(`\n`)
		case unicode.IsPrint(r):
			b.WriteRune(r)
		case r <= 0xffff:
			fmt.Fprintf(&b, `\u%04X`, r)
		default:
			fmt.Fprintf(&b, `\U%08X`, r)
		}
	}
	return `"` + b.String() + `"`
}
