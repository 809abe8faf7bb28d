package forecast

import (
	"cmp"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/text"
)

// Merge adds a file in scenario syntax. Its changes, faults, variants and other
// keys join the scenario. Its clusters, pools and Windows clusters name imported
// ones, and give starting values that the dump does not show.
func (f *Forecast) Merge(extra *document.Document) error {
	imported, merged := f.Document, *extra
	merged.Comment = imported.Comment
	merged.Name, merged.Description = cmp.Or(extra.Name, imported.Name), cmp.Or(extra.Description, imported.Description)
	merged.Start = imported.Start
	merged.Timing = extra.Timing.Over(imported.Timing)
	merged.Timing.Comment = imported.Timing.Comment
	merged.Changes = slices.Concat(imported.Changes, extra.Changes)
	merged.InputRows = slices.Concat(slices.DeleteFunc(imported.InputRows, func(row document.Input) bool {
		return slices.ContainsFunc(extra.InputRows, func(own document.Input) bool { return own.Name == row.Name })
	}), extra.InputRows)
	merged.Clusters, merged.Windows = imported.Clusters, imported.Windows
	for i := range merged.Clusters { // so that what the file gives wins over a platform's fit
		own := &merged.Clusters[i].Timing
		if extra.Timing.Provision != nil {
			own.Provision = nil
		}
		if extra.Timing.Boot != nil {
			own.Boot = nil
		}
	}
	for _, c := range extra.Clusters {
		into, err := find(merged.Clusters, c.Table, "cluster", c.Name, c.Count, func(c document.Cluster) string { return c.Name })
		if err == nil {
			err = f.mergeCluster(into, c)
		}
		if err != nil {
			return err
		}
	}
	for _, w := range extra.Windows {
		into, err := find(merged.Windows, w.Table, "Windows cluster", w.Name, w.Count, func(w document.Windows) string { return w.Name })
		if err != nil {
			return err
		}
		if w.Sets != nil {
			return w.Errorf("machine_sets", "the sets come from the dump; a [[change]] scales one")
		}
		into.Table, into.BYOH, into.Inputs, into.Timing = w.Table, cmp.Or(w.BYOH, into.BYOH), w.Inputs, w.Timing
		into.Labels, into.Workloads = w.Labels, withWorkloads(into.Workloads, w.Workloads)
	}
	f.Document = &merged
	return nil
}

func find[T any](all []T, t document.Table, what, name string, count *int, nameOf func(T) string) (*T, error) {
	if count != nil {
		return nil, t.Errorf("count", "this table names one %s of the dump, so it takes no count", what)
	}
	names := make([]string, len(all))
	for i := range all {
		if names[i] = nameOf(all[i]); names[i] == name {
			return &all[i], nil
		}
	}
	return nil, t.Errorf("name", "%w", text.Unknown(what+" of the dump", name, names))
}

func over(base, values document.Values) document.Values {
	for _, v := range values {
		base = base.With(v.Name, v.Value)
	}
	return base
}

// withWorkloads adds workloads to the imported ones. Each replaces that of its name.
func withWorkloads(imported, own []document.Workload) []document.Workload {
	return append(slices.DeleteFunc(imported, func(w document.Workload) bool {
		return slices.ContainsFunc(own, func(other document.Workload) bool { return other.Name == w.Name })
	}), own...)
}

func (f *Forecast) mergeCluster(into *document.Cluster, c document.Cluster) error {
	into.Table, into.Inputs, into.Timing = c.Table, over(into.Inputs, c.Inputs), c.Timing.Over(into.Timing)
	into.Labels, into.Workloads = c.Labels.Over(into.Labels), withWorkloads(into.Workloads, c.Workloads)
	if c.Release != noRelease {
		for i := range into.Pools { // a pool with no release of its own would follow
			into.Pools[i].Release = cmp.Or(into.Pools[i].Release, into.Release)
		}
	}
	into.Platform, into.Release = cmp.Or(c.Platform, into.Platform), cmp.Or(c.Release, into.Release)
	for _, p := range c.Pools {
		pool, err := find(into.Pools, p.Table, "pool", p.Name, p.Count, func(p document.Pool) string { return p.Name })
		if err != nil {
			return err
		}
		p.Comment, pool.Labels = pool.Comment, p.Labels.Over(pool.Labels)
		pool.Table, pool.Inputs, pool.Timing = p.Table, over(pool.Inputs, p.Inputs), p.Timing
		if p.Release != noRelease || p.Inputs.Get(api.InputRelease) != "" {
			pool.Release = p.Release
			f.Doubts = slices.DeleteFunc(f.Doubts, func(d Doubt) bool {
				return d.Pool == into.Name+"/"+p.Name && d.settledBy == api.InputRelease
			})
		}
		pool.PoolEdit = document.Overlay(pool.PoolEdit, p.PoolEdit)
	}
	return nil
}
