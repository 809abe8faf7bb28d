package clusterapi

import (
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/host"
	"github.com/rollsim/rollsim/sim/kube"
)

// requestDeadline is how long a call that times out holds its caller.
const requestDeadline = time.Minute

var apiErrors = map[spec.APIError]*apierrors.StatusError{
	spec.Unavailable: apierrors.NewServiceUnavailable("service unavailable"),
	spec.Timeout:     apierrors.NewTimeoutError("the request did not complete in time", 0),
	spec.Throttled:   apierrors.NewTooManyRequests("too many requests", 0),
	spec.Conflict:    apierrors.NewConflict(schema.GroupResource{}, "", errors.New("the object has been modified")),
}

// errPodStays is how a disruption budget refuses an eviction. The model says when a node's pod goes.
var errPodStays = apierrors.NewTooManyRequests("the pod cannot be evicted yet", 0)

// errPodGone is the answer if the pod goes within evictionTurn, in which the model ends a drain that takes no time.
var errPodGone = apierrors.NewNotFound(schema.GroupResource{Resource: "pods"}, "")

const evictionTurn = time.Millisecond

// A fault is one of the scenario's, while it is in force.
type fault struct {
	engine.Fault
	random        sim.Stream
	seen, strikes int
	ended         chan struct{} // closed at its end
}

// An occasion is a call or a watch event that a fault might strike.
type occasion struct {
	pool       *pool
	controller spec.Controller
	verb       kube.Verb
	resource   spec.Resource
}

// strike reports whether the fault strikes, and counts that.
func (f *fault) strike(o occasion) bool {
	matches := slices.Contains(f.Pools, o.pool.index) && (f.Controller == "" || f.Controller == o.controller) &&
		(f.Verb == "" || f.Verb == o.verb) && (f.Resource == "" || f.Resource == o.resource)
	if !matches || f.Count > 0 && f.strikes >= f.Count {
		return false
	}
	if f.seen++; f.seen <= f.Skip || f.Rate > 0 && !f.random.Chance(f.Rate) {
		return false
	}
	f.strikes++
	return true
}

func (r *run) beginFault(f engine.Fault) error {
	if !slices.Contains([]spec.FaultKind{spec.APIErrors, spec.CacheLag, spec.APIOutage, spec.Restart}, f.Kind) {
		return fmt.Errorf("no such kind of fault as %q", f.Kind)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.faults = append(r.faults, &fault{Fault: f, random: sim.Seed(f.Seed).Stream(), ended: make(chan struct{})})
	return nil
}

func (r *run) endFault(id int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.faults, func(f *fault) bool { return f.ID == id }); i >= 0 {
		close(r.faults[i].ended)
		r.faults = slices.Delete(r.faults, i, i+1)
	}
}

// outage returns a fault that has one of a cluster's API servers down, or nil.
func (r *run) outage(c *cluster, api spec.API) *fault {
	return r.firstFault(func(f *fault) bool {
		return f.Kind == spec.APIOutage && f.API == api && slices.Contains(f.Clusters, c.index)
	})
}

func (r *run) firstFault(wanted func(*fault) bool) *fault {
	if i := slices.IndexFunc(r.faults, wanted); i >= 0 {
		return r.faults[i]
	}
	return nil
}

func (r *run) firstToStrike(kind spec.FaultKind, o occasion) *fault {
	return r.firstFault(func(f *fault) bool { return f.Kind == kind && f.strike(o) })
}

// onCall decides how long a call takes, and what becomes of it.
func (r *run) onCall(call host.Call) host.Effect {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.byID[call.Process]
	if c == nil || !r.begun {
		return host.Effect{}
	}
	var effect host.Effect
	if p := c.reconciledPool(call.Actor); p != nil {
		effect = r.fateOfReconcileCall(p, call)
	}
	effect.Delay = draw(r.setup.APILatency, &r.latencies)
	return effect
}

func (r *run) fateOfReconcileCall(p *pool, call host.Call) host.Effect {
	if call.Verb.Writes() {
		p.work.Writes++
	} else {
		p.work.Reads++
	}
	e := eventBy(call.Actor, call.At, p, call.Name)
	e.Verb, e.Resource = kube.Verb(call.Verb), resourceOf(call.Kind.Kind)
	if call.Creates {
		e.Verb = kube.Create
	}
	o := occasion{pool: p, controller: e.Controller, verb: e.Verb, resource: e.Resource}
	caller := p.cluster.reconciles[reconcileKey{call.Controller, call.Request}]
	evicts := call.Subresource == "eviction"

	if f := r.outage(p.cluster, apiOf(pluralOf(call.Kind.Kind))); f != nil {
		return failCall(caller, e, f, spec.Unavailable, false)
	}
	if f := r.firstToStrike(spec.APIErrors, o); f != nil {
		return failCall(caller, e, f, f.Error, f.Applied && call.Verb.Writes() && !evicts)
	}
	if evicts {
		e.Kind = engine.DrainBegun
		caller.refusal = &refusal{err: errPodStays, hold: evictionTurn, event: e, evicting: machineName{p, call.Name}}
		return host.Effect{Fault: host.Fail}
	}
	if !call.Verb.Writes() || p.cluster.crash != nil {
		return host.Effect{}
	}
	if f := r.firstToStrike(spec.Restart, o); f != nil {
		e.Kind, e.Fault = engine.Crashed, f.ID
		p.cluster.crash = &e
		return host.Effect{Fault: host.Restart, For: forever} // the model says when it starts again
	}
	return host.Effect{}
}

// failCall completes the event, and leaves it with the caller.
func failCall(caller *reconciliation, e engine.Event, f *fault, answer spec.APIError, applied bool) host.Effect {
	e.Kind, e.Fault = engine.CallFailed, f.ID
	if answer == spec.Timeout {
		e.Delay = requestDeadline
	}
	caller.refusal = &refusal{err: apiErrors[answer], hold: e.Delay, event: e}
	if applied {
		return host.Effect{Fault: host.Lose}
	}
	return host.Effect{Fault: host.Fail}
}

// noteDeath reports a crash once its call has arrived, and has killed the manager.
func (r *run) noteDeath(c *cluster) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c.crash != nil {
		r.report(*c.crash)
		c.crash = nil
	}
}

// forgetCrash is for a manager that is stopped before its fatal call arrives.
func (r *run) forgetCrash(c *cluster) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c.crash = nil
}

// onEvent decides how long a write takes to reach a cache.
func (r *run) onEvent(event host.Event) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.byID[event.Process]
	if c == nil || !r.begun {
		return 0
	}
	if r.outage(c, apiOf(pluralOf(event.Kind.Kind))) != nil {
		c.breakWatches(event.Kind.Kind) // the event is lost, and the cache lists again once it can
		return 0
	}
	usual := draw(r.setup.CacheLag, &r.lags)
	p := c.poolOf(event.Kind.Kind, event.Name)
	if p == nil {
		return usual
	}
	o := occasion{pool: p, resource: resourceOf(event.Kind.Kind)}
	var longest time.Duration
	for _, f := range r.faults {
		if f.Kind == spec.CacheLag && f.strike(o) {
			longest = max(longest, f.Lag)
			r.report(engine.Event{Kind: engine.EventDelayed, Pool: p.index, Name: event.Name, Fault: f.ID, Resource: o.resource, Delay: usual + f.Lag})
		}
	}
	return usual + longest
}

func draw(values engine.Quantiles, random *sim.Stream) time.Duration {
	return values[random.IntN(len(values))]
}
