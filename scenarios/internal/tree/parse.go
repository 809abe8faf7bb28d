package tree

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/rollsim/rollsim/scenarios/internal/text"
)

// Parse reads a TOML document. Places and errors call it file.
func Parse(file string, source []byte) (*Node, error) {
	content := string(text.Clean(source))
	marks, tooDeep := outline(content)
	if tooDeep > 0 {
		return nil, Place{File: file, Line: tooDeep}.Errorf("nested deeper than the limit of %d levels", MaxDepth)
	}
	var values map[string]any
	if _, err := toml.Decode(content, &values); err != nil {
		return nil, syntaxError(file, content, err)
	}
	return build(values, marks, Place{File: file}), nil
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

func (n *Node) move(place Place) {
	n.Place = place
	for _, item := range n.Items {
		item.move(Place{File: place.File, Key: joinKeys(place.Key, item.Name)})
	}
}

// build joins what the TOML library read with where the outline found it.
func build(value any, at *mark, place Place) *Node {
	place.Line = cmp.Or(at.line, place.Line)
	n := &Node{Place: place}
	switch v := value.(type) {
	case string:
		n.Kind, n.Text = String, v
	case int64:
		n.Kind, n.Text = Integer, strconv.FormatInt(v, 10)
	case float64:
		n.Kind, n.Text = Float, cmp.Or(strings.ReplaceAll(at.text, "_", ""), fmt.Sprint(v))
	case bool:
		n.Kind, n.Text = Bool, strconv.FormatBool(v)
	case []any:
		n.Kind, n.Items = Array, buildItems(v, at, place)
	case []map[string]any:
		n.Kind, n.Items = Array, buildItems(v, at, place)
	case map[string]any:
		n.Kind = Table
		for name, entry := range v {
			item := build(entry, at.key(name), Place{place.File, place.Line, joinKeys(place.Key, formatKey(name))})
			item.Name = name
			n.Items = append(n.Items, item)
		}
		slices.SortFunc(n.Items, func(a, b *Node) int {
			return cmp.Or(cmp.Compare(at.key(a.Name).offset, at.key(b.Name).offset), cmp.Compare(a.Name, b.Name))
		})
	default:
		n.Kind, n.Text = Time, at.text
	}
	return n
}

func buildItems[T any](values []T, at *mark, place Place) []*Node {
	items := make([]*Node, len(values))
	for i, value := range values {
		items[i] = build(value, at.item(i), place)
	}
	return items
}

var (
	bareValue = regexp.MustCompile(`([\w-]+)\s*=\s*([^\s"'\[{,}#][^"',}#=]*?)\s*(?:[,}#]|$)`)
	yamlLine  = regexp.MustCompile(`^\s*"?[\w-]+"?:(\s|$)|^\s*(---|\{)`)
	// booleans holds the spellings of Python and YAML, in lower case.
	booleans = map[string]string{"true": "true", "yes": "true", "on": "true", "false": "false", "no": "false", "off": "false"}
)

// syntaxError adds to the library's message what the writer probably meant.
func syntaxError(file, content string, err error) error {
	failed, ok := errors.AsType[toml.ParseError](err)
	if !ok {
		return Place{File: file}.Wrap(err)
	}
	place := Place{File: file, Line: failed.Position.Line}
	line := ""
	if lines := strings.SplitN(content, "\n", place.Line+1); place.Line >= 1 && place.Line <= len(lines) {
		line = lines[place.Line-1]
	}
	switch {
	case yamlLine.MatchString(line):
		return place.Errorf("this looks like YAML or JSON, and a scenario is TOML (key = value); \"sim import\" reads cluster dumps")
	case text.PasteHint(line) != "":
		return place.Errorf("%s%s", failed.Message, text.PasteHint(line))
	}
	for _, m := range bareValue.FindAllStringSubmatch(line, 20) {
		if meant, ok := booleans[strings.ToLower(m[2])]; ok && meant != m[2] {
			return place.Errorf("%s; a boolean is true or false, as in %s = %s", failed.Message, m[1], meant)
		} else if _, err := strconv.ParseFloat(m[2], 64); err != nil && !ok {
			return place.Errorf("%s; text needs quotes, as in %s = %s", failed.Message, m[1], text.Quote(m[2]))
		}
	}
	return place.Errorf("%s", failed.Message)
}
