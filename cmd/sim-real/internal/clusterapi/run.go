package clusterapi

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/cluster-api/feature"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rollsim/rollsim/cmd/sim-real/internal/worker"
	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/host"
	"github.com/rollsim/rollsim/sim/kube"
)

// forever outlasts any run, which a scenario limits to ten years, and can still be added to the clock.
const forever = 100 * 365 * 24 * time.Hour

// jitter is added to each latency and lag, so that controllers with equal timings do not move in step.
var jitter = host.Range{Min: time.Nanosecond, Max: time.Microsecond}

var scheme = newScheme()

// A run is one world in a worker. Its script takes the model's turns.
type run struct {
	fleet
	setup engine.Setup
	// user is the script's client, whose calls take no time and meet no fault.
	user client.Client
	// wake tells the script that there is something to report or to do.
	wake chan struct{}

	// mu guards the rest, and what changes in clusters and pools. It is never held across a call to the API server.
	mu sync.Mutex
	// begun is false while the fleet settles, when calls and watches take next to no time.
	begun          bool
	latencies      sim.Stream
	lags           sim.Stream
	faults         []*fault
	events         []engine.Event
	retries        []engine.Event
	chores         []chore
	objects        map[objectKey]engine.Event // the last report of each that exists
	machineHistory map[machineName]progress
}

// A chore is a write that the provider owes. It is noticed in a hook, and only the script can make it.
type chore func(context.Context) error

// serve plays one world for the parent process.
func serve(setup engine.Setup, parent *worker.Parent) error {
	definitions, err := crds()
	if err != nil {
		return err
	}
	// Of the four controllers, only a preflight check reads this gate, and only in a Cluster that has a topology.
	if err := feature.MutableGates.SetFromMap(map[string]bool{string(feature.ClusterTopology): true}); err != nil {
		return err
	}
	r := newRun(setup)
	world := r.world(definitions, func(ctx context.Context, user client.Client) error {
		r.user = user
		return parent.Answer(func(turn worker.Turn) (engine.Report, error) { return r.takeTurn(ctx, turn) })
	})
	_, err = host.Run(world, int64(setup.Seed))
	// The rest of a failure is for those who write tests: the part of the world that failed, and how to replay it.
	if refused, ok := errors.AsType[*inputError](err); ok {
		return refused
	}
	if failure, ok := errors.AsType[*host.Failure](err); ok {
		return failure.Err
	}
	return err
}

func (r *run) world(definitions []*apiextensionsv1.CustomResourceDefinition, script func(context.Context, client.Client) error) host.World {
	world := host.World{
		Scheme:        scheme,
		CRDObjects:    definitions,
		Processes:     []host.Process{webhookProcess()},
		Reset:         func() { r.wake = make(chan struct{}, 1) }, // a channel belongs to the clock under which it is made
		Script:        script,
		Always:        func(_ client.Reader, w host.Write) error { return r.noteWrite(w) },
		OnCall:        r.onCall,
		OnEvent:       r.onEvent,
		Latency:       jitter,
		CacheLag:      jitter,
		Settle:        -1,
		ScriptTimeout: forever,
		BlockTimeout:  time.Minute, // the clock also stands still while the model takes its turn
	}
	for _, c := range r.clusters {
		world.Processes = append(world.Processes, r.managerProcess(c))
	}
	return world
}

func newRun(setup engine.Setup) *run {
	seed := sim.Seed(setup.Seed)
	return &run{
		fleet: newFleet(setup), setup: setup,
		latencies: seed.Key("latency").Stream(), lags: seed.Key("lag").Stream(),
		objects: map[objectKey]engine.Event{}, machineHistory: map[machineName]progress{},
	}
}

func (r *run) takeTurn(ctx context.Context, turn worker.Turn) (engine.Report, error) {
	if !r.begun {
		return r.settle(ctx)
	}
	return r.advance(ctx, turn.Inputs, turn.Limit)
}

// advance is [engine.Session.Advance].
func (r *run) advance(ctx context.Context, inputs []engine.Input, limit time.Duration) (engine.Report, error) {
	start := time.Now()
	for i := range inputs {
		if err := r.apply(ctx, &inputs[i]); err != nil {
			return engine.Report{}, &inputError{&inputs[i], r.clusters[inputs[i].Cluster].Name, err}
		}
	}
	deadline := time.NewTimer(limit)
	defer deadline.Stop()
	for {
		// Whoever woke the script may still be at work. This waits for the script's own step, in the same instant.
		host.Await(ctx, 0, func(host.Write) bool { return false })
		if err := cmp.Or(ctx.Err(), r.doChores(ctx)); err != nil {
			return engine.Report{}, err
		}
		if events := r.takeEvents(); len(events) > 0 || time.Since(start) >= limit {
			return engine.Report{Elapsed: time.Since(start), Events: events, Work: r.work()}, nil
		}
		select {
		case <-r.wake:
		case <-deadline.C:
		case <-ctx.Done():
		}
	}
}

// addChore is called with the lock held.
func (r *run) addChore(c chore) {
	r.chores = append(r.chores, c)
	r.wakeScript()
}

func (r *run) doChores(ctx context.Context) error {
	r.mu.Lock()
	chores := r.chores
	r.chores = nil
	r.mu.Unlock()
	for _, do := range chores {
		if err := do(ctx); err != nil {
			return err
		}
	}
	return nil
}

// report queues an event for the model. The caller holds the lock.
func (r *run) report(e engine.Event) {
	r.events = append(r.events, e)
	r.wakeScript()
}

func (r *run) wakeScript() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// noteRetry keeps retries apart from other events: reconciles that time out together fail
// in no fixed order. The caller holds the lock.
func (r *run) noteRetry(e engine.Event) {
	r.retries = append(r.retries, e)
	r.wakeScript()
}

func (r *run) takeEvents() []engine.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	slices.SortStableFunc(r.retries, compareObjects)
	events := append(r.events, r.retries...)
	r.events, r.retries = nil, nil
	select {
	case <-r.wake: // it was for these
	default:
	}
	if len(r.chores) > 0 {
		r.wakeScript()
	}
	return events
}

// compareObjects orders events of one kind by their pool and object.
func compareObjects(a, b engine.Event) int {
	return cmp.Or(cmp.Compare(a.Pool, b.Pool), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Controller, b.Controller))
}

func (r *run) work() []kube.Work {
	r.mu.Lock()
	defer r.mu.Unlock()
	work := make([]kube.Work, len(r.pools))
	for i, p := range r.pools {
		work[i] = p.work
	}
	return work
}
