// Package pods plays what a cluster does with its workloads: the scheduler, the kubelets, and the
// eviction API with its disruption budgets. Pods are counts on nodes, and no objects of an API server.
package pods

import (
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// toleration is how long a pod stays on a node that is not Ready, by Kubernetes' default.
const toleration = 5 * time.Minute

// A Fleet holds the pods of every cluster. A nil one has none.
type Fleet struct {
	kernel *sim.Kernel
	server *kube.Server
	facts  *facts.Fleet

	sites  map[*kube.Scope][]*site // by pool: those that it is part of
	nodes  map[kube.Key]*node      // of those pools
	joined int                     // how many nodes there have been
}

type workload struct {
	*facts.Workload
	number int // in its cluster
	site   *site
	random sim.Stream
	// open holds its places on the site's open nodes. It has none on a node that it has had no use for.
	open   openPlaces
	listed bool // it is among the site's pending ones
	// firstNode is where its pods begin among nodes that are alike, so that workloads do not crowd on the same ones.
	firstNode int
	// waiting holds the places whose drains wait for its budget, oldest first, and
	// waitingUnready those with pods that are not Ready. Both may hold some that wait no more.
	waiting, waitingUnready []*place
}

type node struct {
	key    kube.Key
	number int // in order of joining
	sites  []*site
	places []*place // in the order of their workloads; one is added only while the node is open

	ready, cordoned bool
	draining        bool          // a drain has begun since it last took pods
	doomed          bool          // its instance is shutting down, or its Node has gone
	open            bool          // it takes pods
	openedAt        time.Duration // when it last began to
	outages         int           // how often it has ceased to be Ready

	drainers []kube.Waker // those that wait for its last pod
	cleared  int          // how many of its first places the drain has emptied
}

// A place is one workload's pods on one node.
type place struct {
	node           *node
	workload       *workload
	ready, unready int32
	// generation changes when the pods that were starting here no longer are.
	generation uint32
	index      int32 // among the workload's open places
	waiting    bool  // it is in the workload's list
}

func (p *place) pods() int32 { return p.ready + p.unready }

// New returns a fleet that follows the Nodes from now on.
func New(kernel *sim.Kernel, server *kube.Server, truth *facts.Fleet) *Fleet {
	f := &Fleet{kernel: kernel, server: server, facts: truth, sites: map[*kube.Scope][]*site{}, nodes: map[kube.Key]*node{}}
	follow(f, api.Nodes)
	follow(f, api.WindowsNodes)
	return f
}

func follow[M comparable](f *Fleet, kind *kube.Kind[M, api.NodeSpec, api.NodeStatus]) {
	kind.Observe(f.server, func(e kube.Event[kube.Object[M, api.NodeSpec, api.NodeStatus]]) {
		key := e.Object().Key
		switch n := f.nodes[key]; {
		case n == nil && e.New != nil && f.sites[key.Scope] != nil:
			f.update(f.addNode(key), e.New.Status.Ready, e.New.Spec.Unschedulable)
		case n == nil:
		case e.New != nil:
			f.update(n, e.New.Status.Ready, e.New.Spec.Unschedulable)
		default:
			f.abandon(n)
			delete(f.nodes, key)
		}
	})
}

// AddCluster puts a settled cluster's workloads on its nodes. A pod that finds a place is Ready at once.
func (f *Fleet) AddCluster(specs []spec.Workload, pools []*kube.Scope, nodes []kube.Key, seed sim.Seed) {
	all, sites := make([]workload, len(specs)), f.addSites(specs, pools)
	next := 0
	for i := range specs {
		all[i] = workload{
			Workload: f.facts.AddWorkload(&specs[i], sites[i].home), number: i, site: sites[i],
			random: seed.Key(specs[i].Name).Stream(), firstNode: f.joined + next%max(1, len(nodes)),
		}
		next += int(specs[i].Replicas)
	}
	for _, key := range nodes {
		if f.sites[key.Scope] != nil {
			n := f.addNode(key)
			n.ready = true
			f.reopen(n)
		}
	}
	for i := range all {
		all[i].settle()
	}
}

// settle places as many of a new workload's pods as there is room for.
func (w *workload) settle() {
	var placed int32
	for ; placed < w.Replicas; placed++ {
		p := w.nextPlace()
		if p == nil {
			break
		}
		p.ready++
		w.reorder(p)
	}
	w.Settle(placed)
}

func (f *Fleet) addNode(key kube.Key) *node {
	n := &node{key: key, number: f.joined, sites: f.sites[key.Scope]}
	f.nodes[key] = n
	f.joined++
	return n
}

func (f *Fleet) node(key kube.Key) *node {
	if f == nil {
		return nil
	}
	return f.nodes[key]
}

// update follows a write to a Node.
func (f *Fleet) update(n *node, ready, cordoned bool) {
	wasReady := n.ready
	n.ready, n.cordoned = ready, cordoned
	switch {
	case ready && !wasReady:
		for _, p := range n.places {
			f.start(p, p.unready)
		}
		f.reopen(n)
	case wasReady && !ready:
		f.reopen(n)
		f.fail(n)
	default:
		f.reopen(n)
	}
}

// fail takes down the pods of a node that has ceased to be Ready. If it stays so, they are replaced.
func (f *Fleet) fail(n *node) {
	for _, p := range n.places {
		f.stop(p)
	}
	f.evictAll(n) // pods that are not Ready go by another rule
	n.outages++
	outage, cause := n.outages, f.server.Cause()
	f.kernel.After(toleration, func() {
		if !n.ready && n.outages == outage {
			f.server.SetCause(cause)
			f.replaceAll(n)
		}
	})
}

// Terminate is called when a controller shuts down an instance. The pods that it still has die with it.
func (f *Fleet) Terminate(key kube.Key) {
	if n := f.node(key); n != nil {
		f.takeDown(n)
		f.abandon(n)
	}
}

// Interrupt is called when a controller reboots or updates an instance. The pods that it still has start again.
func (f *Fleet) Interrupt(key kube.Key) {
	if n := f.node(key); n != nil && n.ready {
		f.takeDown(n)
		for _, p := range n.places {
			f.start(p, p.unready)
		}
	}
}

// takeDown stops a node's pods whatever their budgets say.
func (f *Fleet) takeDown(n *node) {
	for _, p := range n.places {
		if w := p.workload; w.HasBudget() {
			w.Breach(n.key, p.ready-max(0, w.Allowed()))
		}
		f.stop(p)
	}
}

// abandon replaces the pods of a node that will never take any again.
func (f *Fleet) abandon(n *node) {
	n.doomed = true
	f.reopen(n)
	f.replaceAll(n)
}

func (f *Fleet) replaceAll(n *node) {
	for _, p := range n.places {
		f.stop(p)
		f.remove(p, 0, p.unready)
	}
	f.review(n)
}

// stop leaves a place's pods where they are, neither Ready nor starting.
func (f *Fleet) stop(p *place) {
	p.generation++
	if p.ready > 0 {
		p.workload.Lose(p.node.key.Scope, p.ready)
		p.ready, p.unready = 0, p.pods()
	}
}

// start makes so many of a place's pods Ready, each after its own startup.
func (f *Fleet) start(p *place, pods int32) {
	w, generation, cause := p.workload, p.generation, f.server.Cause()
	for range pods {
		startup := w.Startup.Draw(&w.random)
		w.Starts(sim.Add(f.kernel.Now(), startup))
		f.kernel.After(startup, func() {
			if p.generation != generation {
				return
			}
			p.ready, p.unready = p.ready+1, p.unready-1
			w.Gain()
			f.server.SetCause(cause)
			f.retry(w)
		})
	}
}
