package hypershift

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// No error of this package quotes a config, which may hold secrets.
var (
	errNotYAML   = errors.New("is not valid YAML")
	errDuplicate = errors.New("has a key twice")
)

// documents follows apimachinery's YAMLReader, which ends each line with a newline
// and keeps a separator that has nothing before it.
func documents(text string) (all []string, err error) {
	var current strings.Builder
	flush := func() {
		if strings.TrimSpace(current.String()) != "" {
			all = append(all, current.String())
		}
		current.Reset()
	}
	for line := range strings.Lines(text) {
		if rest, separates := strings.CutPrefix(line, "---"); separates {
			if rest = strings.TrimSpace(rest); rest != "" && rest[0] != '#' {
				return nil, errNotYAML
			}
			if current.Len() > 0 {
				flush()
				continue
			}
		}
		current.WriteString(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r") + "\n")
	}
	flush()
	return all, nil
}

// A decoder reads a config as the operator does, by the rules of YAML 1.1, since the config's hash follows from that.
// It keeps types: the text of a string is quoted, and that of anything else is as in JSON.
//
// Package manifest reads what people write, and so differs at each step: it keeps a scalar's spelling, drops nulls,
// refuses any repeated key, lets a key beat a merge wherever it stands, and quotes the text in its errors.
type decoder struct {
	strict bool
	values int
}

const null tree.Kind = "null"

var booleans = map[string]bool{"y": true, "yes": true, "on": true, "true": true, "n": false, "no": false, "off": false, "false": false}

// decode returns the first document, or nil if there is none.
func (d *decoder) decode(text string) (*tree.Node, error) {
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil {
		return nil, errNotYAML
	}
	if len(document.Content) == 0 {
		return nil, nil
	}
	return d.convert(document.Content[0], 0)
}

func (d *decoder) convert(y *yaml.Node, depth int) (*tree.Node, error) {
	if d.values += 1 + len(y.Value)/256; d.values > manifest.MaxAliased || depth > manifest.MaxDepth {
		return nil, errNotYAML
	}
	if y.Kind == yaml.AliasNode {
		return d.convert(y.Alias, depth+1)
	}
	if y.Kind == yaml.ScalarNode {
		return typed(y), nil
	}
	items := make([]*tree.Node, len(y.Content))
	for i, content := range y.Content {
		var err error
		if items[i], err = d.convert(content, depth+1); err != nil {
			return nil, err
		}
	}
	if y.Kind == yaml.SequenceNode {
		return &tree.Node{Kind: tree.Array, Items: items}, nil
	}
	fields := map[string]*tree.Node{}
	for i := 0; i < len(items); i += 2 {
		key, value := y.Content[i], items[i+1]
		switch {
		case key.Tag == "!!merge":
			for _, source := range slices.Backward(append([]*tree.Node{value}, value.Items...)) {
				if source.Kind == tree.Table && (source == value || value.Kind == tree.Array) {
					for _, field := range source.Items {
						fields[field.Name] = field
					}
				}
			}
		case d.strict && fields[key.Value] != nil:
			return nil, errDuplicate
		default:
			value.Name, fields[key.Value] = key.Value, value
		}
	}
	byName := func(a, b *tree.Node) int { return strings.Compare(a.Name, b.Name) }
	return &tree.Node{Kind: tree.Table, Items: slices.SortedFunc(maps.Values(fields), byName)}, nil
}

func typed(y *yaml.Node) *tree.Node {
	var whole int64
	var number float64
	truth, boolean := booleans[strings.ToLower(y.Value)]
	switch {
	case y.Tag == "!!null":
		return &tree.Node{Kind: null, Text: "null"}
	case boolean && (y.Style == 0 || y.Tag == "!!bool"):
		return &tree.Node{Kind: tree.Bool, Text: strconv.FormatBool(truth)}
	case y.Tag == "!!int" && y.Decode(&whole) == nil:
		return &tree.Node{Kind: tree.Integer, Text: strconv.FormatInt(whole, 10)}
	case y.Tag == "!!float" && y.Decode(&number) == nil:
		n := &tree.Node{Kind: tree.Integer, Text: strconv.FormatFloat(number, 'f', -1, 64)}
		if strings.Contains(n.Text, ".") {
			n.Kind = tree.Float
		}
		return n
	}
	return scalar(strconv.Quote(y.Value))
}

// stringAt returns the string at a path of a decoded value, or "".
func stringAt(n *tree.Node, path string) string {
	s, _ := strconv.Unquote(manifest.Text(n, path)) // empty for other types
	return s
}
