// Package world assembles one run: it seeds a settled fleet, starts its
// processes, and plays the script's changes and faults.
package world

import (
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/campaign"
	"github.com/rollsim/rollsim/model/internal/cloud"
	"github.com/rollsim/rollsim/model/internal/facts"
	"github.com/rollsim/rollsim/model/internal/hcco"
	"github.com/rollsim/rollsim/model/internal/observe"
	"github.com/rollsim/rollsim/model/internal/script"
	"github.com/rollsim/rollsim/model/invariant"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// Options says how to run a script.
type Options struct {
	Seed       uint64
	Policies   policy.Source
	Invariants []invariant.Invariant
	// These three are the model's options of the same names.
	Trace, Timeline bool
	OnStep          func(kube.StepID, *kube.Step)
	// EveryResync turns off the skipping of idle resyncs.
	EveryResync bool
}

// A World is one run.
type World struct {
	cloud.Cloud
	script   *script.Script
	source   policy.Source
	seed     sim.Seed
	kernel   sim.Kernel
	observer *observe.Observer

	clusters []*cluster    // as in the script
	pools    []*kube.Scope // as in the script
	operator operator
	releases map[api.Release]*policy.Set
	triggers []*kube.Trigger   // by fault
	ends     []record.PoolEnd  // as in the script
	changed  map[string][]bool // by input and pool: whether its end names that input
	tracing  *tracing          // nil unless something of the run's history is recorded
	link     *link             // nil unless an engine runs Cluster API's controllers

	// Both are nil unless the script has stages.
	orchestrator *campaign.Orchestrator
	statuses     *statuses
}

// New builds a world, with its fleet settled and its future scheduled. The
// caller must close it.
func New(s *script.Script, options Options) *World {
	w := &World{script: s, source: options.Policies, seed: sim.Seed(options.Seed + uint64(s.SeedOffset)), tracing: newTracing(options), releases: map[api.Release]*policy.Set{}}
	w.Kernel = &w.kernel
	w.Server = kube.NewServer(w.Kernel, kube.Config{
		Seed: w.seed.Key("api"), Latency: s.Timing.APILatency, Lag: s.Timing.CacheLag,
		CachedListsFail: w.assumes(spec.CachedReadsFail), EveryResync: options.EveryResync,
		OnDelay: func(d kube.Delay) { w.Facts.Delayed(d) },
	})
	w.Outside = w.Server.Outside()
	w.Facts = facts.New(w.Kernel, w.Server, s.Catalog, s.World)
	w.kernel.InstantLimit = 1_000_000
	for i := range s.Clusters {
		c := &cluster{Cluster: &s.Clusters[i], scope: w.Server.NewScope(nil, s.Clusters[i].Name)}
		w.clusters = append(w.clusters, c)
		w.AddGroup(c.scope, w.seed, &s.Timing, c.Windows != nil)
		w.Facts.AddCluster(c.Windows != nil)
	}
	inPlace := false
	for i := range s.Pools {
		p, c := &s.Pools[i], w.clusters[s.Pools[i].Cluster]
		scope := w.Server.NewScope(c.scope, p.Short)
		w.pools, inPlace = append(w.pools, scope), inPlace || c.InPlace
		w.AddGroup(scope, w.seed, p.Timing, c.Windows != nil)
		w.Facts.AddPool(scope, p.Name, p.Replicas)
		w.kernel.InstantLimit += 1000 + 50*int(p.Replicas) // with no latency, a whole fleet can move in one instant
	}
	w.observer = observe.New(w.Kernel, w.Facts, options.Invariants, s.FirstChange(), w.tracing.detail())
	w.followNodePools()
	if inPlace {
		hcco.RunDaemons(&w.Cloud)
	}
	return w
}

// Start settles the fleet, and schedules the changes and faults.
func (w *World) Start() error {
	w.prepareFaults()
	if err := w.settle(); err != nil {
		return err
	}
	w.Server.Begin()
	if w.tracing != nil {
		w.startTrace()
	}
	w.Facts.Begin()
	// A fault that begins with a change is in force for what the change sets off.
	w.scheduleFaults()
	if len(w.script.Stages) > 0 {
		w.startOrchestrator()
	}
	for i := range w.script.Steps {
		if step := &w.script.Steps[i]; step.Stage == nil {
			w.Kernel.At(step.At, func() { w.take(step) })
		} else if step.First {
			w.orchestrator.Schedule(step.Stage)
		}
	}
	return nil
}

// Close stops every coroutine, and any engine.
func (w *World) Close() {
	w.Kernel.Close()
	if w.link != nil && w.link.session != nil {
		_ = w.link.session.Close() // the outcome is complete, or the run has failed already
	}
}

func (w *World) run(until time.Duration) error {
	if w.link != nil {
		return w.link.run(until)
	}
	return w.Kernel.Run(until)
}

// nextEnd returns until when the run must go on, as things stand.
func (w *World) nextEnd() time.Duration {
	end := max(w.script.Duration, w.Facts.Progress, w.Facts.HeldUntil()) + w.script.Settle
	if w.orchestrator == nil {
		return end
	}
	// A campaign is followed in strides, since a unit may be done long before its deadline.
	stride := w.Kernel.Now() + max(w.script.Settle, time.Minute)
	return max(end, w.orchestrator.LastAct()+w.script.Settle, min(stride, w.orchestrator.BusyUntil(w.Facts.Progress)))
}

// Finish runs until nothing has progressed for the settling time, and returns the outcome.
func (w *World) Finish() (*record.Outcome, error) {
	events := w.Kernel.Events()
	for end := w.script.Duration; ; {
		if err := w.run(end); err != nil {
			return nil, err
		}
		next := w.nextEnd()
		if next <= end {
			break
		}
		end = next
	}
	outcome := &record.Outcome{Digest: w.Server.Digest(), End: w.Kernel.Now(), Strikes: make([]int, len(w.triggers))}
	w.Facts.End(w.lastingFaults())
	w.observer.Fill(outcome)
	w.recordEnds(outcome)
	if w.orchestrator != nil {
		w.orchestrator.Fill(outcome)
	}
	var work kube.Work
	for _, scope := range w.Server.Scopes() {
		s := scope.Work()
		work.Writes, work.Reads, work.Reconciles = work.Writes+s.Writes, work.Reads+s.Reads, work.Reconciles+s.Reconciles
	}
	m := &outcome.Metrics
	m[record.APIWrites], m[record.Reconciles], m[record.Events] = work.Writes, work.Reconciles, w.Kernel.Events()-events
	outcome.Calls = int(work.Writes + work.Reads)
	for i, t := range w.triggers {
		outcome.Strikes[i] = t.Strikes
	}
	if outcome.Trace != nil {
		w.finishTrace(outcome.Trace)
	}
	return outcome, nil
}

func (w *World) assumes(a spec.Assumption) bool { return slices.Contains(w.script.Assume, a) }
