package document

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// Expect holds expectations: first the fleet's, then those of pools.
type Expect []Bound

// A Bound is a range in which a metric must lie, in at least a share of seeds.
type Bound struct {
	Metric record.Metric
	// Invariant, if set, narrows [record.InvariantViolations] to one invariant's.
	Invariant string
	Pools     string // empty for the fleet
	Min, Max  float64
	Share     float64
	place     tree.Place
	// unreadable is what is wrong with the range of a key that is no metric. It waits for the
	// registry, since the likelier mistake is in the key itself.
	unreadable error
}

// AtLeast expects a least value of the fleet in every seed.
func AtLeast(metric record.Metric, value float64) Bound {
	return Bound{Metric: metric, Min: value, Max: math.Inf(1), Share: 1}
}

func (b Bound) key() string { return cmp.Or(b.Invariant, b.Metric.String()) }

func (b Bound) sameSubject(other Bound) bool {
	return b.key() == other.key() && b.Pools == other.Pools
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
		if err := bound.readEntry(item); err != nil {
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

// readEntry takes a key that is no metric for an invariant, which [Bound.checkInvariant] later confirms.
func (b *Bound) readEntry(n *tree.Node) error {
	if metric, known := record.ParseMetric(n.Name); known {
		b.Metric = metric
		return b.readRange(n)
	}
	if n.Name == "" {
		return n.Wrap(unknownMetric(n.Name, nil))
	}
	b.Metric = record.InvariantViolations
	b.Invariant = n.Name
	b.unreadable = b.readRange(n)
	return nil
}

// checkInvariant fails if the bound is on an invariant that the registry lacks, or could not be read.
func (b Bound) checkInvariant(registry policies.Registry) error {
	if b.Invariant == "" {
		return nil
	}
	var names []string
	for _, own := range registry.Invariants() {
		names = append(names, own.Name)
	}
	if !slices.Contains(names, b.Invariant) {
		return b.place.Wrap(unknownMetric(b.Invariant, names))
	}
	return b.unreadable
}

func unknownMetric(name string, invariants []string) error {
	names := slices.Clone(invariants)
	for _, m := range record.Metrics() {
		names = append(names, m.String())
	}
	err := text.Unknown("metric", name, names)
	if text.Nearest(name, names) != "" {
		return err
	}
	return fmt.Errorf("%w; if it is an invariant, use the program that registers it", err)
}

// readRange reads one value, or a table of min, max and share.
func (b *Bound) readRange(n *tree.Node) (err error) {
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
		return float64(d) / float64(time.Second), err
	}
	return 0, wrongType(n, "a number, or a range such as { min = 1, max = 3 }")
}

func (e Expect) write() *tree.Node {
	n := newTable()
	pools := newTable()
	for _, b := range e {
		table := n
		if b.Pools != "" {
			if pools.Get(b.Pools) == nil {
				pools.Put(b.Pools, &tree.Node{Kind: tree.Table, Place: b.place})
			}
			table = pools.Get(b.Pools)
		}
		table.Put(b.key(), b.writeRange())
	}
	if len(pools.Items) > 0 {
		n.Style = tree.Dotted
		pools.Style = tree.Dotted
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
