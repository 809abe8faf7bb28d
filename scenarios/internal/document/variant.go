package document

import (
	"slices"

	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// DefaultVariant is the name of the variant of a file that has none.
const DefaultVariant = "upstream"

// A Variant says which code runs.
type Variant struct {
	Table
	Name   string `toml:"name,required,name"`
	Engine string `toml:"engine,name"` // empty for the model
	Layer
	Operator Layers    `toml:"operator"`
	WMCO     Layers    `toml:"wmco"`
	Release  Layers    `toml:"release"`
	Override Overrides `toml:"override"`
	Expect   Expect    `toml:"expect"`

	// warnings are what [Document.Resolve] leaves for [Document.Compile] to report.
	warnings []string
	// engineFlag is the argument that Engine came from, or nil.
	engineFlag *tree.Node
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
		item.Name = layer.Name
		item.Style = tree.Dotted
		n.Items = append(n.Items, item)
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
	variant, err := d.variant(name)
	if err != nil {
		return nil, err
	}
	shared := *d
	shared.Variants = nil
	shared.Expect = nil
	worldEdits, _ := slices.Concat(variant.Override, flags.Set).splitParameters()
	one, err := shared.apply(worldEdits)
	if err != nil {
		return nil, err
	}
	names := d.VariantNames()
	one.Changes, err = keepFor(name, names, one.Changes, func(c *Change) (Table, *[]string) {
		return c.Table, &c.Variants
	})
	if err != nil {
		return nil, err
	}
	one.Faults, err = keepFor(name, names, one.Faults, func(f *Fault) (Table, *[]string) {
		return f.Table, &f.Variants
	})
	if err != nil {
		return nil, err
	}
	variant, err = d.choosePolicies(variant, flags)
	if err != nil {
		return nil, err
	}
	if err := flags.imposeEngine(&variant); err != nil {
		return nil, err
	}
	variant.Override = nil
	variant.Expect = variant.Expect.Over(d.Expect)
	one.Variants = []Variant{variant}
	return one, nil
}

// variant returns the only variant of this name.
func (d *Document) variant(name string) (Variant, error) {
	names := d.VariantNames()
	i := slices.Index(names, name)
	if i < 0 {
		return Variant{}, d.Errorf("", "%w", text.Unknown("variant", name, names))
	}
	if len(d.Variants) == 0 {
		return Variant{Name: name}, nil
	}
	if later := slices.Index(names[i+1:], name); later >= 0 {
		return Variant{}, d.Variants[i+1+later].Errorf("name", "two variants are named %q", name)
	}
	return d.Variants[i], nil
}

// keepFor returns the changes or faults that happen in one variant, with their lists of variants cleared.
// open returns an item's table and that list.
func keepFor[T any](name string, names []string, all []T, open func(*T) (Table, *[]string)) ([]T, error) {
	kept := slices.Grow([]T(nil), len(all))
	for i := range all {
		table, variants := open(&all[i])
		if *variants != nil && len(*variants) == 0 {
			return nil, table.Errorf("variants", "the list is empty; leave the key out to mean every variant")
		}
		for _, listed := range *variants {
			if !slices.Contains(names, listed) {
				return nil, table.Errorf("variants", "%w", text.Unknown("variant", listed, names))
			}
		}
		if *variants == nil || slices.Contains(*variants, name) {
			kept = append(kept, all[i])
			_, variants = open(&kept[len(kept)-1])
			*variants = nil
		}
	}
	return kept, nil
}
