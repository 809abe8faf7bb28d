package document

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// An Override gives a new value to the keys at a path, such as "pool.max_surge".
type Override struct {
	Path  string
	value *tree.Node
}

// Overrides are applied in order.
type Overrides []Override

func (o *Overrides) read(n *tree.Node) error {
	items, err := entries(n, `{ "pool.max_surge" = 3 }`)
	o.flatten("", items)
	return err
}

// flatten reads a path without quotes, which TOML takes for nested tables, as if it had them.
func (o *Overrides) flatten(prefix string, items []*tree.Node) {
	for _, item := range items {
		if item.Kind == tree.Table && len(item.Items) > 0 && !strings.Contains(item.Name, ".") {
			o.flatten(prefix+item.Name+".", item.Items)
		} else {
			*o = append(*o, Override{prefix + item.Name, item})
		}
	}
}

func (o Overrides) write() *tree.Node {
	n := newTable()
	for _, override := range o {
		n.Put(override.Path, override.value)
	}
	return n
}

// apply edits the document as a tree and reads that again, so that an
// override's value is checked exactly as a file's is.
func (d *Document) apply(overrides Overrides) (*Document, error) {
	if len(overrides) == 0 {
		return d, nil
	}
	root := write(*d)
	for _, o := range overrides {
		tables, path, err := o.targets(root)
		if err != nil {
			return nil, err
		}
		for _, table := range tables {
			o.put(table, strings.Split(path, "."))
		}
	}
	return fromTree(root)
}

// targets returns the tables that an override edits, and the path within each.
func (o Override) targets(root *tree.Node) (tables []*tree.Node, path string, err error) {
	if strings.Count(o.Path, ".") >= tree.MaxDepth {
		return nil, "", o.value.Errorf("nested deeper than the limit of %d levels", tree.MaxDepth)
	}
	if sections, rest := cutWorkloadPath(o.Path); sections != nil {
		return o.workloads(root, sections, rest)
	}
	section, path, _ := strings.Cut(o.Path, ".")
	if rest, ok := strings.CutPrefix(o.Path, "cluster.pool."); ok {
		section, path = "pool", rest
	}
	switch section {
	case "cluster", "windows":
		tables = itemsOf(root, section)
	case "pool":
		for _, cluster := range itemsOf(root, "cluster") {
			tables = append(tables, itemsOf(cluster, "pool")...)
		}
	case "change", "fault", "input":
		return o.named(section, itemsOf(root, section), path)
	case "variant", "expect":
		return nil, "", o.value.Errorf(
			"variants and expectations cannot be overridden; --preset and --policy choose policies")
	default:
		if keys := append(keysOf(reflect.TypeFor[Document]()), "pool", "workload"); !slices.Contains(keys, section) {
			if slices.Contains(keysOf(reflect.TypeFor[Pool]()), section) {
				return nil, "", o.value.Wrap(text.Unknown("key", section, []string{"pool." + section}))
			}
			return nil, "", o.value.Wrap(text.Unknown("key", section, keys))
		}
		return []*tree.Node{root}, o.Path, nil
	}
	if path == "" {
		return nil, "", o.value.Errorf("want %s.KEY", section)
	}
	if len(tables) == 0 {
		return nil, "", o.value.Errorf("the scenario has no %s table", section)
	}
	return tables, path, nil
}

// named finds the tables whose name begins the path. A name may have dots, so the longest wins.
func (o Override) named(section string, all []*tree.Node, path string) (tables []*tree.Node, rest string, err error) {
	var names []string
	best := ""
	for _, table := range all {
		if name := table.Get("name"); name != nil {
			names = append(names, name.Text)
			if strings.HasPrefix(path, name.Text+".") && len(name.Text) > len(best) {
				best = name.Text
			}
		}
	}
	name, _, hasKey := strings.Cut(path, ".")
	switch {
	case best == "" && !hasKey:
		return nil, "", o.value.Errorf("want %s.NAME.KEY", section)
	case len(names) == 0:
		return nil, "", o.value.Errorf("unknown %s %s; no %[1]s of the scenario has a name", section, text.Quote(name))
	case best == "":
		return nil, "", o.value.Wrap(text.Unknown(section, name, names))
	}
	for _, table := range all {
		if name := table.Get("name"); name != nil && name.Text == best {
			tables = append(tables, table)
		}
	}
	return tables, path[len(best)+1:], nil
}

func itemsOf(table *tree.Node, key string) []*tree.Node {
	return cmp.Or(table.Get(key), &tree.Node{}).Items
}

func (o Override) put(table *tree.Node, path []string) {
	// A release has two spellings, and the override replaces both.
	switch strings.Join(path, ".") {
	case "release", "inputs.release", "set.release":
		table.Remove(api.InputRelease)
		table.Get("inputs").Remove(api.InputRelease)
		table.Get("set").Remove(api.InputRelease)
	}
	for _, name := range path[:len(path)-1] {
		if inner := table.Get(name); inner == nil || inner.Kind != tree.Table {
			table.Put(name, &tree.Node{Kind: tree.Table, Place: o.value.Place})
		}
		table = table.Get(name)
	}
	table.Put(path[len(path)-1], o.value.Clone())
}
