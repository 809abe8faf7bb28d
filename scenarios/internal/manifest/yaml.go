package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

type yamlReader struct {
	file    string
	before  int // lines before the piece being read
	aliased int
	visit   func(*tree.Node)
}

// alias matches what may be one. An alias can name an anchor in another item,
// so such a document is parsed whole.
var alias = regexp.MustCompile(`(?m)(?:[:-] +|[\[,] *)\*[\w-]+ *(?:[,\]}#]|$)`)

// readYAML cuts a file into documents, and a List into its items, because the
// library would hold all of a document at once.
func readYAML(file string, data []byte, visit func(*tree.Node)) error {
	r := &yamlReader{file: file, visit: visit}
	cutItems := len(data) > MaxPiece || !bytes.Contains(data, []byte("*")) || !alias.Match(data)
	var rest []byte // the document so far, with its items' lines left empty
	var itemStart, itemLine, restLine, offset, number int
	inItems, inItem := false, false
	for line := range bytes.Lines(data) {
		opensItem := inItems && line[0] == '-' && (len(line) == 1 || line[1] == ' ' || line[1] == '\n')
		atMargin := !strings.ContainsRune(" \t\n#", rune(line[0]))
		if inItem && atMargin {
			if err := r.piece(data[itemStart:offset], itemLine); err != nil {
				return err
			}
			inItem = false
		}
		if opensItem {
			inItem, itemStart, itemLine = true, offset, number
		} else if atMargin {
			inItems = cutItems && string(bytes.TrimSpace(line)) == "items:"
		}
		if bytes.HasPrefix(line, []byte("---")) && !bytes.HasPrefix(rest, []byte("%")) {
			if err := r.piece(rest, restLine); err != nil {
				return err
			}
			rest, restLine = rest[:0], number
		}
		switch offset, number = offset+len(line), number+1; {
		case opensItem:
			rest = append(rest, "- []\n"...)
		case inItem:
			rest = append(rest, '\n')
		case len(rest) <= MaxPiece:
			rest = append(rest, line...)
		}
	}
	if inItem {
		if err := r.piece(data[itemStart:], itemLine); err != nil {
			return err
		}
	}
	return r.piece(rest, restLine)
}

var errorLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

func (r *yamlReader) piece(data []byte, before int) error {
	r.before = before
	if len(data) > MaxPiece {
		return r.place(1).Errorf("a document is larger than the limit of %d MiB; only a List as kubectl prints it may be larger", MaxPiece>>20)
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return r.syntaxError(data, err)
		}
		for _, part := range splitJoined(document.Content[0]) {
			n, err := r.convert(part, 0, false)
			if err == nil && n != nil {
				err = emit(n, r.visit)
			}
			if err != nil {
				return err
			}
		}
	}
}

func (r *yamlReader) syntaxError(data []byte, err error) error {
	message, line := err.Error(), 1
	if m := errorLine.FindStringSubmatch(message); m != nil {
		message = message[len(m[0]):]
		line, _ = strconv.Atoi(m[1]) // zero if the library names none
	}
	line = max(line, 1)
	if strings.Contains(message, "max depth") {
		return tooDeep(r.place(line))
	}
	if strings.Contains(message, "anchor '") { // the library quotes the name, which may be a Secret's value
		message = "an alias names no anchor; a value that starts with * needs quotes"
	}
	// The library often names a line just after the slip.
	hint, lines := "", bytes.SplitN(data, []byte("\n"), line+1)
	for _, near := range lines[min(max(0, line-2), len(lines)):min(line, len(lines))] {
		if bytes.HasPrefix(bytes.TrimLeft(near, " "), []byte("\t")) {
			hint = "; indent with spaces, not tabs"
		}
		hint = cmp.Or(text.PasteHint(string(near)), hint)
	}
	return r.place(line).Errorf("not valid YAML: %s%s", message, hint)
}

func (r *yamlReader) place(line int) tree.Place {
	return tree.Place{File: r.file, Line: r.before + line}
}

// splitJoined parts the documents that ">>" or cat joined with no "---" between them.
func splitJoined(n *yaml.Node) []*yaml.Node {
	if n.Kind != yaml.MappingNode {
		return []*yaml.Node{n}
	}
	var parts []*yaml.Node
	for pair := range slices.Chunk(n.Content, 2) {
		if len(parts) == 0 || pair[0].Value == n.Content[0].Value {
			parts = append(parts, &yaml.Node{Kind: yaml.MappingNode, Line: pair[0].Line})
		}
		last := parts[len(parts)-1]
		last.Content = append(last.Content, pair...)
	}
	return parts
}

// convert expands aliases and merge keys. It returns nil for null.
func (r *yamlReader) convert(y *yaml.Node, depth int, aliased bool) (*tree.Node, error) {
	at := r.place(y.Line)
	if depth > MaxDepth {
		return nil, tooDeep(at)
	}
	if aliased {
		// Long strings count for more, since each copy is read again.
		if r.aliased += 1 + len(y.Value)/256; r.aliased > MaxAliased {
			return nil, at.Errorf("aliases expand to more than the limit of %d values", MaxAliased)
		}
	}
	switch y.Kind {
	case yaml.AliasNode:
		return r.convert(y.Alias, depth+1, true)
	case yaml.MappingNode:
		return r.mapping(y, depth, aliased)
	case yaml.SequenceNode:
		n := &tree.Node{Place: at, Kind: tree.Array}
		for _, element := range y.Content {
			item, err := r.convert(element, depth+1, aliased)
			if err != nil {
				return nil, err
			}
			if item != nil {
				n.Items = append(n.Items, item)
			}
		}
		return n, nil
	}
	if y.Tag == "!!null" {
		return nil, nil
	}
	return &tree.Node{Place: at, Kind: tree.String, Text: y.Value}, nil
}

func (r *yamlReader) mapping(y *yaml.Node, depth int, aliased bool) (*tree.Node, error) {
	n := &tree.Node{Place: r.place(y.Line), Kind: tree.Table}
	var merged []*tree.Node
	for pair := range slices.Chunk(y.Content, 2) {
		item, err := r.convert(pair[1], depth+1, aliased)
		switch {
		case err != nil:
			return nil, err
		case item == nil:
		case pair[0].Tag != "!!merge":
			item.Name = pair[0].Value
			n.Items = append(n.Items, item)
		case item.Kind == tree.Array:
			for _, table := range item.Items {
				merged = append(merged, table.Items...)
			}
		default:
			merged = append(merged, item.Items...)
		}
	}
	if err := sortKeys(n); err != nil || merged == nil {
		return n, err
	}
	n.Items = append(n.Items, merged...)
	_ = sortKeys(n) // a merged key may repeat, and the first wins
	n.Items = slices.CompactFunc(n.Items, func(a, b *tree.Node) bool { return a.Name == b.Name })
	return n, nil
}
