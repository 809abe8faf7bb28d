package script

import (
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

// fewSelections is how many times a world may select from its fleet before an index is worth building.
const fewSelections = 32

// A trait is something that a selector can require of a cluster or pool.
type trait struct {
	kind        traitKind
	name, value string // only labels and inputs have both
}

type traitKind uint8

const (
	clusterPrefix traitKind = iota
	clusterSuffix
	poolPrefix
	poolSuffix
	hasLabel
	hasInput
)

// An index spares selectors from testing the whole fleet. For each trait that some selector requires, it lists
// whatever has ever had it. That may be too much, so what it offers must still be tested.
// The zero value offers everything.
type index struct {
	clusters, pools map[trait][]int
}

// newIndex returns an index that is told of no cluster or pool yet.
func (r *resolver) newIndex() index {
	x := index{map[trait][]int{}, map[trait][]int{}}
	add := func(s *spec.Selector) {
		for _, t := range r.required(s) {
			x.clusters[t], x.pools[t] = nil, nil
		}
	}
	for i := range r.Changes {
		add(&r.Changes[i].Selector)
	}
	for i := range r.Faults {
		add(&r.Faults[i].Selector)
	}
	return x
}

// required lists traits that every pool has which the selector takes.
func (r *resolver) required(s *spec.Selector) (traits []trait) {
	addEnds := func(glob string, prefix, suffix traitKind) {
		if end := strings.IndexAny(glob+"*", `*?[\`); end > 0 {
			traits = append(traits, trait{kind: prefix, name: glob[:end]})
		}
		if start := strings.LastIndexAny(glob, `*?]\`) + 1; start < len(glob) {
			traits = append(traits, trait{kind: suffix, name: glob[start:]})
		}
	}
	addEnds(s.Clusters, clusterPrefix, clusterSuffix)
	if cluster, pool, ok := strings.Cut(s.Pools, "/"); ok && !strings.Contains(cluster, "[") { // or the slash may be in a class
		addEnds(cluster, clusterPrefix, clusterSuffix)
		addEnds(pool, poolPrefix, poolSuffix)
	}
	for key, value := range s.Where.Labels.All() {
		traits = append(traits, trait{hasLabel, key, value})
	}
	for _, v := range s.Where.Inputs {
		if v.Value != "" && r.scopeOf(v.Name) != spec.OperatorScope {
			traits = append(traits, trait{hasInput, v.Name, v.Value})
		}
	}
	return traits
}

// traitsOf lists those of a cluster or pool that some selector requires.
func (x index) traitsOf(name string, prefix, suffix traitKind, labels spec.Labels, inputs kube.Map) (traits []trait) {
	add := func(t trait) {
		if _, required := x.pools[t]; required {
			traits = append(traits, t)
		}
	}
	for i := range len(name) {
		add(trait{kind: prefix, name: name[:i+1]})
		add(trait{kind: suffix, name: name[i:]})
	}
	for key, value := range labels.All() {
		add(trait{hasLabel, key, value})
	}
	for input, value := range inputs.All() {
		add(trait{hasInput, input, value})
	}
	return traits
}

// indexCluster takes in a cluster of the starting fleet, with its pools.
func (r *resolver) indexCluster(cluster int) {
	x, c := r.index, &r.Clusters[cluster]
	for _, t := range x.traitsOf(c.Name, clusterPrefix, clusterSuffix, c.Labels, r.clusters[cluster].Inputs) {
		x.clusters[t] = append(x.clusters[t], cluster)
	}
	for _, pool := range c.Pools {
		r.indexPool(pool)
	}
}

// indexPool takes in a pool, which has its cluster's traits too. Its labels count for its cluster.
func (r *resolver) indexPool(pool int) {
	x, p := r.index, &r.Pools[pool]
	if x.pools == nil {
		return
	}
	own := x.traitsOf(p.Short, poolPrefix, poolSuffix, p.Labels, r.pools[pool].Inputs)
	inherited := x.traitsOf(r.Clusters[p.Cluster].Name, clusterPrefix, clusterSuffix, spec.Labels{}, r.clusters[p.Cluster].Inputs)
	for _, t := range append(own, inherited...) {
		x.pools[t] = append(x.pools[t], pool)
		if known := x.clusters[t]; t.kind == hasLabel && (known == nil || known[len(known)-1] != p.Cluster) {
			x.clusters[t] = append(known, p.Cluster)
		}
	}
}

// indexStep takes in the inputs that a step sets.
func (r *resolver) indexStep(step *Step) {
	x := r.index
	if x.pools == nil {
		return
	}
	for _, v := range step.Set {
		t := trait{hasInput, v.Name, v.Value}
		if _, required := x.pools[t]; !required {
			continue
		}
		if r.scopeOf(v.Name) == spec.PoolScope {
			x.pools[t] = append(x.pools[t], step.Pools...)
			continue
		}
		x.clusters[t] = append(x.clusters[t], step.Clusters...)
		for _, cluster := range step.Clusters {
			x.pools[t] = append(x.pools[t], r.Clusters[cluster].Pools...)
		}
	}
}

// candidates returns, in order, some of n clusters or pools, among which are all that the selector takes.
// The caller must not change them.
func (r *resolver) candidates(s *spec.Selector, having map[trait][]int, n int) []int {
	if having == nil {
		return r.upTo(n)
	}
	traits := r.required(s)
	if traits == nil {
		return r.upTo(n)
	}
	rarest := slices.MinFunc(traits, func(a, b trait) int { return len(having[a]) - len(having[b]) })
	slices.Sort(having[rarest])
	having[rarest] = slices.Compact(having[rarest])
	return having[rarest]
}

// mayBeLabelled returns pools in no order, among which are all of a cluster's that have these labels.
func (r *resolver) mayBeLabelled(cluster int, wanted spec.Labels) []int {
	pools := r.Clusters[cluster].Pools
	for key, value := range wanted.All() {
		if having, indexed := r.index.pools[trait{hasLabel, key, value}]; indexed && len(having) < len(pools) {
			pools = having
		}
	}
	return pools
}

// upTo returns the numbers below n.
func (r *resolver) upTo(n int) []int {
	r.numbers = slices.Grow(r.numbers, max(0, n-len(r.numbers)))
	for len(r.numbers) < n {
		r.numbers = append(r.numbers, len(r.numbers))
	}
	return r.numbers[:n]
}
