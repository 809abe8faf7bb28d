package script

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

func matches(glob, name string) bool {
	if glob == "" || glob == "*" {
		return true
	}
	ok, _ := path.Match(glob, name) // World.Check has refused a malformed glob
	return ok
}

func (r *resolver) holds(w *spec.Where, cluster int, pool *poolState) bool {
	if unconditional(w) {
		return true
	}
	c := &r.clusters[cluster]
	if r.Clusters[cluster].Windows != nil && w.Release.String() != "" {
		return false
	}
	release, own := c.Release, kube.Map{}
	if pool != nil {
		release, own = pool.Release, pool.Inputs
	}
	var values kube.Map
	if len(w.Inputs) > 0 {
		values = r.operator.Merge(c.Inputs).Merge(own)
	}
	return w.Holds(c.Platform, release, values)
}

func (r *resolver) selects(s *spec.Selector, pool int) bool {
	p := &r.Pools[pool]
	return matches(s.Clusters, r.Clusters[p.Cluster].Name) && matches(s.Pools, p.Name) &&
		p.Labels.Include(s.Where.Labels) && r.holds(&s.Where, p.Cluster, &r.pools[pool])
}

func (r *resolver) selectPools(s *spec.Selector) []int {
	var pools []int
	// An imported fleet has a change for each pool, so a plain name must not cost a scan.
	if s.Pools != "" && !strings.ContainsAny(s.Pools, `*?[\`) {
		if i, ok := r.byName[s.Pools]; ok && r.pools[i].exists && r.selects(s, i) {
			pools = append(pools, i)
		}
		return pools
	}
	for _, i := range r.candidates(s, r.index.pools, len(r.Pools)) {
		if r.pools[i].exists && r.selects(s, i) {
			pools = append(pools, i)
		}
	}
	return pools
}

// selectClusters goes by the clusters themselves, unless the selector speaks of pools.
func (r *resolver) selectClusters(s *spec.Selector) []int {
	var clusters []int
	ofPools := func(v spec.Value) bool { return r.scopeOf(v.Name) == spec.PoolScope }
	if s.Pools != "" || slices.ContainsFunc(s.Where.Inputs, ofPools) {
		for _, p := range r.selectPools(s) {
			clusters = append(clusters, r.Pools[p].Cluster)
		}
		slices.Sort(clusters)
		return slices.Compact(clusters)
	}
	for _, i := range r.candidates(s, r.index.clusters, len(r.Clusters)) {
		if matches(s.Clusters, r.Clusters[i].Name) && r.labelled(i, s.Where.Labels) && r.holds(&s.Where, i, nil) {
			clusters = append(clusters, i)
		}
	}
	return clusters
}

// labelled reports whether a cluster, or one of its pools, has all these labels.
func (r *resolver) labelled(cluster int, wanted spec.Labels) bool {
	return r.Clusters[cluster].Labels.Include(wanted) || slices.ContainsFunc(r.mayBeLabelled(cluster, wanted), func(p int) bool {
		return r.Pools[p].Cluster == cluster && r.pools[p].exists && r.Pools[p].Labels.Include(wanted)
	})
}

func (s *Script) scopeOf(input string) spec.Scope {
	if in := s.Catalog.Input(input); in != nil {
		return in.Scope
	}
	return ""
}

func selectsAll(s *spec.Selector) bool {
	return s.Clusters == "" && s.Pools == "" && unconditional(&s.Where)
}

func unconditional(w *spec.Where) bool {
	return w.Platform == "" && w.Release.String() == "" && len(w.Inputs) == 0 && w.Labels == spec.Labels{}
}

func (r *resolver) reach(s *spec.Selector) Reach {
	return Reach{All: selectsAll(s), Pools: r.selectPools(s), Clusters: r.selectClusters(s)}
}

// finishFaults extends each fault to the matching pools that were created after it began.
func (r *resolver) finishFaults(known []int) error {
	for i := range r.Faults {
		reach, s := &r.Reach[i], &r.Faults[i].Selector
		if known[i] < len(r.Pools) {
			r.extend(reach, s, known[i])
		}
		if len(reach.Pools) == 0 && len(reach.Clusters) == 0 {
			return r.nothing(spec.InFaults, i, s, "", "pool")
		}
		if err := r.checkPlainFault(i); err != nil {
			return err
		}
	}
	return nil
}

// extend adds the pools from an index on that a selector takes, and their clusters.
func (r *resolver) extend(reach *Reach, s *spec.Selector, from int) {
	reached := make(map[int]bool, len(reach.Clusters))
	for _, c := range reach.Clusters {
		reached[c] = true
	}
	for _, p := range r.candidates(s, r.index.pools, len(r.Pools)) {
		if p < from || !r.selects(s, p) {
			continue
		}
		reach.Pools = append(reach.Pools, p)
		if c := r.Pools[p].Cluster; !reached[c] {
			reached[c], reach.Clusters = true, append(reach.Clusters, c)
		}
	}
}

// nothing is the error for a selector that meets nothing to which key applies.
func (r *resolver) nothing(section spec.Section, index int, s *spec.Selector, key, thing string) error {
	var examples []string
	what := "the fleet has"
	switch {
	case s.Pools != "":
		if matched := r.selectPools(s); len(matched) > 0 && key != "" {
			cause := fmt.Sprintf("%q matches no %s; %s is none", s.Pools, thing, r.Pools[matched[0]].Name)
			return &spec.Error{Section: section, Index: index, Key: key, Cause: cause}
		}
		key, what = "pools", fmt.Sprintf("%q matches", s.Pools)
		for _, p := range r.Pools[:min(3, len(r.Pools))] {
			examples = append(examples, p.Name)
		}
	case s.Clusters != "":
		if matched := r.selectClusters(s); len(matched) > 0 && key != "" && r.hasPlain {
			cause := fmt.Sprintf("%q matches no %s; %s is none", s.Clusters, thing, r.Clusters[matched[0]].Name)
			return &spec.Error{Section: section, Index: index, Key: key, Cause: cause}
		}
		key, what = "clusters", fmt.Sprintf("%q matches", s.Clusters)
		for _, c := range r.Clusters[:min(3, len(r.Clusters))] {
			examples = append(examples, c.Name)
		}
	case !selectsAll(s):
		key, what = "where", "the condition matches"
	}
	cause := fmt.Sprintf("%s no %s at that time", what, thing)
	if len(examples) > 0 {
		cause += "; names look like " + strings.Join(examples, ", ")
	}
	return &spec.Error{Section: section, Index: index, Key: key, Cause: cause}
}
