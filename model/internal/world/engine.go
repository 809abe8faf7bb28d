package world

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// This file keeps an engine's clock in step with the world's. See engine_inputs.go for
// what the engine is told, and engine_events.go for what becomes of its answers.

// longestRetry is more than a controller's longest back-off, of 1000 s, and than two of its resyncs.
// One that has written nothing for so long has tried again, and waits on a timeout or on the world.
const longestRetry = 21 * time.Minute

// quantileCount is how many values stand for a distribution.
const quantileCount = 256

// engineControllers are those that an engine runs in place of the model's, with the kinds that they watch.
var engineControllers = map[spec.Controller][]spec.Resource{
	"machinedeployment": {"machinedeployment", "machineset"},
	"machineset":        {"machineset", "machine", "control-plane"},
	"machine":           {"machine", "infra-machine", "node"},
	"health-check":      {"health-check", "machine", "node"},
}

// A link joins a world to the engine that runs its Cluster API controllers.
type link struct {
	*World
	name    string
	start   func(engine.Setup) (engine.Session, error)
	session engine.Session // nil until the fleet is seeded
	linked  []linkedPool   // as in the script

	inputs    []engine.Input // that the engine has yet to be given
	mirroring bool           // the write being stored is the engine's own

	// active is when the engine was last given an input or did something, or will be when a late event reaches it.
	active         time.Duration
	longestTimeout time.Duration // of any drain or health check in the script
}

// A linkedPool is what it takes to translate between one pool's objects and the engine's.
type linkedPool struct {
	manifest  engine.Manifest // as last queued
	restartAt time.Duration   // the last of its Restarts
	// generation is the deployment's, as of the last input that the engine has had.
	generation int32
	templates  map[engine.Template]api.MachineTemplate
	sets       map[string]api.MachineSpec // for the Machines of each set, which may outlive it
	failures   map[spec.Controller]failure
	work       kube.Work
	trail      trail
}

// Use has an engine run the plain clusters' controllers. It comes before [World.Start].
func (w *World) Use(ctx context.Context, e *engine.Engine) {
	w.link = &link{
		World: w, name: e.Name, linked: make([]linkedPool, len(w.pools)), active: -sim.Never / 2,
		start:          func(setup engine.Setup) (engine.Session, error) { return e.Start(ctx, setup) },
		longestTimeout: w.longestTimeout(),
	}
	for i := range w.link.linked {
		w.link.linked[i] = linkedPool{
			templates: map[engine.Template]api.MachineTemplate{}, sets: map[string]api.MachineSpec{}, failures: map[spec.Controller]failure{},
		}
	}
}

func (w *World) longestTimeout() time.Duration {
	longest := unreadyTimeout
	for _, p := range w.script.Pools {
		longest = max(longest, p.Spec.DrainTimeout, p.Spec.StartupTimeout, p.Spec.UnreadyTimeout)
	}
	for _, c := range w.script.Changes {
		for _, timeout := range []*time.Duration{c.Edit.DrainTimeout, c.Edit.StartupTimeout, c.Edit.UnreadyTimeout} {
			longest = max(longest, *cmp.Or(timeout, &longest))
		}
	}
	return longest
}

// settle starts the engine on the manifests that have been written, and copies the fleet that it makes of them.
func (l *link) settle() error {
	timing := &l.script.Timing
	setup := engine.Setup{Seed: uint64(l.seed), APILatency: quantiles(timing.APILatency), CacheLag: quantiles(timing.CacheLag)}
	for _, c := range l.clusters {
		setup.Clusters = append(setup.Clusters, engine.Cluster{
			Name: c.Name, Version: versionOf(c.Plain.Release), Preflight: cmp.Or(c.Preflight, spec.PreflightOff), Topology: c.Topology(),
		})
	}
	for i, p := range l.script.Pools {
		pool := engine.Pool{Cluster: p.Cluster, Name: p.Short}
		if d := api.MachineDeployments.Get(l.Outside, l.pools[i].Key()); d != nil {
			l.linked[i].manifest, l.linked[i].generation = l.manifestFor(d), d.Generation
			pool.Manifest = new(l.linked[i].manifest)
		}
		setup.Pools = append(setup.Pools, pool)
	}
	session, err := l.start(setup)
	if err != nil {
		return l.blame(err)
	}
	l.session = session
	report, err := session.Advance(nil, 0)
	if err != nil {
		return l.blame(err)
	}
	if err := l.seedFrom(report.Events); err != nil {
		return l.blame(err)
	}
	l.follow()
	return nil
}

