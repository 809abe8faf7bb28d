package pods

import (
	"container/heap"
	"slices"
)

// placeCost is about how many nodes a workload can pass for the cost of keeping a place on one.
const placeCost = 8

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

// nextPlace returns where the workload's next pod goes. If no node would take one, it
// returns nil, and the workload is scheduled again when one opens.
func (w *workload) nextPlace() *place {
	w.addPlaces()
	if len(w.open) > 0 && (!w.OnePerNode || w.open[0].pods() == 0) {
		return w.open[0]
	}
	if !w.listed {
		w.listed, w.site.pending = true, append(w.site.pending, w)
	}
	return nil
}

// addPlaces sees to it that the node which should get the next pod has a place.
//
// A small workload looks no further than the first node that has none of its pods, or a cluster would need a
// place for every workload on every node. A large one would pass too many nodes each time, so it takes in all at once.
func (w *workload) addPlaces() {
	nodes := len(w.site.open)
	if len(w.open) == nodes {
		return
	}
	small := int(w.Replicas)*int(w.Replicas) < nodes*placeCost
	for n := range w.site.preferred(w.firstNode) {
		if p := w.placeOn(n); len(w.open) == nodes || small && p.pods() == 0 {
			return
		}
	}
}

// placeOn returns the workload's place on an open node, which it adds if there is none.
func (w *workload) placeOn(n *node) *place {
	i, found := slices.BinarySearchFunc(n.places, w.number, func(p *place, number int) int { return p.workload.number - number })
	if !found {
		n.places = slices.Insert(n.places, i, &place{node: n, workload: w})
		heap.Push(&w.open, n.places[i])
	}
	return n.places[i]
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
		for _, s := range n.sites {
			s.remove(n)
		}
		return
	}
	n.openedAt = f.kernel.Now()
	for _, p := range n.places {
		heap.Push(&p.workload.open, p)
	}
	var pending []*workload
	for _, s := range n.sites {
		s.add(n)
		pending, s.pending = append(pending, s.pending...), nil
	}
	slices.SortFunc(pending, func(a, b *workload) int { return a.number - b.number })
	for _, w := range pending {
		w.listed = false
		f.schedule(w)
	}
}

// schedule places as many Pending pods as there is room for.
func (f *Fleet) schedule(w *workload) {
	for w.Pending > 0 {
		p := w.nextPlace()
		if p == nil {
			return
		}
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
