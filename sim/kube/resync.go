package kube

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/sim"
)

// tick resyncs. A resync after which nothing happened proves the next ones
// idle too, so the ticker rests until something stirs the process.
func (p *Process) tick() {
	s := p.server
	everyKey := s.config.EveryResync || s.config.CachedListsFail
	if !p.stirred && !everyKey && !p.waiting() {
		return
	}
	p.stirred = false
	p.nextTick += p.period
	p.ticker.Set(p.nextTick)
	s.Note(Step{Kind: StepResync, Process: p.name})
	queues := p.queues // a handler may stop the process
	for i := range queues {
		q := &queues[i]
		switch c := &q.controller; {
		case !everyKey && c.Exact:
			p.resyncBusy(q)
		case !everyKey && c.Polls && q.pollFindsNothing():
			p.countIdleReconciles(q)
			p.resyncBusy(q)
		default:
			for _, w := range c.Watches[:c.Resyncs] {
				p.replay(q, w, true)
			}
		}
	}
}

// waiting reports whether a resync would cut some key's wait short, or repeat its call.
func (p *Process) waiting() bool {
	for i := range p.queues {
		if p.queues[i].busy > 0 {
			return true
		}
	}
	return false
}

// stir wakes a resting ticker, in the phase that it would have had.
func (p *Process) stir() {
	p.stirred = true
	if p.ticker.When() == sim.Never {
		if behind := p.server.kernel.Now() - p.nextTick; behind >= 0 {
			p.nextTick += behind - behind%p.period + p.period
		}
		p.ticker.Set(p.nextTick)
	}
}

// replay passes every cached object of a kind to a watch, at low priority.
func (p *Process) replay(q *Queue, w Watch, resync bool) {
	q.replaying = true
	for _, ns := range p.namespaces {
		ns.eachSlot(w.kind, func(slot *slot) {
			switch object := slot.seenBy(p.view); {
			case object == nil:
			case resync:
				w.handle(q, object, object)
			default:
				w.handle(q, nil, object)
			}
		})
	}
	q.replaying = false
}

// resyncBusy is a resync that leaves idle keys alone.
func (p *Process) resyncBusy(q *Queue) {
	if q.busy == 0 {
		q.dropSpentItems()
		return
	}
	for _, w := range q.controller.Watches[:q.controller.Resyncs] {
		if w.self {
			p.requeueBusy(q, w.kind)
			continue
		}
		q.skipping = true
		p.replay(q, w, true)
		q.skipping = false
	}
}

// requeueBusy queues the busy keys that a replay of the kind would, in the same order, and visits no others.
func (p *Process) requeueBusy(q *Queue, k *kind) {
	var room [8]Key
	keys := p.busyKeys(q, k, room[:0])
	slices.SortFunc(keys, func(a, b Key) int {
		return cmp.Or(p.placeOf(a.Scope)-p.placeOf(b.Scope), a.Scope.id-b.Scope.id, strings.Compare(a.Name, b.Name))
	})
	q.replaying = true
	for _, key := range keys {
		q.Add(key)
	}
	q.replaying = false
}

// busyKeys appends a queue's busy keys of which the cache has an object.
func (p *Process) busyKeys(q *Queue, k *kind, keys []Key) []Key {
	q.dropSpentItems()
	for _, it := range q.items {
		if it.busy() && p.placeOf(it.key.Scope) > 0 && k.lookUp(it.key, p.view) != nil {
			keys = append(keys, it.key)
		}
	}
	return keys
}

// placeOf returns the place of a scope's namespace among the process's, or zero if it is none of them.
func (p *Process) placeOf(scope *Scope) int {
	if w := scope.ns.watchers.at(p.view); w.process == p {
		return w.place
	}
	return 0
}

// pollFindsNothing reports whether each idle key's reconcile would run in this instant, and do nothing.
// If not, the caller must reconcile them all.
func (q *Queue) pollFindsNothing() bool {
	c := &q.controller
	turnover := 1 // so that the first resync runs in full
	for _, w := range c.Watches {
		if w.handle == nil && !q.client.fenced {
			turnover += q.client.process.informer(w.kind).turnover
		}
	}
	unchanged := turnover == q.polledTurnover
	q.polledTurnover = turnover
	return unchanged && q.busy < c.Workers && c.Resyncs == 1 && c.Watches[0].self && c.MinInterval == 0
}

// countIdleReconciles does the work of reconciles that find nothing to do: it counts them, and starts a worker.
func (p *Process) countIdleReconciles(q *Queue) {
	k, idle := q.controller.Watches[0].kind, 0
	count := func(scope *Scope) {
		if t := scope.table(k); t != nil {
			n := t.size(p.view)
			scope.work.Reconciles += int64(n)
			idle += n
		}
	}
	for _, ns := range p.namespaces {
		count(ns)
		for _, child := range ns.holders(k) {
			count(child)
		}
	}
	var room [8]Key
	for _, key := range p.busyKeys(q, k, room[:0]) {
		key.Scope.work.Reconciles--
		idle--
	}
	if idle > 0 {
		q.wakeWorker()
	}
}
