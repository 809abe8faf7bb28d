package kube

import (
	"context"
	"slices"
	"time"

	"github.com/rollsim/rollsim/sim"
)

// A Controller reconciles the keys that its watches queue.
type Controller struct {
	Name string
	// Watches feed the queue. The first is of the kind being reconciled.
	Watches []Watch
	// Resyncs is how many of the watches a resync replays; zero means the first alone.
	Resyncs int
	// Reconcile is retried with back-off if it returns an error. One that makes no
	// call and does not sleep must depend on its caches alone, or use RequeueAfter.
	Reconcile func(context.Context, Key) error

	Workers int     // zero means one
	BackOff BackOff // zero means controller-runtime's
	// MinInterval is the least time between the starts of two reconciles of one
	// key. A resync waits for it, but does not count towards it.
	MinInterval time.Duration
	// Exact promises that every change to what Reconcile reads queues the key.
	// A resync can then only cut a wait short or repeat a call, and skips the other keys.
	Exact bool
	// Polls promises the same, but for the coming and going of objects that it caches with no handler,
	// which only a resync finds. Until one has come or gone, a resync counts the other keys' reconciles without running them.
	Polls bool
}

// A BackOff is the delay before a retry: Floor, plus First doubling up to Max.
type BackOff struct{ Floor, First, Max time.Duration }

func (b BackOff) after(failures int) time.Duration {
	if b == (BackOff{}) {
		b = BackOff{First: 5 * time.Millisecond, Max: 1000 * time.Second}
	}
	delay := b.Max
	if b.First <= b.Max>>failures { // doubling First instead could overflow
		delay = b.First << failures
	}
	return max(b.Floor+delay, 1) // a retry in no time would never give up the processor
}

// A Process is a controller manager: controllers that share caches, and that
// lose those and their queues when it stops.
type Process struct {
	server     *Server
	name       string
	view       int
	namespaces []*Scope
	random     sim.Stream

	running   bool
	exact     bool // all its controllers are
	cached    kindSet
	informers []informer // of the cached kinds, in the order of their definition
	queues    []Queue

	resync   time.Duration
	period   time.Duration // resync with this start's jitter
	nextTick time.Duration
	ticker   sim.Timer
	stirred  bool // something has happened since the last resync began
}

// NewProcess adds a stopped process that watches these namespaces and resyncs
// about this often.
func (s *Server) NewProcess(name string, resync time.Duration, namespaces ...*Scope) *Process {
	p := &Process{server: s, name: name, resync: resync, namespaces: namespaces}
	seed := s.config.Seed.Key(name)
	// A process has the same view in all its namespaces, so that view must be free in each.
	taken := func(ns *Scope) bool { return ns.ns.watchers.at(p.view).process != nil }
	p.view = firstCache
	for slices.ContainsFunc(namespaces, taken) {
		p.view++
	}
	for i, ns := range namespaces {
		*ns.ns.watchers.at(p.view) = watcher{process: p, place: i + 1, drawnAt: -1}
		ns.ns.views = max(ns.ns.views, p.view+1)
	}
	if len(namespaces) == 1 {
		seed = seed.Key(namespaces[0].name)
	}
	p.random = seed.Stream()
	p.ticker.Init(s.kernel, p.tick)
	return p
}

// Name returns the process's name.
func (p *Process) Name() string { return p.name }

// Running reports whether the process is up.
func (p *Process) Running() bool { return p.running }

// Start stops the process if it is running, fills its caches, and reconciles
// every object once.
func (p *Process) Start(controllers ...Controller) {
	p.attach(controllers)
	p.nextTick, p.stirred = p.server.kernel.Now()+p.period, true
	if !p.server.begun {
		p.nextTick = p.anyPhase()
	}
	p.ticker.Set(p.nextTick)
	p.server.Note(Step{Kind: StepStart, Cause: p.server.cause, Process: p.name})
	queues := p.queues // a handler may stop the process
	for i := range queues {
		q := &queues[i]
		for _, w := range q.controller.Watches {
			if w.handle != nil {
				p.replay(q, w, false)
			}
		}
	}
}

// Resume starts the process as if it had been running for long and had nothing to do.
func (p *Process) Resume(controllers ...Controller) {
	p.attach(controllers)
	p.nextTick = p.anyPhase()
	if p.server.config.EveryResync || p.server.config.CachedListsFail {
		p.ticker.Set(p.nextTick)
	}
}

func (p *Process) anyPhase() time.Duration {
	return p.server.kernel.Now() + sim.Uniform(1, p.period).Draw(&p.random)
}

func (p *Process) attach(controllers []Controller) {
	p.Stop()
	s := p.server
	p.running, p.exact = true, !slices.ContainsFunc(controllers, func(c Controller) bool { return !c.Exact })
	p.period = sim.Uniform(p.resync-p.resync/10, p.resync+p.resync/10).Draw(&p.random)
	for _, ns := range p.namespaces {
		w := ns.ns.watchers.at(p.view)
		w.listed = [apiCount]uint32{s.version, s.version}
		w.arrivals = w.arrivals[:0]
	}
	p.queues = make([]Queue, len(controllers))
	for i := range controllers {
		p.queues[i].init(p, &controllers[i])
	}
	p.startInformers()
}

// startInformers caches every kind that a controller watches, and gives each its handlers, in the controllers' order.
func (p *Process) startInformers() {
	var kinds kindSet
	var handlersOf [maxKinds]int32
	var informers, handlers int
	for i := range p.queues {
		for _, w := range p.queues[i].controller.Watches {
			if !kinds.has(w.kind) {
				kinds.add(w.kind)
				informers++
			}
			if w.handle != nil {
				handlersOf[w.kind.id]++
				handlers++
			}
		}
	}
	p.informers = make([]informer, 0, informers)
	room := make([]handler, handlers)
	for i := range p.queues {
		q := &p.queues[i]
		for j, w := range q.controller.Watches {
			if !p.cached.has(w.kind) {
				p.startInformer(w.kind)
				p.informer(w.kind).handlers, room = room[:0], room[handlersOf[w.kind.id]:]
			}
			if in := p.informer(w.kind); w.handle != nil {
				in.handlers = append(in.handlers, handler{q, w.handle, j < q.controller.Resyncs})
			}
		}
	}
}

// Stop kills the process, also in mid-reconcile. Call it from an event.
func (p *Process) Stop() {
	for i := range p.queues {
		p.queues[i].stop()
	}
	p.running, p.queues, p.informers, p.cached = false, nil, nil, kindSet{}
	for _, ns := range p.namespaces {
		*ns.ns.cached.at(p.view) = kindSet{}
	}
	p.ticker.Stop()
}