// quantiles samples a distribution in the same way for every seed.
func quantiles(d sim.Distribution) engine.Quantiles {
	stream := sim.Seed(0).Stream()
	values := make(engine.Quantiles, quantileCount)
	for i := range values {
		values[i] = d.Draw(&stream)
	}
	slices.Sort(values)
	return values
}

func (l *link) blame(err error) error { return fmt.Errorf("engine %s: %w", l.name, err) }

// run is [sim.Kernel.Run] for both sides. The engine goes first, but never past the world's next event.
func (l *link) run(until time.Duration) error {
	for {
		now := l.Kernel.Now()
		if err := l.Kernel.Run(now); err != nil {
			return err
		}
		if now >= until && len(l.inputs) == 0 {
			return nil
		}
		next := min(l.Kernel.NextEventAt(), until)
		if restsAt := l.restsAt(); now < restsAt {
			elapsed, err := l.advance(min(next, restsAt) - now)
			if err != nil {
				return l.blame(err)
			}
			next = now + elapsed
		}
		if err := l.Kernel.Run(next); err != nil {
			return err
		}
	}
}

// restsAt returns when the engine's clock is to stop, until the next input. Real controllers poll for ever, at a cost
// in CPU. So they get time for every retry and, if a machine is amiss, for every timeout, and no more.
func (l *link) restsAt() time.Duration {
	at := sim.Add(l.active, longestRetry)
	amiss := func(m *api.Machine) bool { return m.Deleting || !m.Status.Ready }
	for _, c := range l.clusters {
		if machines, _ := api.Machines.List(l.Outside, c.scope); slices.ContainsFunc(machines, amiss) {
			return sim.Add(at, l.longestTimeout)
		}
	}
	return at
}

// advance gives the engine its turn, and schedules its events for the time at which that has ended.
func (l *link) advance(limit time.Duration) (elapsed time.Duration, err error) {
	inputs := l.inputs
	l.inputs = nil
	for i, scope := range l.pools {
		if d := api.MachineDeployments.Get(l.Outside, scope.Key()); d != nil {
			l.linked[i].generation = d.Generation
		}
	}
	report, err := l.session.Advance(inputs, limit)
	switch {
	case err != nil:
		return 0, err
	case report.Elapsed < 0, report.Elapsed > limit, report.Elapsed < limit && len(report.Events) == 0:
		return 0, fmt.Errorf("it ran for %s of %s, and reported %d events", report.Elapsed, limit, len(report.Events))
	case len(report.Work) > len(l.pools):
		return 0, fmt.Errorf("it counted the work of %d pools, but there are %d", len(report.Work), len(l.pools))
	}
	for i, work := range report.Work {
		before := l.linked[i].work
		l.linked[i].work = work
		l.pools[i].AddWork(kube.Work{Writes: work.Writes - before.Writes, Reads: work.Reads - before.Reads, Reconciles: work.Reconciles - before.Reconciles})
	}
	if len(report.Events) > 0 {
		l.Kernel.After(report.Elapsed, func() {
			for i := range report.Events {
				if err := l.take(&report.Events[i]); err != nil {
					l.Kernel.Fail(l.blame(err))
					return
				}
			}
		})
	}
	return report.Elapsed, nil
}

// keepAwake notes that the engine has something to do, now or after a delay.
func (l *link) keepAwake(delay time.Duration) {
	l.active = max(l.active, sim.Add(l.Kernel.Now(), delay))
}

// indexOf relies on namespaces being numbered first.
func (l *link) indexOf(pool *kube.Scope) int { return pool.ID() - len(l.clusters) }

func (l *link) pool(scope *kube.Scope) *linkedPool { return &l.linked[l.indexOf(scope)] }

func versionOf(r api.Release) string { return "v" + r.String() }
