package pods

import "container/heap"

// openPlaces is a heap of a workload's places on the nodes that take pods. The first gets the next pod.
type openPlaces []*place

// Less spreads a workload's pods. Among nodes with as many, the one that has
// opened last is taken for the emptiest, which the real scheduler prefers.
func (o openPlaces) Less(i, j int) bool {
	a, b := o[i], o[j]
	aSkipped, bSkipped := a.node.number < a.workload.firstNode, b.node.number < b.workload.firstNode
	switch {
	case a.pods() != b.pods():
		return a.pods() < b.pods()
	case a.node.openedAt != b.node.openedAt:
		return a.node.openedAt > b.node.openedAt
	case aSkipped != bSkipped:
		return bSkipped
	}
	return a.node.number < b.node.number
}

func (o openPlaces) Len() int { return len(o) }

func (o openPlaces) Swap(i, j int) {
	o[i], o[j] = o[j], o[i]
	o[i].index, o[j].index = int32(i), int32(j)
}

func (o *openPlaces) Push(x any) {
	p := x.(*place)
	p.index = int32(len(*o))
	*o = append(*o, p)
}

func (o *openPlaces) Pop() any {
	last := (*o)[len(*o)-1]
	*o = (*o)[:len(*o)-1]
	return last
}

// hasRoom reports whether some node would take one more of its pods.
func (w *workload) hasRoom() bool {
	return len(w.open) > 0 && (!w.OnePerNode || w.open[0].pods() == 0)
}

// reorder follows a change in the number of a place's pods.
func (w *workload) reorder(p *place) {
	if p.node.open {
		heap.Fix(&w.open, int(p.index))
	}
}

// reopen follows a change in whether a node takes pods.
func (f *Fleet) reopen(n *node) {
	open := n.ready && !n.cordoned && !n.draining && !n.doomed
	if open == n.open {
		return
	}
	if n.open = open; !open {
		for _, p := range n.places {
			heap.Remove(&p.workload.open, int(p.index))
		}
		return
	}
	n.openedAt = f.kernel.Now()
	for _, p := range n.places {
		heap.Push(&p.workload.open, p)
		f.schedule(p.workload)
	}
}

// schedule places as many Pending pods as there is room for.
func (f *Fleet) schedule(w *workload) {
	for w.Pending > 0 && w.hasRoom() {
		p := w.open[0]
		p.unready++
		w.AddPending(-1)
		w.reorder(p)
		f.start(p, 1)
	}
}

// remove takes pods off a node, and replaces them. unready is none or all of those that are not Ready.
func (f *Fleet) remove(p *place, ready, unready int32) {
	if ready+unready == 0 {
		return
	}
	if unready > 0 {
		p.generation++
	}
	w := p.workload
	p.ready, p.unready = p.ready-ready, p.unready-unready
	w.Lose(p.node.key.Scope, ready)
	w.AddPending(ready + unready)
	w.reorder(p)
	f.schedule(w)
}
