package document

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

const (
	// DefaultStartup is a guess at how long a pod takes to be Ready.
	DefaultStartup = 30 * time.Second
	// MaxPods is the most pods of a scenario.
	MaxPods = 1_000_000
	// MaxWorkloads is the most workloads.
	MaxWorkloads = 100_000
	// maxPlaces bounds a run's memory, which has an entry for each workload on each node of its cluster.
	maxPlaces = 10_000_000
)

// A Workload is a [spec.Workload] as it is written. Its Startup hides the embedded one, which stays empty.
type Workload struct {
	Table
	spec.Workload
	Startup *Span `toml:"startup"`
}

// checkPods works on counts that have not been expanded, as [compiler.checkSize] does.
func (c *compiler) checkPods() {
	var workloads, pods, places int64
	add := func(all []Workload, copies, nodes int) {
		for i := 0; i < len(all) && c.err == nil; i++ {
			workloads += int64(copies)
			pods += int64(copies) * int64(all[i].Replicas)
			places += int64(copies) * int64(nodes)
			c.limit(all[i].Table, "workloads", workloads, MaxWorkloads)
			c.limit(all[i].Table, "pods", pods, MaxPods)
			c.limit(all[i].Table, "pairs of a workload and a node of its cluster", places, maxPlaces)
		}
	}
	for i := range c.doc.Clusters {
		cluster, nodes := &c.doc.Clusters[i], 0
		for j := range cluster.Pools {
			nodes += times(cluster.Pools[j].Count) * cluster.Pools[j].size()
		}
		add(cluster.Workloads, times(cluster.Count), nodes)
	}
	for i := range c.doc.Windows {
		cluster := &c.doc.Windows[i]
		nodes := int(cluster.BYOH)
		for _, set := range cluster.Sets {
			nodes += int(set.Replicas)
		}
		add(cluster.Workloads, times(cluster.Count), nodes)
	}
	c.out.Size += int(workloads)
}

// workloads compiles those of one cluster.
func (c *compiler) workloads(all []Workload) (out []spec.Workload) {
	for _, w := range all {
		one := w.Workload
		one.Startup = or(w.Startup, Span{Low: DefaultStartup, High: DefaultStartup}).distribution()
		if w.Pools != nil && len(w.Pools) == 0 {
			c.fail(w.Table, "pools", "the list is empty; leave the key out to mean every pool of the cluster")
		}
		if one.NeverAllowsEviction() && w.origin != nil { // an import has named the budget itself
			key := "min_available"
			if w.MaxUnavailable != nil {
				key = "max_unavailable"
			}
			c.warn(w.Table, key, "the budget of workload %q can never allow an eviction: it needs %d Ready of %d, "+
				"so a drain of their nodes ends only by drain_timeout", w.Name, one.NeedsReady(), w.Replicas)
		}
		out = append(out, one)
	}
	return out
}

// workloadTable returns the table of the workload that an error of the world names.
func (c *compiler) workloadTable(bad *spec.Error) Table {
	var all []Workload
	if bad.Section == spec.InClusters {
		all = c.clusters[bad.Index].Workloads
	} else {
		for _, w := range c.doc.Windows {
			if slices.Contains(expand(w.Name, w.Count), c.out.World.Windows[bad.Index].Name) {
				all = w.Workloads
			}
		}
	}
	for _, w := range slices.Backward(all) { // of two with one name, the later is at fault
		if w.Name == bad.Workload {
			return w.Table
		}
	}
	return c.doc.Table
}

// cutWorkloadPath returns the sections whose workloads an override's path is for, and the rest of the path.
func cutWorkloadPath(path string) (sections []string, rest string) {
	sections = []string{"cluster", "windows"}
	if first, after, _ := strings.Cut(path, "."); slices.Contains(sections, first) {
		sections, path = []string{first}, after
	}
	first, rest, _ := strings.Cut(path, ".")
	if first != "workload" {
		return nil, ""
	}
	return sections, rest
}

// workloads finds the tables for KEY, which is for every workload, or for NAME.KEY.
func (o Override) workloads(root *tree.Node, sections []string, path string) (tables []*tree.Node, key string, err error) {
	for _, section := range sections {
		for _, cluster := range itemsOf(root, section) {
			tables = append(tables, itemsOf(cluster, "workload")...)
		}
	}
	keys := keysOf(reflect.TypeFor[Workload]())
	first, _, dotted := strings.Cut(path, ".")
	switch {
	case len(tables) == 0:
		return nil, "", o.value.Errorf("the scenario has no workload table")
	case path == "":
		return nil, "", o.value.Errorf("want workload.KEY or workload.NAME.KEY")
	case !dotted && !slices.Contains(keys, first):
		return nil, "", o.value.Wrap(text.Unknown("key", first, keys))
	case dotted && path != "startup.median" && path != "startup.p99":
		if tables, path, err = o.named("workload", tables, path); err != nil {
			return nil, "", err
		}
	}
	// A budget has two spellings, and the override replaces both.
	if path == "max_unavailable" || path == "min_available" {
		for _, table := range tables {
			table.Remove("max_unavailable")
			table.Remove("min_available")
		}
	}
	return tables, path, nil
}
