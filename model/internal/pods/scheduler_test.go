package pods

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// slowNextNode looks at every node. pods counts the workload's on each.
func slowNextNode(w *workload, nodes []*node, pods map[*node]int) *node {
	fit := slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool {
		return !n.open || !slices.Contains(n.sites, w.site) || w.OnePerNode && pods[n] > 0
	})
	if len(fit) == 0 {
		return nil
	}
	rotated := func(n *node) int {
		if n.number < w.firstNode {
			return n.number + len(nodes)
		}
		return n.number
	}
	return slices.MinFunc(fit, func(a, b *node) int {
		return cmp.Or(pods[a]-pods[b], cmp.Compare(b.openedAt, a.openedAt), rotated(a)-rotated(b))
	})
}

func TestAPodGoesWhereASearchOfEveryNodeWouldPutIt(t *testing.T) {
	for seed := range sim.Seed(100) {
		r := seed.Stream()
		f := &Fleet{kernel: &sim.Kernel{}}
		sites := []*site{{}, {}}
		nodes := make([]*node, 1+r.IntN(40))
		for i := range nodes {
			nodes[i] = &node{number: i, ready: true, sites: [][]*site{sites, sites[:1], sites[1:]}[r.IntN(3)]}
			f.reopen(nodes[i])
		}
		workloads, pods := make([]*workload, 4), make([]map[*node]int, 4)
		for i := range workloads {
			s := &spec.Workload{Replicas: int32(1 + r.IntN(20)), OnePerNode: r.IntN(2) == 0}
			workloads[i] = &workload{Workload: &facts.Workload{Workload: s}, number: i, site: sites[r.IntN(2)], firstNode: r.IntN(len(nodes))}
			pods[i] = map[*node]int{}
		}
		for range 300 {
			n, w := nodes[r.IntN(len(nodes))], workloads[r.IntN(len(workloads))]
			switch r.IntN(6) {
			case 0:
				require.NoError(t, f.kernel.Run(f.kernel.Now()+time.Second))
			case 1, 2:
				n.cordoned = !n.cordoned
				f.reopen(n)
				for _, p := range n.places {
					if n.cordoned && r.IntN(2) == 0 {
						p.ready, pods[p.workload.number][n] = 0, 0
					}
				}
			default:
				want, got := slowNextNode(w, nodes, pods[w.number]), w.nextPlace()
				if want == nil {
					require.Nil(t, got, "seed %d", seed)
					require.Contains(t, w.site.pending, w)
					continue
				}
				require.Equal(t, want.number, got.node.number, "seed %d", seed)
				got.ready++
				pods[w.number][want]++
				w.reorder(got)
			}
		}
	}
}

func TestASmallWorkloadHasPlacesOnlyWhereItsPodsAre(t *testing.T) {
	f, s := &Fleet{kernel: &sim.Kernel{}}, &site{}
	for i := range 1000 {
		f.reopen(&node{number: i, ready: true, sites: []*site{s}})
	}
	w := &workload{Workload: &facts.Workload{Workload: &spec.Workload{Replicas: 3}}, site: s}
	for range w.Replicas {
		p := w.nextPlace()
		p.ready++
		w.reorder(p)
	}
	require.Len(t, w.open, 3)
}

func TestSitesAgreeWithRunsOn(t *testing.T) {
	server := kube.NewServer(&sim.Kernel{}, kube.Config{})
	cluster := server.NewScope(nil, "c")
	pools := []*kube.Scope{server.NewScope(cluster, "b"), server.NewScope(cluster, "ab"), server.NewScope(cluster, "a")}
	globs := []string{"a", "b", "ab", "a*", "?", `\b`, "elsewhere"}
	r := sim.Seed(1).Stream()
	specs := make([]spec.Workload, 200)
	for i := range specs {
		for range r.IntN(4) {
			specs[i].Pools = append(specs[i].Pools, globs[r.IntN(len(globs))])
		}
	}
	f := &Fleet{sites: map[*kube.Scope][]*site{}}
	for i, s := range f.addSites(specs, pools) {
		home := pools[0]
		for _, pool := range pools {
			runs := specs[i].RunsOn(pool.Name())
			require.Equal(t, runs, slices.Contains(f.sites[pool], s), "%q on %s", specs[i].Pools, pool.Name())
			if runs {
				home = pool
			}
		}
		require.Same(t, home, s.home)
	}
}
