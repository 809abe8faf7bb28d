package document

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// Choices holds at most one choice for each point.
type Choices []Choice

// A Choice is a [policies.Choice] as it is written.
type Choice struct {
	Point policies.Point
	Name  string
	// parameters stay as TOML values, since only the registry knows the types of a policy's own.
	parameters []*tree.Node
	origin     *tree.Node
}

// At returns the choices at these points.
func (c Choices) At(points []policies.Point) Choices {
	elsewhere := func(choice Choice) bool { return !slices.Contains(points, choice.Point) }
	return slices.DeleteFunc(slices.Clone(c), elsewhere)
}

func (c Choices) index(point policies.Point) int {
	return slices.IndexFunc(c, func(choice Choice) bool { return choice.Point == point })
}

// without returns the choices at the points that others leave alone.
func (c Choices) without(others Choices) Choices {
	return slices.DeleteFunc(slices.Clone(c), func(choice Choice) bool { return others.index(choice.Point) >= 0 })
}

func (c *Choices) read(n *tree.Node) error {
	items, err := entries(n, `{ rollout = "split-hash" }`)
	for _, item := range items {
		point := policies.Point(item.Name)
		if !slices.Contains(policies.Points(), point) {
			return item.Wrap(text.Unknown("decision point", item.Name, policies.Points()))
		}
		choice, err := readChoice(point, item)
		if err != nil {
			return err
		}
		*c = append(*c, choice)
	}
	return err
}

func (c Choices) write() *tree.Node {
	n := newTable()
	for _, choice := range c {
		item := choice.table()
		if len(choice.parameters) == 0 {
			item = item.Get("use")
		}
		n.Put(string(choice.Point), item)
	}
	return n
}

// readChoice reads a policy's name, or a table with that name under "use" and its parameters.
func readChoice(point policies.Point, n *tree.Node) (Choice, error) {
	choice := Choice{Point: point, origin: n}
	if n.Kind == tree.String {
		err := read(n, &choice.Name)
		return choice, err
	}
	if n.Kind != tree.Table {
		return choice, wrongType(n, `a policy's name, or a table such as { use = "NAME" }`)
	}
	if n.Get("use") == nil {
		return choice, n.Errorf(`the key "use" is missing`)
	}
	for _, item := range n.Items {
		var err error
		if item.Name == "use" {
			err = read(item, &choice.Name)
		} else {
			err = choice.put(item.Name, item)
		}
		if err != nil {
			return choice, err
		}
	}
	return choice, nil
}

// Settings returns POINT.PARAMETER=VALUE for each parameter that was given, with the value as TOML.
func (c Choice) Settings() []string {
	var settings []string
	for _, value := range c.parameters {
		settings = append(settings, fmt.Sprintf("%s.%s=%s", c.Point, value.Name, value))
	}
	return settings
}

// table returns the choice in its long form, in which each value has the place that gave it.
func (c Choice) table() *tree.Node {
	n := newTable()
	n.Put("use", newString(c.Name))
	inherit(n, c.origin)
	n.Items = append(n.Items, c.parameters...)
	return n
}

// put gives a parameter a value, in place of any that it had. The point's parameters are checked at
// once, and kept in one spelling and in order, so that equal choices are written as equal bytes.
func (c *Choice) put(name string, value *tree.Node) error {
	shared := c.Point.Parameters()
	if i := indexOfParameter(shared, name); i >= 0 {
		canonical, err := decodeParameter(shared[i], value, &policies.Params{})
		if err != nil {
			return err
		}
		value = canonical
	}
	table := tree.Node{Kind: tree.Table, Items: slices.Clone(c.parameters)}
	table.Put(name, value)
	rank := func(n *tree.Node) int {
		if i := indexOfParameter(shared, n.Name); i >= 0 {
			return i
		}
		return len(shared)
	}
	slices.SortStableFunc(table.Items, func(a, b *tree.Node) int { return cmp.Compare(rank(a), rank(b)) })
	c.parameters = table.Items
	return nil
}

// policy finds the choice in a registry.
func (c Choice) policy(registry policies.Registry) (policies.Policy, error) {
	all := registry.Policies(c.Point)
	names := make([]string, len(all))
	for i, p := range all {
		names[i] = p.Name
	}
	name, err := text.Choose(string(c.Point)+" policy", c.Name, names)
	if err != nil {
		return policies.Policy{}, c.origin.Find("").Wrap(err)
	}
	return all[slices.Index(names, name)], nil
}

// compile finds the policy, and decodes its parameters.
func (c Choice) compile(registry policies.Registry) (policies.Choice, error) {
	p, err := c.policy(registry)
	if err != nil {
		return policies.Choice{}, err
	}
	choice := policies.Choice{Point: c.Point, Name: p.Name}
	// Results record the defaults too, since a reader may not have the program that declares them.
	for _, parameter := range p.Parameters {
		if err := parameter.Decode(&choice.Params, func(any) error { return nil }); err != nil {
			return choice, c.origin.Find("").Wrap(err)
		}
	}
	declared := parametersOf(p)
	for _, value := range c.parameters {
		i := indexOfParameter(declared, value.Name)
		if i < 0 {
			keys := append([]string{"use"}, parameterNames(declared)...)
			return choice, value.Wrap(text.Unknown(string(c.Point)+" parameter", value.Name, keys))
		}
		if _, err := decodeParameter(declared[i], value, &choice.Params); err != nil {
			return choice, err
		}
	}
	return choice, nil
}

func parametersOf(p policies.Policy) []policies.Parameter {
	return slices.Concat(p.Point.Parameters(), p.Parameters)
}

func parameterNames(parameters []policies.Parameter) []string {
	names := make([]string, len(parameters))
	for i, p := range parameters {
		names[i] = p.Describe().Name
	}
	return names
}

func indexOfParameter(parameters []policies.Parameter, name string) int {
	return slices.Index(parameterNames(parameters), name)
}

// decodeParameter puts a value in params, and returns it as we would write it.
func decodeParameter(p policies.Parameter, n *tree.Node, params *policies.Params) (*tree.Node, error) {
	var canonical *tree.Node
	var unreadable error
	refused := p.Decode(params, func(into any) error {
		unreadable = readParameter(n, p.Describe(), into)
		canonical = encode(reflect.ValueOf(into).Elem())
		return unreadable
	})
	if unreadable != nil {
		return nil, unreadable // which names the place already
	}
	inherit(canonical, n)
	return canonical, n.Wrap(refused)
}

// readParameter reads a value as any other key of its type would be read, except
// that a number may have any sign and size: its range is for the policy to check.
func readParameter(n *tree.Node, info policies.ParameterInfo, into any) error {
	value, _, isNumber := number(n, "")
	switch into := into.(type) {
	case *int:
		if !isNumber || value != math.Trunc(value) {
			return wrongType(n, "a whole number")
		}
		if math.Abs(value) > math.MaxInt32 {
			return n.Errorf("%s does not fit in 32 bits", n.Text)
		}
		*into = int(value)
		return nil
	case *float64:
		if !isNumber {
			return wrongType(n, "a number")
		}
		*into = value
		return nil
	case *string:
		if len(info.Choices) == 0 {
			return read(n, into)
		}
		if n.Text == "" && n.Kind != tree.String {
			return wrongType(n, "one of "+text.Join(info.Choices))
		}
		choice, err := text.Choose(info.Name, n.Text, info.Choices)
		*into = choice
		return n.Wrap(err)
	default:
		return decode(n, reflect.ValueOf(into).Elem(), nil)
	}
}
