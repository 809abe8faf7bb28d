package document

import (
	"math"
	"slices"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// Expect holds expectations: first the fleet's, then those of pools.
type Expect []Bound

// A Bound is a range in which a metric must lie, in at least a share of seeds.
type Bound struct {
	Metric   record.Metric
	Pools    string // empty for the fleet
	Min, Max float64
	Share    float64
	place    tree.Place
}

// AtLeast expects a least value of the fleet in every seed.
func AtLeast(metric record.Metric, value float64) Bound {
	return Bound{Metric: metric, Min: value, Max: math.Inf(1), Share: 1}
}

func (b Bound) sameSubject(other Bound) bool {
	return b.Metric == other.Metric && b.Pools == other.Pools
}

func (e *Expect) read(n *tree.Node) error { return e.readTable(n, "", 1) }

// readTable reads the bounds of the fleet or of one glob. A share beside them is their default.
func (e *Expect) readTable(n *tree.Node, pools string, share float64) error {
	items, err := entries(n, "{ violations = 0 }")
	if own := n.Get("share"); own != nil {
		share, err = readSeedShare(own)
	}
	if err != nil {
		return err
	}
	for _, item := range items {
		if item.Name == "share" || item.Name == "pools" && pools == "" {
			continue
		}
		bound := Bound{Pools: pools, Share: share, place: item.Place}
		if err := bound.readRange(item); err != nil {
			return err
		}
		*e = append(*e, bound)
	}
	if globs := n.Get("pools"); globs != nil {
		return e.readPools(globs, share)
	}
	return nil
}

func (e *Expect) readPools(n *tree.Node, share float64) error {
	items, err := entries(n, `{ "*/workers" = { rollouts = 1 } }`)
	seen := map[string]bool{}
	for _, item := range items {
		glob, err := cleanGlob(item.Name, true)
		if err != nil {
			return item.Wrap(err)
		}
		if seen[glob] {
			return item.Errorf("%q is there twice", glob)
		}
		seen[glob] = true
		if err := e.readTable(item, glob, share); err != nil {
			return err
		}
	}
	return err
}

func readSeedShare(n *tree.Node) (float64, error) {
	share, err := readShare(n, nil)
	if err == nil && share == 0 {
		err = n.Errorf("a share of 0 could never fail")
	}
	return share, err
}

func (b *Bound) readRange(n *tree.Node) (err error) {
	var known bool
	if b.Metric, known = record.ParseMetric(n.Name); !known {
		var names []string
		for _, m := range record.Metrics() {
			names = append(names, m.String())
		}
		return n.Wrap(text.Unknown("metric", n.Name, names))
	}
	if n.Kind != tree.Table {
		b.Min, err = b.readLevel(n)
		b.Max = b.Min
		return err
	}
	b.Max = math.Inf(1)
	for _, item := range n.Items {
		switch item.Name {
		case "min":
			b.Min, err = b.readLevel(item)
		case "max":
			b.Max, err = b.readLevel(item)
		case "share":
			b.Share, err = readSeedShare(item)
		default:
			err = item.Wrap(text.Unknown("key", item.Name, []string{"min", "max", "share"}))
		}
		if err != nil {
			return err
		}
	}
	switch {
	case n.Get("min") == nil && n.Get("max") == nil:
		return n.Errorf("give min, max or both")
	case b.Min > b.Max:
		return n.Errorf("min is more than max")
	}
	return nil
}

// readLevel reads a number, which for a time may be a duration.
func (b *Bound) readLevel(n *tree.Node) (float64, error) {
	value, _, ok := number(n, "")
	switch {
	case ok && value < 0:
		return 0, n.Errorf("%v is negative, which no metric is", value)
	case ok:
		return value, nil
	case b.Metric.IsSeconds() && n.Kind == tree.String:
		d, err := readDuration(n, nil)
		return float64(d) / 1e9, err
	}
	return 0, wrongType(n, "a number, or a range such as { min = 1, max = 3 }")
}

func (e Expect) write() *tree.Node {
	n, pools := newTable(), newTable()
	for _, b := range e {
		table := n
		if b.Pools != "" {
			if pools.Get(b.Pools) == nil {
				pools.Put(b.Pools, &tree.Node{Kind: tree.Table, Place: b.place})
			}
			table = pools.Get(b.Pools)
		}
		table.Put(b.Metric.String(), b.writeRange())
	}
	if len(pools.Items) > 0 {
		n.Style, pools.Style = tree.Dotted, tree.Dotted
		n.Put("pools", pools)
	}
	return n
}

func (b Bound) writeRange() *tree.Node {
	n := newTable()
	if b.Min != 0 || math.IsInf(b.Max, 1) {
		n.Put("min", writeNumber(b.Min))
	}
	if !math.IsInf(b.Max, 1) {
		n.Put("max", writeNumber(b.Max))
	}
	if b.Share != 1 {
		n.Put("share", writeNumber(b.Share))
	} else if b.Min == b.Max {
		n = writeNumber(b.Min)
	}
	n.Place = b.place
	return n
}

// Over returns e, followed by the bounds of base that it does not replace.
func (e Expect) Over(base Expect) Expect {
	all := slices.Clone(e)
	for _, b := range base {
		if !slices.ContainsFunc(e, b.sameSubject) {
			all = append(all, b)
		}
	}
	return all
}
