package world

import (
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/pods"
	"github.com/rollsim/rollsim/sim/kube"
)

// preparePods comes before any controller starts. A fleet with no workloads gets none of their machinery.
func (w *World) preparePods() {
	if slices.ContainsFunc(w.clusters, func(c *cluster) bool { return len(c.Workloads()) > 0 }) {
		w.Pods = pods.New(w.Kernel, w.Server, w.Facts)
		w.Facts.Duration, w.Facts.Tracing = w.script.Duration, w.tracing != nil && w.tracing.everyStep
	}
}

// seedWorkloads puts pods on a settled fleet.
func (w *World) seedWorkloads() {
	for _, c := range w.clusters {
		workloads := c.Workloads()
		if len(workloads) == 0 || len(c.Pools) == 0 {
			continue
		}
		pools := make([]*kube.Scope, len(c.Pools))
		for i, pool := range c.Pools {
			pools[i] = w.pools[pool]
		}
		w.Pods.AddCluster(workloads, pools, w.interleavedNodes(pools), w.seed.Key("pods").Key(c.Name))
		for i := range workloads {
			w.kernel.InstantLimit += 10 * int(workloads[i].Replicas) // a pod may take no time to start
		}
	}
}

// interleavedNodes lists the first node of each pool, then the second of each and so on, so that a few pods spread over pools too.
func (w *World) interleavedNodes(pools []*kube.Scope) (all []kube.Key) {
	var rounds [][]kube.Key
	for _, pool := range pools {
		for i, key := range append(nodeKeys(w, api.Nodes, pool), nodeKeys(w, api.WindowsNodes, pool)...) {
			if i == len(rounds) {
				rounds = append(rounds, nil)
			}
			rounds[i] = append(rounds[i], key)
		}
	}
	for _, round := range rounds {
		all = append(all, round...)
	}
	return all
}

func nodeKeys[M comparable](w *World, kind *kube.Kind[M, api.NodeSpec, api.NodeStatus], pool *kube.Scope) (keys []kube.Key) {
	nodes, _ := kind.List(w.Outside, pool) // a list from outside cannot fail
	for _, node := range nodes {
		keys = append(keys, node.Key)
	}
	return keys
}
