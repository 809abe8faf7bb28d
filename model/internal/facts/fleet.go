// Package facts keeps the truth about a run: which machines and nodes exist, what
// each pool is aimed at, what the scenario wants, and how old each controller's view
// can be. It hears of every write as it is stored, and of what happens to instances.
// No controller knows any of this.
//
// It passes no verdict. Whoever judges or measures listens to its [Events], and
// reads the exported fields, which only this package writes.
package facts

import (
	"time"

	"github.com/rollsim/rollsim/model/internal/inputs"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// A Fleet is the truth about one world.
type Fleet struct {
	On    Events
	Pools []*Pool
	// Patience is how long a controller that no fault holds up may take to react.
	Patience time.Duration
	// Progress is when the outstanding work of any pool last reached a new low.
	Progress time.Duration

	kernel  *sim.Kernel
	server  *kube.Server
	catalog *inputs.Catalog
	// usualStaleness is how old a controller's view can be with no fault at all.
	usualStaleness time.Duration
	// begun is false during the set-up, which has no history and sends no event.
	begun bool
	// writer is the controller whose write is being taken in. It is empty at any other time.
	writer spec.Controller

	clusters []*Cluster // by scope ID; a pool's scope gives its cluster
	pools    []*Pool    // by scope ID; nil for a cluster's scope
}

// New returns a fleet that hears of the server's writes from now on.
func New(kernel *sim.Kernel, server *kube.Server, catalog *inputs.Catalog, world *spec.World) *Fleet {
	f := &Fleet{kernel: kernel, server: server, catalog: catalog, Patience: world.Patience}
	// News of a node passes through some ten caches, calls and rate limits before a set acts on it.
	f.usualStaleness = 20*time.Second + 10*(world.Timing.CacheLag.High()+world.Timing.APILatency.High())
	if len(world.Clusters) > 0 {
		f.watchNodePools()
		f.watchSecrets()
		f.watchGuestCopies()
	}
	if len(world.Windows) > 0 {
		f.watchWindows()
	}
	return f
}

// watch passes each stored write of a kind to handle, with the pool whose object it is.
func watch[M, S, T comparable](f *Fleet, kind *kube.Kind[M, S, T], handle func(*Pool, kube.Event[kube.Object[M, S, T]])) {
	kind.Observe(f.server, func(e kube.Event[kube.Object[M, S, T]]) {
		f.writer = spec.Controller(f.server.Writer())
		handle(f.pool(e.Object().Scope), e)
		f.writer = ""
	})
}

// AddCluster registers a namespace. Scopes must be added in the order of their IDs.
func (f *Fleet) AddCluster(windows bool) {
	c := &Cluster{fleet: f, heldUntil: -sim.Never / 2}
	if windows {
		c.sharedBudget = &Budget{}
	}
	f.clusters = append(f.clusters, c)
	f.pools = append(f.pools, nil)
}

// AddPool registers a pool or Windows set, whether or not it exists yet.
func (f *Fleet) AddPool(scope *kube.Scope, name string, replicas int32) {
	c := f.clusters[scope.Parent().ID()]
	p := &Pool{Index: len(f.Pools), Name: name, Scope: scope, Cluster: c, InitialReplicas: replicas, fleet: f}
	p.Windows = c.sharedBudget != nil
	p.Budget = &p.ownBudget
	if p.Windows {
		p.Budget = c.sharedBudget
	}
	p.Budget.Pools = append(p.Budget.Pools, p)
	c.Pools = append(c.Pools, p)
	f.Pools = append(f.Pools, p)
	f.clusters = append(f.clusters, c)
	f.pools = append(f.pools, p)
}

// Begin ends the set-up, and tells the listeners of each pool as it stands.
func (f *Fleet) Begin() {
	f.begun = true
	for _, p := range f.Pools {
		if t := p.Target; t != nil {
			t.Counted, t.Initial = true, true
		}
		p.update()
		send(f, f.On.TargetSet, p)
		p.updateSecrets()
		send(f, f.On.CopiesChanged, p)
	}
}

// End ends the run. lasting names the fault, if any, that holds up a scope's controllers for ever.
func (f *Fleet) End(lasting func(*kube.Scope) Fault) {
	for _, p := range f.Pools {
		if p.Target != nil {
			p.retire(p.Target)
		}
		if p.Cluster.heldUpLately() {
			p.LastingFault = lasting(p.Scope)
		}
		send(f, f.On.Ended, p)
	}
}

// Now returns the virtual time.
func (f *Fleet) Now() time.Duration { return f.kernel.Now() }

// Writer names the controller whose write the listeners are hearing of, if it is one.
func (f *Fleet) Writer() spec.Controller { return f.writer }

func (f *Fleet) pool(scope *kube.Scope) *Pool { return f.pools[scope.ID()] }

// A Moment is a time, and the step of the trace that was being taken then.
type Moment struct {
	At   time.Duration
	Step kube.StepID
}

// Moment returns the present one.
func (f *Fleet) Moment() Moment { return Moment{f.Now(), f.server.Cause()} }
