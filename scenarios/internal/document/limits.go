package document

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/rollsim/rollsim/model/spec"
)

// The limits of a scenario. Nesting has its own in package tree, and single values theirs in spec.
const (
	MaxBytes    = 64 << 20
	MaxMachines = 1_000_000
	MaxPools    = 100_000 // Windows sets included; also the most clusters
	MaxChanges  = 100_000
	MaxFaults   = 10_000
	MaxInputs   = 1_000
	MaxVariants = 1_000 // times the points of a sweep
	MaxName     = 512
	// MaxLoaded bounds the memory of a loaded scenario: its variants times their [Compiled.Size].
	MaxLoaded = 5_000_000
)

func times(count *int) int {
	if count == nil {
		return 1
	}
	return *count
}

func (p *Pool) size() int {
	switch {
	case p.Replicas != nil:
		return int(*p.Replicas)
	case p.Autoscale != nil:
		return int(p.Autoscale.Min)
	}
	return 0
}

// totals are those of a fleet.
type totals struct{ clusters, pools, machines int64 }

// checkSize works on counts that have not been expanded, so it allocates nothing.
// No factor is above [spec.MaxCount], so a product of three fits in 64 bits.
func (c *compiler) checkSize() {
	var clusters, pools, machines int64
	add := func(t Table, copies, size int) {
		if c.err != nil {
			return
		}
		pools += int64(copies)
		machines += int64(copies) * int64(size)
		c.limit(t, "clusters", clusters, MaxPools)
		c.limit(t, "pools", pools, MaxPools)
		c.limit(t, "machines", machines, MaxMachines)
	}
	for _, cluster := range c.doc.Clusters {
		clusters += int64(times(cluster.Count))
		add(cluster.Table, 0, 0)
		for _, p := range cluster.Pools {
			add(p.Table, times(cluster.Count)*times(p.Count), p.size())
		}
	}
	for _, w := range c.doc.Windows {
		clusters += int64(times(w.Count))
		add(w.Table, times(w.Count), int(w.BYOH))
		for _, set := range w.Sets {
			add(w.Table, times(w.Count), int(set.Replicas))
		}
	}
	var changes int64
	for _, change := range c.doc.Changes {
		copies := 1
		if change.Create != nil {
			copies = max(1, times(change.Create.Count))
		}
		changes += int64(copies) * int64(max(1, change.Times))
		c.limit(change.Table, "changes", changes, MaxChanges)
	}
	c.limit(c.doc.Table, "faults", int64(len(c.doc.Faults)), MaxFaults)
	c.limit(c.doc.Table, "inputs", int64(len(c.doc.InputRows)), MaxInputs)
	c.start = totals{clusters, pools, machines}
	c.out.Size = int(clusters+pools+changes) + len(c.doc.Faults)
}

func (c *compiler) limit(t Table, what string, n, most int64) {
	if n > most {
		c.fail(t, "", "%d %s are more than the limit of %d", n, what, most)
	}
}

// A census holds the largest size that each pool reaches. It selects by globs
// alone, so it may count too many.
type census struct {
	clusters map[string]map[string]int64 // machines, by cluster and pool
	names    sortedNames                 // of the clusters
	pools    int64
	machines int64
	// asked holds the largest size that each pair of globs has asked for since a pool was last created.
	asked map[[2]string]int64
}

func takeCensus(world *spec.World) *census {
	c := &census{clusters: map[string]map[string]int64{}, asked: map[[2]string]int64{}}
	for _, cluster := range world.Clusters {
		c.clusters[cluster.Name] = map[string]int64{}
		for _, p := range cluster.Pools {
			c.grow(c.clusters[cluster.Name], p.Name, int64(p.Replicas))
		}
	}
	for _, w := range world.Windows {
		c.clusters[w.Name] = map[string]int64{}
		for _, set := range w.Sets {
			c.grow(c.clusters[w.Name], set.Name, int64(set.Replicas))
		}
		if w.BYOH > 0 {
			c.grow(c.clusters[w.Name], spec.BYOHSet, int64(w.BYOH))
		}
	}
	c.names = slices.Sorted(maps.Keys(c.clusters))
	return c
}

func (c *census) grow(pools map[string]int64, name string, size int64) {
	old, exists := pools[name]
	if !exists {
		c.pools++
	}
	pools[name] = max(old, size)
	c.machines += pools[name] - old
}

// apply counts one change.
func (c *census) apply(change *spec.Change) {
	globs, size := [2]string{change.Clusters, change.Pools}, int64(askedSize(change))
	if change.Create != nil {
		clear(c.asked)
	} else if size <= c.asked[globs] {
		return // as when many changes differ only in their where
	}
	c.asked[globs] = size
	clusterGlob, poolGlob := path.Split(cmp.Or(change.Pools, "*/*"))
	for cluster := range c.names.matching(change.Clusters, path.Clean(clusterGlob)) {
		pools := c.clusters[cluster]
		if change.Create != nil {
			c.grow(pools, change.Create.Name, int64(change.Create.Replicas))
		}
		if size > 0 {
			c.growAll(pools, poolGlob, size)
		}
	}
}

func (c *census) growAll(pools map[string]int64, glob string, size int64) {
	if _, named := pools[glob]; named { // an import names thousands of pools one by one
		c.grow(pools, glob, size)
		return
	}
	for name := range pools {
		if Matches(glob, name) {
			c.grow(pools, name, size)
		}
	}
}

func askedSize(change *spec.Change) (size int32) {
	for _, asked := range []*int32{change.Edit.Replicas, change.Demand} {
		if asked != nil {
			size = max(size, *asked)
		}
	}
	if change.Edit.Autoscale != nil {
		size = max(size, change.Edit.Autoscale.Min)
	}
	return size
}

// mayOutgrow reports whether the fleet would pass a limit if every change applied to all of it. Few would, and the rest need no census.
func (c *compiler) mayOutgrow() bool {
	pools, largest := c.start.pools, int32(0)
	for i := range c.out.World.Changes {
		change := &c.out.World.Changes[i]
		if largest = max(largest, askedSize(change)); change.Create != nil {
			pools, largest = pools+c.start.clusters, max(largest, change.Create.Replicas)
		}
	}
	return pools > MaxPools || c.start.machines+pools*int64(largest) > MaxMachines
}

// checkGrowth applies the limits to what the changes make of the fleet.
func (c *compiler) checkGrowth() {
	if !c.mayOutgrow() {
		return
	}
	var fleet *census
	for i := range c.out.World.Changes {
		change, table := &c.out.World.Changes[i], c.origins[spec.InChanges][i]
		if change.Create == nil && askedSize(change) == 0 {
			continue
		}
		if fleet == nil {
			fleet = takeCensus(c.out.World)
		}
		fleet.apply(change)
		c.limit(table, "pools", fleet.pools, MaxPools)
		c.limit(table, "machines", fleet.machines, MaxMachines)
		if c.err != nil {
			return
		}
	}
}
