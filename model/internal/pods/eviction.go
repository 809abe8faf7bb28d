package pods

import (
	"context"
	"slices"

	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

// Evict evicts as many of a node's pods as their budgets allow, and reports whether none is left.
// Otherwise the rest go as their budgets return, and the drainer is then woken. A real one asks again
// every few seconds. Here its request stands while its process runs, so that a long wait costs nothing.
func (f *Fleet) Evict(key kube.Key, drainer kube.Waker) (empty bool) {
	n := f.node(key)
	if n == nil {
		return true
	}
	if !n.draining {
		n.draining, n.cleared = true, 0
		f.reopen(n)
	}
	for _, p := range n.places[n.cleared:] {
		f.evict(p)
	}
	if f.review(n); n.cleared == len(n.places) {
		return true
	}
	if !slices.Contains(n.drainers, drainer) {
		n.drainers = append(n.drainers, drainer)
	}
	f.evictAll(n)
	return false
}

// GiveUp withdraws the running reconcile's request.
func (f *Fleet) GiveUp(ctx context.Context, key kube.Key) {
	if n := f.node(key); n != nil {
		drainer := kube.WakeByRequeue(ctx)
		n.drainers = slices.DeleteFunc(n.drainers, func(d kube.Waker) bool { return d == drainer })
		f.review(n)
	}
}

// Uncordon ends a node's drain. It takes pods again once its Node says so too.
func (f *Fleet) Uncordon(key kube.Key) {
	if n := f.node(key); n != nil {
		n.draining, n.drainers = false, nil
		f.review(n)
		f.reopen(n)
	}
}

// Pinned reports whether a node has a Ready pod whose budget can never allow an eviction, and notes that it is kept for that.
func (f *Fleet) Pinned(key kube.Key) bool {
	n := f.node(key)
	if n == nil {
		return false
	}
	for _, p := range n.places {
		if p.ready > 0 && p.workload.NeverAllowsEviction() {
			p.workload.Pins(key)
			return true
		}
	}
	return false
}

// evictsUnready is the eviction API's rule for a running pod that is not Ready.
func (w *workload) evictsUnready() bool {
	met := w.NeedsReady() > 0 && w.Allowed() >= 0
	return !w.HasBudget() || w.UnhealthyPodEviction == spec.AlwaysAllow || met || w.Allowed() > 0
}

// evict evicts as many of a place's pods as the budget allows now.
func (f *Fleet) evict(p *place) {
	w := p.workload
	ready, unready := min(p.ready, max(0, w.Allowed())), p.unready
	if !w.evictsUnready() {
		unready = 0
	}
	if ready+unready > 0 {
		w.Evicted(p.node.key, ready+unready)
		f.remove(p, ready, unready)
	}
}

// wanted reports whether some controller still asks for the node's pods to go.
func (n *node) wanted() bool {
	n.drainers = slices.DeleteFunc(n.drainers, func(d kube.Waker) bool { return !d.Running() })
	return len(n.drainers) > 0
}

// evictAll evicts what it can from a node whose drain waits, and leaves the rest waiting for their budgets.
func (f *Fleet) evictAll(n *node) {
	if !n.wanted() {
		return
	}
	for _, p := range n.places[n.cleared:] {
		f.evict(p)
		w := p.workload
		if p.pods() > 0 && !p.waiting {
			p.waiting, w.waiting = true, append(w.waiting, p)
		}
		if p.unready > 0 {
			w.waitingUnready = append(w.waitingUnready, p)
		}
	}
	f.review(n)
}

// retry gives a workload's budget to the drains that have waited longest.
func (f *Fleet) retry(w *workload) {
	attempt := func(p *place) (done bool) {
		wanted := p.node.wanted()
		if wanted {
			f.evict(p)
		}
		f.review(p.node)
		return !wanted || p.pods() == 0
	}
	if w.evictsUnready() {
		for _, p := range w.waitingUnready {
			if p.unready > 0 {
				attempt(p)
			}
		}
		w.waitingUnready = nil
	}
	for len(w.waiting) > 0 && w.Allowed() > 0 && attempt(w.waiting[0]) {
		w.waiting[0].waiting = false
		w.waiting = w.waiting[1:]
	}
}

// review notes which budget a node's drain waits for, if any, and wakes the drainers once no pod is left.
func (f *Fleet) review(n *node) {
	for n.draining && n.cleared < len(n.places) && n.places[n.cleared].pods() == 0 {
		n.cleared++
	}
	if n.wanted() && n.cleared < len(n.places) {
		n.places[n.cleared].workload.Holds(n.key)
		return
	}
	f.facts.Released(n.key)
	for _, drainer := range n.drainers {
		drainer.Wake()
	}
	n.drainers = nil
}
