package kube

import (
	"slices"
	"time"

	"github.com/rollsim/rollsim/sim"
)

// A Trigger decides when a fault strikes.
type Trigger struct {
	From, To time.Duration
	Scopes   []bool // by ID; nil for all
	// Of the occasions that match, the first Skip pass. Each later one is struck
	// with probability Rate (zero means all), at most Count (zero means no limit).
	Rate        float64
	Count, Skip int
	Random      sim.Stream

	Step    StepID // the fault's own step in a trace
	Strikes int
	seen    int
}

// Covers reports whether the fault is in force in a scope at some time.
func (t *Trigger) Covers(scope *Scope, at time.Duration) bool {
	return at >= t.From && at < t.To && (t.Scopes == nil || t.Scopes[scope.id])
}

// Strike reports whether the fault strikes one occasion, and counts it.
func (t *Trigger) Strike(scope *Scope, at time.Duration) bool {
	if !t.Covers(scope, at) || t.Count > 0 && t.Strikes >= t.Count {
		return false
	}
	if t.seen++; t.seen <= t.Skip || t.Rate > 0 && !t.Random.Chance(t.Rate) {
		return false
	}
	t.Strikes++
	return true
}

// step returns the step of a fault that may be nil.
func (t *Trigger) step() StepID {
	if t == nil {
		return 0
	}
	return t.Step
}

// A Filter narrows a fault to some calls or events. Empty fields match all.
type Filter struct {
	Process, Controller, Resource string
	Verb                          Verb
}

func (f *Filter) matches(process, controller, resource string, verb Verb) bool {
	return (f.Process == "" || f.Process == process) && (f.Controller == "" || f.Controller == controller) &&
		(f.Resource == "" || f.Resource == resource) && (f.Verb == "" || f.Verb == verb)
}

// A CallFault makes writes and live reads fail.
type CallFault struct {
	*Trigger
	Filter
	Err     error
	Applied bool // a write is stored all the same
}

// A LagFault delays watch events, and those behind them.
type LagFault struct {
	*Trigger
	Filter
	Lag time.Duration
}

// A CrashFault stops a process right after one of its writes.
type CrashFault struct {
	*Trigger
	Filter
	Crash func(*Process) // must stop it
}

type faults struct {
	calls   []*CallFault
	lags    []*LagFault
	crashes []*CrashFault
}

// FailCalls adds a fault.
func (s *Server) FailCalls(f CallFault) { s.faults.calls = append(s.faults.calls, &f) }

// DelayEvents adds a fault.
func (s *Server) DelayEvents(f LagFault) { s.faults.lags = append(s.faults.lags, &f) }

// CrashAfterWrites adds a fault.
func (s *Server) CrashAfterWrites(f CrashFault) { s.faults.crashes = append(s.faults.crashes, &f) }

// Interrupt takes one of a namespace's API servers down until t.To. Its caches
// freeze meanwhile, and then relist.
func (s *Server) Interrupt(ns *Scope, api API, t *Trigger) {
	n := ns.ns
	n.outages[api] = append(n.outages[api], t)
	s.notifyStrike(ns, t.To)
	s.report(Delay{Cause: Outage, Scope: ns, From: s.kernel.Now(), Until: t.To, Trigger: t, API: api})
	s.kernel.At(t.To, func() {
		n.outages[api] = slices.DeleteFunc(n.outages[api], func(o *Trigger) bool { return o == t })
		if n.outage(api) == nil {
			s.cause = t.Step
			s.relist(n, api)
		}
	})
}

// outage returns a fault that has the API server down, or nil.
func (n *namespace) outage(api API) *Trigger {
	if len(n.outages[api]) == 0 {
		return nil
	}
	return n.outages[api][0]
}

func (s *Server) notifyStrike(scope *Scope, until time.Duration) {
	if s.config.OnStrike != nil {
		s.config.OnStrike(scope, until)
	}
}

func (fs *faults) strikeCall(c *client, k *kind, verb Verb, scope *Scope) *CallFault {
	now := c.server.kernel.Now()
	for _, f := range fs.calls {
		if f.Covers(scope, now) && f.matches(c.process.name, c.name, k.Resource, verb) && f.Strike(scope, now) {
			c.server.notifyStrike(scope, now)
			return f
		}
	}
	return nil
}

func (fs *faults) strikeEvent(p *Process, k *kind, scope *Scope) (lag time.Duration, fault *Trigger) {
	now := p.server.kernel.Now()
	for _, f := range fs.lags {
		if f.Covers(scope, now) && f.matches(p.name, "", k.Resource, "") && f.Strike(scope, now) && f.Lag >= lag {
			lag, fault = f.Lag, f.Trigger
		}
	}
	if lag > 0 {
		p.server.notifyStrike(scope.Parent(), now+lag) // it holds up the namespace's whole watch
	}
	return lag, fault
}

func (fs *faults) crashAfterWrite(c *client, scope *Scope) {
	s := c.server
	for _, f := range fs.crashes {
		if f.matches(c.process.name, c.name, "", "") && f.Strike(scope, s.kernel.Now()) {
			s.kernel.After(0, func() { f.Crash(c.process) }) // a process cannot be killed from inside
			c.sleep(sim.Never)
		}
	}
}
