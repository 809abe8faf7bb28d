package tree

import (
	"bytes"
	"errors"
	"strconv"
	"strings"

	toml "github.com/pelletier/go-toml/v2/unstable"

	"github.com/rollsim/rollsim/scenarios/internal/text"
)

// MaxDepth is how deep tables and arrays may be nested.
const MaxDepth = 32

// Parse reads a TOML 1.1 document. Places and errors call it file.
func Parse(file string, source []byte) (*Node, error) {
	b := &builder{line: 1, entries: map[entry]*Node{}, headed: map[*Node]bool{}}
	b.parser.Reset(text.Clean(source))
	root := &Node{Place: Place{File: file}, Kind: Table}
	section := root
	for b.parser.NextExpression() {
		var err error
		if expression := b.parser.Expression(); expression.Kind == toml.KeyValue {
			err = b.assign(section, expression, 0)
		} else {
			section, err = b.header(root, expression)
		}
		if err != nil {
			return nil, err
		}
	}
	if failed, ok := errors.AsType[*toml.ParserError](b.parser.Error()); ok {
		return nil, syntaxError(file, &b.parser, failed)
	}
	return root, Place{File: file}.Wrap(b.parser.Error())
}

// ParseValue reads the value of a flag: a TOML string, array or inline table,
// or else a string that needs no quotes.
func ParseValue(place Place, s string) (*Node, error) {
	s = strings.TrimSpace(s)
	if s == "" || !strings.ContainsAny(s[:1], `"'[{`) {
		return &Node{Place: place, Kind: String, Text: s}, nil
	}
	root, err := Parse("", []byte("value = "+s))
	if err != nil || len(root.Items) != 1 {
		return nil, place.Errorf("%s is not a TOML value; strings in lists and tables need quotes", text.Quote(s))
	}
	root.Items[0].move(place)
	return root.Items[0], nil
}

// move gives a value, and all within it, a new place.
func (n *Node) move(place Place) {
	n.Place = place
	for _, item := range n.Items {
		item.move(Place{File: place.File, Key: joinKeys(place.Key, item.Name)})
	}
}

// A builder makes a tree from the library's expressions: headers and assignments. The
// library's own decoder would lose their lines and their order.
//
// Unlike that decoder, it lets a later dotted key or header add to any table, as scenarios
// of format 1 may. No value is ever replaced.
type builder struct {
	parser toml.Parser
	// line is that of offset. Both only grow, so that each line end is counted once.
	line   int
	offset uint32
	// entries finds a key without a search of its table, which may be very long.
	entries map[entry]*Node
	// headed holds the tables and lists of tables that a header has named.
	headed map[*Node]bool
}

type entry struct {
	table *Node
	name  string
}

// place returns where a token within parent is written. The library gives no position
// for a list, which takes the line of the token before it.
func (b *builder) place(parent *Node, token *toml.Node) Place {
	if token.Raw.Offset > b.offset {
		b.line += bytes.Count(b.parser.Data()[b.offset:token.Raw.Offset], []byte("\n"))
		b.offset = token.Raw.Offset
	}
	return Place{File: parent.File, Line: b.line, Key: parent.Key}
}

// find follows the dotted key of an expression from the table n, and adds the entries
// that are missing. The entry that it returns has no Kind if it is new.
func (b *builder) find(n *Node, expression *toml.Node, depth int) (*Node, int, error) {
	for keys := expression.Key(); keys.Next(); depth++ {
		place := b.place(n, keys.Node())
		switch {
		case depth >= MaxDepth:
			return nil, 0, tooDeep(place)
		case n.Kind == "":
			n.Kind = Table
		case n.Kind == Array && b.headed[n]:
			n = n.Items[len(n.Items)-1] // as [[cluster.pool]] belongs to the last [[cluster]]
		case n.Kind != Table:
			return nil, 0, redefined(place, n)
		}
		key := entry{n, string(keys.Node().Data)}
		if b.entries[key] == nil {
			place.Key = joinKeys(place.Key, formatKey(key.name))
			b.entries[key] = &Node{Place: place, Name: key.name}
			n.Items = append(n.Items, b.entries[key])
		}
		n = b.entries[key]
	}
	return n, depth, nil
}

// header returns the table that a [header] or a [[header]] opens.
func (b *builder) header(root *Node, expression *toml.Node) (*Node, error) {
	n, _, err := b.find(root, expression, 0)
	if err != nil {
		return nil, err
	}
	section, place := n, b.place(n, expression)
	switch {
	case expression.Kind == toml.Table && (n.Kind == "" || n.Kind == Table && !b.headed[n]):
		n.Kind = Table
	case expression.Kind == toml.ArrayTable && (n.Kind == "" || n.Kind == Array && b.headed[n]):
		section = &Node{Place: place, Kind: Table}
		n.Kind = Array
		n.Items = append(n.Items, section)
	default:
		return nil, redefined(place, n)
	}
	b.headed[n] = true
	return section, nil
}

// assign adds "key = value" to a table.
func (b *builder) assign(table *Node, expression *toml.Node, depth int) error {
	n, depth, err := b.find(table, expression, depth)
	if err != nil {
		return err
	}
	if n.Kind != "" {
		return redefined(b.place(n, expression), n)
	}
	return b.fill(n, expression.Value(), depth)
}

// fill gives a new node its value.
func (b *builder) fill(n *Node, value *toml.Node, depth int) error {
	switch written := string(value.Data); value.Kind {
	case toml.String:
		n.Kind, n.Text = String, written
	case toml.Bool:
		n.Kind, n.Text = Bool, written
	case toml.Float:
		n.Kind, n.Text = Float, strings.ReplaceAll(written, "_", "")
	case toml.Integer:
		number, err := strconv.ParseInt(written, 0, 64) // Go has the same prefixes and underscores
		if err != nil {
			return n.Errorf("%s is out of range for an integer", text.Quote(written))
		}
		n.Kind, n.Text = Integer, strconv.FormatInt(number, 10)
	case toml.InlineTable:
		n.Kind = Table
		for entries := value.Children(); entries.Next(); {
			if err := b.assign(n, entries.Node(), depth); err != nil {
				return err
			}
		}
	case toml.Array:
		if depth >= MaxDepth {
			return tooDeep(n.Place)
		}
		n.Kind = Array
		for elements := value.Children(); elements.Next(); {
			item := &Node{Place: b.place(n, elements.Node())}
			n.Items = append(n.Items, item)
			if err := b.fill(item, elements.Node(), depth+1); err != nil {
				return err
			}
		}
	default:
		n.Kind, n.Text = Time, written
	}
	return nil
}

func redefined(at Place, first *Node) error {
	return at.Errorf("already defined on line %d, as %s", first.Line, first.Kind)
}

func tooDeep(at Place) error {
	at.Key = "" // it would be longer than the message
	return at.Errorf("nested deeper than the limit of %d levels", MaxDepth)
}
