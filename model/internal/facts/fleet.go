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
	// Progress is when the outstanding work of any pool last reached a new low, or a drain last
	// moved on under a disruption budget. It lies ahead while such a drain waits for a pod to start.
	Progress time.Duration
	// Duration is the scenario's. Only a fleet with workloads needs it.
	Duration time.Duration
	// Tracing is whether what happens to pods is worth putting into words.
	Tracing bool

	kernel  *sim.Kernel
	server  *kube.Server
	catalog *inputs.Catalog
	// usualLag and usualRelay are how long, with no fault, a write takes to reach a cache,
	// and a controller to pass on what it has seen. Anything longer is reported as a delay.
	usualLag, usualRelay time.Duration
	// begun is false during the set-up, which has no history and sends no event.
	begun bool
	// writer is the controller whose write is being taken in. It is empty at any other time.
	writer spec.Controller
	// lasting is nil until the run ends.
	lasting map[*kube.Trigger]Fault

	clusters []*Cluster // by scope ID; a pool's scope gives its cluster
	pools    []*Pool    // by scope ID; nil for a cluster's scope

	workloads []*Workload
	held      []*Machine // those whose drains a disruption budget holds, in no order
}

// New returns a fleet that hears of the server's writes from now on.
func New(kernel *sim.Kernel, server *kube.Server, catalog *inputs.Catalog, world *spec.World) *Fleet {
	f := &Fleet{kernel: kernel, server: server, catalog: catalog, Patience: world.Patience}
	f.usualLag = world.Timing.CacheLag.High()
	// A second of rate limit, a second before a reconcile counts as slow, and a wait for a worker.
	f.usualRelay = 2*time.Second + 10*world.Timing.APILatency.High()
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

// A Cluster is a hosted or a Windows cluster.
type Cluster struct {
	Pools []*Pool
	// Unavailable is the sum over its pools.
	Unavailable int32

	delays       delays  // those that bear on all its pools
	sharedBudget *Budget // of a Windows cluster's sets; nil in a hosted cluster
	mirrors      bool    // its release copies KubeletConfigs to the guest
}

// AddCluster registers a namespace. Scopes must be added in the order of their IDs.
func (f *Fleet) AddCluster(windows bool) {
	c := &Cluster{}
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
		send(f, &f.On.TargetSet, p)
		p.updateSecrets()
		send(f, &f.On.CopiesChanged, p)
	}
}

// End ends the run. lasting holds the faults that would have gone on for ever.
func (f *Fleet) End(lasting map[*kube.Trigger]Fault) {
	f.lasting = lasting
	for _, w := range f.workloads {
		w.countOutage()
	}
	for _, p := range f.Pools {
		p.retire()
		send(f, &f.On.Ended, p)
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
