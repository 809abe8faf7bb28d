package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rollsim/rollsim/scenarios/internal/lazy"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// A yamlReader parses the pieces of one file.
type yamlReader struct {
	file    string
	before  int  // lines of the file before the piece being parsed
	aliased int  // values that aliases have expanded to so far
	nulls   bool // keys whose value is null are kept
	visit   func(*tree.Node)
}

var errorLine = lazy.Regexp(`^yaml: (?:line (\d+): )?`)

func readYAML(file string, data []byte, nulls bool, visit func(*tree.Node)) error {
	r := &yamlReader{file: file, nulls: nulls, visit: visit}
	for before, piece := range pieces(data) {
		r.before = before
		if err := r.parse(piece); err != nil {
			return err
		}
	}
	return nil
}

// parse visits the objects of one piece.
func (r *yamlReader) parse(piece []byte) error {
	if len(piece) > MaxPiece {
		return r.place(1).Errorf("a document is larger than the limit of %d MiB; "+
			"only a List as kubectl prints it may be larger", MaxPiece>>20)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(piece))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return r.syntaxError(piece, err)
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

// syntaxError rewords the library's error, which has its line and cause only as text.
func (r *yamlReader) syntaxError(data []byte, err error) error {
	message, line := err.Error(), 1
	if m := errorLine().FindStringSubmatch(message); m != nil {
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
	if at := bareAction().FindIndex(data); at != nil {
		return r.place(1 + bytes.Count(data[:at[1]], []byte("\n"))).Wrap(ErrTemplate)
	}
	// The library often names a line just after the slip.
	lines := bytes.SplitN(data, []byte("\n"), line+1)
	hint := ""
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

// splitJoined parts the documents that ">>" or cat joined with no "---" between them. They
// parse as one mapping, in which each starts with the same key.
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

// convert expands aliases and merge keys. It returns nil for null. Decoding into maps would
// do as much, but would lose the lines, and read an unquoted 4.20 as 4.2.
func (r *yamlReader) convert(y *yaml.Node, depth int, aliased bool) (*tree.Node, error) {
	at := r.place(y.Line)
	if depth > MaxDepth {
		return nil, tooDeep(at)
	}
	if aliased {
		// Long strings count for more, since each copy is read again.
		r.aliased += 1 + len(y.Value)/256
		if r.aliased > MaxAliased {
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
	quoted := y.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
	return &tree.Node{Place: at, Kind: tree.String, Text: y.Value, Quoted: quoted}, nil
}

func (r *yamlReader) mapping(y *yaml.Node, depth int, aliased bool) (*tree.Node, error) {
	n := &tree.Node{Place: r.place(y.Line), Kind: tree.Table}
	var merged []*tree.Node
	for pair := range slices.Chunk(y.Content, 2) {
		if pair[0].Kind == yaml.MappingNode { // to YAML, {{ x }} is a mapping whose key is a mapping
			return nil, r.place(pair[0].Line).Wrap(ErrTemplate)
		}
		item, err := r.convert(pair[1], depth+1, aliased)
		if item == nil && r.nulls {
			item = &tree.Node{Place: r.place(pair[1].Line), Kind: tree.Null}
		}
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
