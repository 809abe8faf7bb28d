package kube

import (
	"slices"
	"time"

	"github.com/rollsim/rollsim/sim"
)

// An informer is one process's watch on one kind.
type informer struct {
	kind     *kind
	handlers []handler
	turnover int // how many objects have come or gone
}

type handler struct {
	queue   *Queue
	handle  func(q *Queue, before, after *Meta)
	primary bool
}

// A delivery is a watch event on its way to one cache.
type delivery struct {
	timer   sim.Timer
	watcher *watcher
	scope   *Scope
	slot    *slot
	object  *Meta // nil for a deletion
	version uint32
	cause   StepID
	fault   StepID
}

// An arrival is when the last event of a stream reaches a cache.
type arrival struct {
	stream int
	at     time.Duration
}

func (w *watcher) lastArrival(k *kind) *time.Duration {
	for i := range w.arrivals {
		if w.arrivals[i].stream == k.stream {
			return &w.arrivals[i].at
		}
	}
	if w.arrivals == nil && w.process != nil {
		w.arrivals = make([]arrival, 0, min(len(w.process.informers), 8))
	}
	w.arrivals = append(w.arrivals, arrival{stream: k.stream})
	return &w.arrivals[len(w.arrivals)-1].at
}

// publish sends a write to every process that caches its kind.
func (s *Server) publish(slot *slot, scope *Scope, object *Meta) {
	k, now := slot.table.kind, s.kernel.Now()
	if scope.ns.outage(k.API) != nil {
		return
	}
	for view := firstCache; view < scope.ns.views; view++ {
		if !scope.ns.cached.at(view).has(k) {
			continue
		}
		w := scope.ns.watchers.at(view)
		if !s.begun && len(w.process.informer(k).handlers) == 0 {
			slot.set(w.process.view, object) // nobody is to be told, and no time is to pass
			continue
		}
		if w.drawnAt != now && s.begun {
			w.drawnAt, w.lag = now, s.config.Lag.Draw(&scope.random)
		}
		var extra time.Duration
		var fault *Trigger
		if len(s.faults.lags) > 0 {
			extra, fault = s.faults.strikeEvent(w.process, k, scope)
		}
		last := w.lastArrival(k)
		if extra > 0 && now+w.lag+extra >= *last {
			w.laggedBy = fault
		}
		*last = max(*last, now+w.lag+extra)
		if *last-now > s.config.Lag.High() {
			s.report(Delay{
				Cause: LateEvent, Scope: scope, From: now, Until: *last, Trigger: w.laggedBy,
				Process: w.process.name, Resource: k.Resource,
			})
		}

		var d *delivery
		if n := len(s.spare); n > 0 {
			d, s.spare = s.spare[n-1], s.spare[:n-1]
		} else {
			d = &delivery{}
			d.timer.Init(s.kernel, d.arrive)
		}
		d.watcher, d.scope, d.slot, d.object = w, scope, slot, object
		d.version, d.cause, d.fault = s.version, s.cause, fault.step()
		slot.inFlight++
		d.timer.Set(*last)
	}
}

func (d *delivery) arrive() {
	p, slot := d.watcher.process, d.slot
	s, api := p.server, slot.table.kind.API
	slot.inFlight--
	if p.Running() && d.version > d.watcher.listed[api] && d.scope.ns.outage(api) == nil {
		s.cause = d.cause
		p.show(slot, d.object, d.fault)
	}
	d.object = nil
	if len(s.spare) < mostSpare {
		s.spare = append(s.spare, d)
	}
}

// show updates the cache, and then tells the handlers.
func (p *Process) show(slot *slot, object *Meta, fault StepID) {
	before := slot.seenBy(p.view)
	if before == object {
		return
	}
	slot.set(p.view, object)
	k := slot.table.kind
	in := p.informer(k)
	handlers := in.handlers
	if before == nil || object == nil {
		in.turnover++
	}
	if !p.exact { // otherwise whatever matters queues a key, whose reconcile stirs it
		p.stir()
	}
	if t := p.server.tracer; t != nil && len(handlers) > 0 {
		t.event(p, k, either(object, before), fault)
	}
	for _, h := range handlers {
		h.handle(h.queue, before, object)
		if object == nil && h.primary {
			h.queue.forget(before.Key)
		}
	}
}

// relist brings a namespace's caches straight to the stored state, skipping
// whatever happened in between.
func (s *Server) relist(n *namespace, api API) {
	for view := firstCache; view < n.views; view++ {
		w := n.watchers.at(view)
		if w.process == nil || !w.process.Running() {
			continue
		}
		p := w.process
		w.listed[api] = s.version
		for _, in := range slices.Clone(p.informers) { // a handler may start another
			if in.kind.API == api {
				*w.lastArrival(in.kind) = 0
				cause := s.cause
				n.root.eachSlot(in.kind, func(slot *slot) {
					if s.cause = cause; s.tracer != nil {
						s.cause = s.tracer.lastWrite(slot, p.view)
					}
					p.show(slot, slot.stored(), cause)
				})
				s.cause = cause
			}
		}
	}
}

// informer is for a kind that the process caches.
func (p *Process) informer(k *kind) *informer { return &p.informers[p.cached.rank(k)] }

// startInformer fills the cache of one kind, and tells nobody.
func (p *Process) startInformer(k *kind) {
	p.informers = slices.Insert(p.informers, p.cached.rank(k), informer{kind: k})
	p.cached.add(k)
	for _, ns := range p.namespaces {
		ns.ns.cached.at(p.view).add(k)
		ns.eachSlotUnordered(k, func(slot *slot) { slot.set(p.view, slot.stored()) })
	}
}
