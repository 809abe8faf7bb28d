package document

import (
	"slices"
	"time"

	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// DefaultVariant is the name of the variant of a file that has none.
const DefaultVariant = "upstream"

// A Variant says which code runs.
type Variant struct {
	Table
	Name string `toml:"name,required,name"`
	Layer
	Operator Layers    `toml:"operator"`
	WMCO     Layers    `toml:"wmco"`
	Release  Layers    `toml:"release"`
	Override Overrides `toml:"override"`
	Expect   Expect    `toml:"expect"`
}

// A Layer is a [policies.Layer] as it is written.
type Layer struct {
	Preset   policies.Preset `toml:"preset"`
	Policies Choices         `toml:"policies"`
}

// Layers holds the layers of versions, or of ranges of releases.
type Layers []NamedLayer

// A NamedLayer is the layer of one version or range.
type NamedLayer struct {
	Table
	Name string
	Layer
}

func (l *Layers) read(n *tree.Node) error {
	items, err := entries(n, `{ VERSION = { preset = "recommended" } }`)
	for _, item := range items {
		layer := NamedLayer{Name: item.Name}
		if err := read(item, &layer); err != nil {
			return err
		}
		*l = append(*l, layer)
	}
	return err
}

func (l Layers) write() *tree.Node {
	n := &tree.Node{Kind: tree.Table, Style: tree.Dotted}
	for _, layer := range l {
		item := write(layer)
		item.Name, item.Style = layer.Name, tree.Dotted
		n.Items = append(n.Items, item)
	}
	return n
}

// Choices holds at most one choice for each point.
type Choices []Choice

// A Choice is a [policies.Choice], and where it was written.
type Choice struct {
	policies.Choice
	origin *tree.Node
}

type (
	janitor string
	reads   string

	choiceTable struct {
		Use         string         `toml:"use,required"`
		Ignore      []string       `toml:"ignore"`
		Add         []string       `toml:"add"`
		TokenGrace  *time.Duration `toml:"token_grace"`
		Janitor     janitor        `toml:"janitor"`
		MaxParallel int            `toml:"max_parallel,positive"`
		Reads       reads          `toml:"reads"`
	}
)

func (c *Choices) read(n *tree.Node) error {
	items, err := entries(n, `{ rollout = "split-hash" }`)
	for _, item := range items {
		if !slices.Contains(policies.Points(), policies.Point(item.Name)) {
			return item.Wrap(text.Unknown("decision point", item.Name, policies.Points()))
		}
		choice, err := readChoice(policies.Point(item.Name), item)
		if err != nil {
			return err
		}
		*c = append(*c, choice)
	}
	return err
}

func readChoice(point policies.Point, n *tree.Node) (Choice, error) {
	var t choiceTable
	var err error
	switch n.Kind {
	case tree.String:
		t.Use, err = readString(n, nil)
	case tree.Table:
		keys := append([]string{"use"}, point.Params()...)
		for _, item := range n.Items {
			if !slices.Contains(keys, item.Name) {
				return Choice{}, item.Wrap(text.Unknown(string(point)+" parameter", item.Name, keys))
			}
		}
		err = read(n, &t)
	default:
		err = wrongType(n, `a policy's name, or a table such as { use = "NAME" }`)
	}
	params := policies.Params{
		Ignore: t.Ignore, Add: t.Add, TokenGrace: t.TokenGrace,
		Janitor: string(t.Janitor), MaxParallel: t.MaxParallel, Reads: string(t.Reads),
	}
	return Choice{policies.Choice{Point: point, Name: t.Use, Params: params}, n}, err
}

func (c Choices) write() *tree.Node {
	n := newTable()
	for _, choice := range c {
		p := choice.Params
		item := write(choiceTable{choice.Name, p.Ignore, p.Add, p.TokenGrace, janitor(p.Janitor), p.MaxParallel, reads(p.Reads)})
		if len(item.Items) == 1 {
			item = item.Items[0]
		}
		inherit(item, choice.origin)
		n.Put(string(choice.Point), item)
	}
	return n
}

// VariantNames lists the variants, of which there is at least one.
func (d *Document) VariantNames() []string {
	if len(d.Variants) == 0 {
		return []string{DefaultVariant}
	}
	names := make([]string, len(d.Variants))
	for i, v := range d.Variants {
		names[i] = v.Name
	}
	return names
}

// Resolve returns the document as one variant sees it: with that variant
// alone, without what happens only in others, and with its overrides and then
// the flags applied. The result may share memory with d.
func (d *Document) Resolve(name string, flags Flags) (*Document, error) {
	names := d.VariantNames()
	i := slices.Index(names, name)
	if i < 0 {
		return nil, d.Errorf("", "%w", text.Unknown("variant", name, names))
	}
	variant := Variant{Name: name}
	if len(d.Variants) > 0 {
		variant = d.Variants[i]
	}
	if later := slices.Index(names[i+1:], name); later >= 0 {
		return nil, d.Variants[i+1+later].Errorf("name", "two variants are named %q", name)
	}

	shared := *d
	shared.Variants, shared.Expect = nil, nil
	one, err := shared.apply(slices.Concat(variant.Override, flags.Set))
	if err != nil {
		return nil, err
	}
	if one.Changes, err = keepFor(name, names, one.Changes, func(c *Change) (Table, *[]string) { return c.Table, &c.Variants }); err != nil {
		return nil, err
	}
	if one.Faults, err = keepFor(name, names, one.Faults, func(f *Fault) (Table, *[]string) { return f.Table, &f.Variants }); err != nil {
		return nil, err
	}
	variant.Override, variant.Expect = nil, variant.Expect.Over(d.Expect)
	one.Variants = []Variant{flags.impose(variant)}
	return one, nil
}

// keepFor returns the changes or faults that happen in one variant.
func keepFor[T any](name string, names []string, all []T, open func(*T) (Table, *[]string)) ([]T, error) {
	var kept []T
	for _, item := range all {
		table, variants := open(&item)
		if *variants != nil && len(*variants) == 0 {
			return nil, table.Errorf("variants", "the list is empty; leave the key out to mean every variant")
		}
		for _, listed := range *variants {
			if !slices.Contains(names, listed) {
				return nil, table.Errorf("variants", "%w", text.Unknown("variant", listed, names))
			}
		}
		if *variants == nil || slices.Contains(*variants, name) {
			*variants = nil
			kept = append(kept, item)
		}
	}
	return kept, nil
}
