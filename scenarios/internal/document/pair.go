package document

import (
	"bytes"
	"fmt"
	"slices"
)

// Pair returns the document with two variants alone, and no expectations, so that one history can be played
// under both. The flags that choose policies or set their parameters apply to the first, since they are how a
// user states the code under review. Those that edit the world apply to both.
func (d *Document) Pair(first, second string, flags Flags) (*Document, error) {
	worldEdits, _ := flags.Set.splitParameters()
	a, err := d.Resolve(first, flags)
	if err != nil {
		return nil, err
	}
	b, err := d.Resolve(second, Flags{Set: worldEdits, Registry: flags.Registry})
	if err != nil {
		return nil, err
	}
	variants := slices.Concat(a.Variants, b.Variants)
	for i := range variants {
		variants[i].Expect = nil
	}
	if first == second {
		variants[1].Name += "-as-written"
	}
	a.Variants, b.Variants = nil, nil
	if bytes.Equal(a.TOML(), b.TOML()) {
		a.Variants = variants
		return a, nil
	}

	pair, err := d.keepDifferences(variants, worldEdits)
	if err != nil {
		return nil, err
	}
	for i, resolved := range []*Document{a, b} {
		if !slices.Equal(resolved.outline(), pair.outline()) {
			return nil, variants[i].Errorf("override", "variant %q overrides the names, counts or releases of "+
				"clusters or pools, so the same history would not fit both variants", variants[i].Name)
		}
	}
	pair.Explore = a.Explore
	return pair, nil
}

// keepDifferences gives two resolved variants back their overrides, and the changes and faults that only one has.
func (d *Document) keepDifferences(variants []Variant, worldEdits Overrides) (*Document, error) {
	shared := *d
	shared.Variants = nil
	shared.Expect = nil
	pair, err := shared.apply(worldEdits)
	if err != nil {
		return nil, err
	}
	for i := range variants {
		written, err := d.variant(variants[i].Name)
		if err != nil {
			return nil, err
		}
		// The flags are repeated after a variant's overrides, over which they win.
		if own, _ := written.Override.splitParameters(); len(own) > 0 {
			variants[i].Override = slices.Concat(own, worldEdits)
		}
	}
	pair.Variants = variants
	pair.Changes = keepForAny(pair.VariantNames(), pair.Changes, func(c *Change) *[]string { return &c.Variants })
	pair.Faults = keepForAny(pair.VariantNames(), pair.Faults, func(f *Fault) *[]string { return &f.Variants })
	return pair, nil
}

// keepForAny returns the changes or faults that happen in any of these variants, and names no other in them.
func keepForAny[T any](names []string, all []T, variantsOf func(*T) *[]string) []T {
	var kept []T
	for _, item := range all {
		listed := variantsOf(&item)
		if *listed != nil {
			*listed = slices.DeleteFunc(slices.Clone(*listed), func(name string) bool {
				return !slices.Contains(names, name)
			})
		}
		if *listed == nil || len(*listed) > 0 {
			kept = append(kept, item)
		}
	}
	return kept
}

// outline lists what a history relies on: the clusters and pools that it selects, and the releases that it upgrades.
func (d *Document) outline() []string {
	var lines []string
	for _, cluster := range d.Clusters {
		lines = append(lines, fmt.Sprint(cluster.Name, or(cluster.Count, -1), cluster.Release))
		for _, pool := range cluster.Pools {
			lines = append(lines, fmt.Sprint(pool.Name, or(pool.Count, -1), pool.Release))
		}
	}
	for _, windows := range d.Windows {
		lines = append(lines, fmt.Sprint(windows.Name, or(windows.Count, -1)))
	}
	return lines
}
