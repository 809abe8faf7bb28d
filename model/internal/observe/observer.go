// Package observe measures a run. It hears of every write as it is stored and of
// what happens to instances, and knows what the scenario wants; no controller does.
//
// It judges controllers' acts, and allows them any value that was true within
// their staleness. That allowance covers what others did, such as a user's edit or
// a node's failure, and never a controller's own earlier acts.
package observe

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/internal/inputs"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// An Observer watches one world.
type Observer struct {
	kernel   *sim.Kernel
	server   *kube.Server
	catalog  *inputs.Catalog
	patience time.Duration
	// margin is how stale a controller's view can be with no fault at all.
	margin time.Duration

	begun    bool
	clusters []*cluster // by scope
	byScope  []*pool
	pools    []*pool
	findings []record.Finding
	progress time.Duration // when outstanding work last reached a new low
	extra    gauge
	byType   map[string]*gauge
	timeline *record.Trace // nil unless tracing
}

// A gauge is a count and its peak.
type gauge struct{ now, peak int32 }

func (g *gauge) add(n int32) {
	g.now += n
	g.peak = max(g.peak, g.now)
}

// New returns an observer that hears of the server's writes from now on.
func New(kernel *sim.Kernel, server *kube.Server, catalog *inputs.Catalog, world *spec.World, trace bool) *Observer {
	o := &Observer{kernel: kernel, server: server, catalog: catalog, patience: world.Patience, byType: map[string]*gauge{}}
	// News of a node passes through some ten caches, calls and rate limits before a set acts on it.
	o.margin = 20*time.Second + 10*(world.Timing.CacheLag.High()+world.Timing.APILatency.High())
	if trace {
		o.timeline = &record.Trace{}
	}
	if len(world.Clusters) > 0 {
		o.watchNodePools()
		o.watchSecrets()
		o.watchConfigs()
	}
	if len(world.Windows) > 0 {
		o.watchWindows()
	}
	return o
}

// AddCluster registers a namespace, whose scope ID must be the next.
func (o *Observer) AddCluster(windows bool) {
	c := &cluster{observer: o, troubleUntil: -sim.Never / 2}
	if windows {
		c.budget = &budget{}
	}
	o.clusters, o.byScope = append(o.clusters, c), append(o.byScope, nil)
}

// AddPool registers a pool or Windows set, whose scope ID must be the next.
func (o *Observer) AddPool(scope *kube.Scope, name string, replicas int32) {
	c := o.clusters[scope.Parent().ID()]
	p := &pool{Observer: o, scope: scope, name: name, initial: replicas, cluster: c, windows: c.budget != nil}
	if p.budget = c.budget; p.budget == nil {
		p.budget = &p.ownBudget
	}
	p.budget.pools = append(p.budget.pools, p)
	o.clusters, o.byScope, o.pools = append(o.clusters, c), append(o.byScope, p), append(o.pools, p)
}

// Begin ends the set-up, which is not measured.
func (o *Observer) Begin() {
	o.begun = true
	for _, p := range o.pools {
		p.metrics, p.causes = record.Values{}, nil
		if t := p.target; t != nil {
			t.counted, t.initial = true, true
		}
		p.update()
		p.drawAll()
	}
}

// Progress returns when any pool's outstanding work last reached a new low.
func (o *Observer) Progress() time.Duration { return o.progress }

func (o *Observer) now() time.Duration { return o.kernel.Now() }

func (o *Observer) pool(scope *kube.Scope) *pool { return o.byScope[scope.ID()] }

// An act is a moment, and the step of the trace that it was.
type act struct {
	at   time.Duration
	step kube.StepID
}

func (o *Observer) act() act { return act{o.now(), o.server.Cause()} }

// report counts a violation, or a blocked pool.
func (p *pool) report(metric record.Metric, object string, behind act, message string) {
	if p.begun {
		p.metrics[metric]++
		p.findings = append(p.findings, record.Finding{
			Metric: metric, At: p.now(), Pool: p.name, Object: object, Message: message, Since: behind.at, Cause: behind.step,
		})
	}
}

// Finish judges how the run has ended, and fills in the outcome. lasting names
// the fault, if any, that still hinders a scope's controllers.
func (o *Observer) Finish(outcome *record.Outcome, lasting func(*kube.Scope) string) {
	outcome.Pools = make([]record.Pool, len(o.pools))
	for i, p := range o.pools {
		p.finish(lasting)
		m, work := &p.metrics, p.scope.Work()
		for metric := range record.Violations {
			m[record.Violations] += m[metric]
		}
		m[record.APIWrites], m[record.Reconciles], m[record.PeakExtraMachines] = work.Writes, work.Reconciles, m[record.PeakSurge]
		slices.Sort(p.causes)
		outcome.Pools[i] = record.Pool{Name: p.name, Replicas: p.initial, Metrics: *m, Causes: slices.Compact(p.causes)}
		outcome.Metrics.Include(m)
	}
	fleet := &outcome.Metrics
	for _, c := range o.clusters {
		if b := c.budget; b != nil {
			fleet[record.PeakUnavailable] = max(fleet[record.PeakUnavailable], int64(b.unavailable.peak))
			fleet[record.PeakSurge] = max(fleet[record.PeakSurge], int64(b.surge.peak))
			fleet[record.PeakUpgradeLabels] = max(fleet[record.PeakUpgradeLabels], int64(b.labels.peak))
		}
	}
	fleet[record.PeakExtraMachines] = int64(o.extra.peak)
	for name, g := range o.byType {
		outcome.Extra = append(outcome.Extra, record.Extra{InstanceType: name, Machines: int(g.peak)})
	}
	slices.SortFunc(outcome.Extra, func(a, b record.Extra) int { return cmp.Compare(a.InstanceType, b.InstanceType) })
	outcome.Findings, outcome.Trace = o.findings, o.timeline
}

func plural(n int32, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
