package pods

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

// A site is the nodes of some pools of one cluster. Workloads that name the same pools share one.
type site struct {
	// home is the pool for which it counts that pods are missing from the start.
	home *kube.Scope
	// open holds the nodes that take pods, by when they began to and then by number.
	open []*node
	// pending holds the workloads that found no room for some pod.
	pending []*workload
}

// addSites returns the site of each of a cluster's workloads.
func (f *Fleet) addSites(specs []spec.Workload, pools []*kube.Scope) []*site {
	byName := make(map[string]int, len(pools))
	for i, pool := range pools {
		byName[pool.Name()] = i
	}
	sites, byGlobs := make([]*site, len(specs)), map[string]*site{}
	for i := range specs {
		globs := strings.Join(specs[i].Pools, "/") // no glob has a slash
		if byGlobs[globs] == nil {
			s := &site{home: pools[0]}
			for _, pool := range poolsOf(&specs[i], pools, byName) {
				s.home = pools[pool]
				f.sites[s.home] = append(f.sites[s.home], s)
			}
			byGlobs[globs] = s
		}
		sites[i] = byGlobs[globs]
	}
	return sites
}

// poolsOf returns the indexes of the pools on which a workload may run, in order.
func poolsOf(w *spec.Workload, pools []*kube.Scope, byName map[string]int) (found []int) {
	if len(w.Pools) == 0 || slices.ContainsFunc(w.Pools, func(glob string) bool { return strings.ContainsAny(glob, `*?[\`) }) {
		for i, pool := range pools {
			if w.RunsOn(pool.Name()) {
				found = append(found, i)
			}
		}
		return found
	}
	for _, name := range w.Pools {
		if i, ok := byName[name]; ok {
			found = append(found, i)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func byOpening(a, b *node) int {
	return cmp.Or(cmp.Compare(a.openedAt, b.openedAt), a.number-b.number)
}

// position returns where a node is among the open ones, or would be.
func (s *site) position(n *node) int {
	i, _ := slices.BinarySearchFunc(s.open, n, byOpening)
	return i
}

func (s *site) add(n *node) { s.open = slices.Insert(s.open, s.position(n), n) }

func (s *site) remove(n *node) {
	i := s.position(n)
	s.open = slices.Delete(s.open, i, i+1)
}

// preferred yields the open nodes in the order that [openPlaces.Less] gives to those with as many pods.
func (s *site) preferred(firstNode int) iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for end := len(s.open); end > 0; {
			at := s.open[end-1].openedAt
			start := s.position(&node{openedAt: at})
			alike, skipped := s.open[start:end], s.position(&node{openedAt: at, number: firstNode})-start
			for i := range alike {
				if !yield(alike[(skipped+i)%len(alike)]) {
					return
				}
			}
			end = start
		}
	}
}
