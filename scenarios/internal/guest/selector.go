package guest

import (
	"slices"
	"strconv"

	"github.com/rollsim/rollsim/scenarios/internal/dump"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// An operator is that of a label selector's requirement. Only nodes are selected by the last two.
type operator string

const (
	in           operator = "In"
	notIn        operator = "NotIn"
	exists       operator = "Exists"
	doesNotExist operator = "DoesNotExist"
	greaterThan  operator = "Gt"
	lessThan     operator = "Lt"
)

var operators = []operator{in, notIn, exists, doesNotExist, greaterThan, lessThan}

type requirement struct {
	key      string
	operator operator
	values   []string
}

func (r requirement) matches(labels dump.Labels) bool {
	value, has := labels[r.key]
	switch r.operator {
	case in:
		return has && slices.Contains(r.values, value)
	case notIn:
		return !has || !slices.Contains(r.values, value)
	case exists:
		return has
	case doesNotExist:
		return !has
	}
	number, notNumber := strconv.Atoi(value)
	bound, notBound := strconv.Atoi(r.values[0])
	return notNumber == nil && notBound == nil && number != bound && (number > bound) == (r.operator == greaterThan)
}

// A selector asks for all of its requirements. An empty one matches everything, and a nil pointer nothing.
type selector []requirement

func (s *selector) matches(labels dump.Labels) bool {
	return s != nil && !slices.ContainsFunc(*s, func(r requirement) bool { return !r.matches(labels) })
}

// equalities reads matchLabels or a nodeSelector.
func equalities(table *tree.Node) (s selector) {
	if table != nil {
		for _, item := range table.Items {
			s = append(s, requirement{item.Name, in, []string{manifest.TextOf(item)}})
		}
	}
	return s
}

// selector reads a label selector, or a term of node affinity.
func (d *Dump) selector(n *tree.Node) *selector {
	if n == nil {
		return nil
	}
	if n.Kind != tree.Table {
		d.fail(n, "a selector is a table with matchLabels or matchExpressions")
	}
	for _, item := range n.Items {
		// Passing over such a key would make the selector match every pod.
		if !slices.Contains([]string{"matchLabels", "matchExpressions", "matchFields"}, item.Name) {
			d.fail(item, "a selector has no key %s; labels go under matchLabels", text.Quote(item.Name))
		}
	}
	s := equalities(n.Get("matchLabels"))
	for _, e := range manifest.Items(n, "matchExpressions") {
		r := requirement{manifest.Text(e, "key"), operator(manifest.Text(e, "operator")), texts(e.Get("values"))}
		switch {
		case !slices.Contains(operators, r.operator):
			d.fail(e, "the operator is %s; want one of %s", text.Quote(string(r.operator)), text.Join(operators))
		case len(r.values) == 0 && r.operator != exists && r.operator != doesNotExist:
			d.fail(e, "the operator %s needs values", r.operator)
		default:
			s = append(s, r)
		}
	}
	return &s
}
