package kube

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/rollsim/rollsim/sim"
)

const (
	requestDeadline = time.Minute              // how long a call that times out holds its caller
	cacheDeadline   = 10143 * time.Millisecond // how long AwaitCache waits: the sum of Cluster API's back-off
)

var errStopped = errors.New("the process has stopped")

// A client is the context of one controller's reconciles, or of the outside.
type client struct {
	server  *Server
	process *Process // nil outside
	name    string   // the controller's
	view    int
	fenced  bool // its process is dead, though deferred calls still run
}

type clientKey struct{}

// A client is never cancelled, and has no deadline: its process is killed instead.

func (*client) Deadline() (time.Time, bool) { return time.Time{}, false }

func (*client) Done() <-chan struct{} { return nil }

func (*client) Err() error { return nil }

// Value lets clientOf find the client under contexts derived from it.
func (c *client) Value(key any) any {
	if key == (clientKey{}) {
		return c
	}
	return nil
}

func clientOf(ctx context.Context) *client {
	if c, ok := ctx.(*client); ok {
		return c
	}
	if c, ok := ctx.Value(clientKey{}).(*client); ok {
		return c
	}
	panic("kube: the context is not a reconcile's")
}

// Now returns the virtual time.
func Now(ctx context.Context) time.Duration { return clientOf(ctx).server.kernel.Now() }

// Sleep blocks a reconcile, and its worker, for d. During the set-up it returns at once.
func Sleep(ctx context.Context, d time.Duration) { clientOf(ctx).sleep(d) }

// RequeueAfter asks for the key being reconciled to run again after d, which
// must be positive. The earliest request wins; an error from the reconcile cancels it.
func RequeueAfter(ctx context.Context, d time.Duration) {
	s := clientOf(ctx).server
	if it := s.running; it != nil && d > 0 {
		it.again = min(it.again, sim.Add(s.kernel.Now(), d))
	}
}

// Log says why the running reconcile does or omits something. A trace keeps its first remark.
func Log(ctx context.Context, words ...string) {
	if s := clientOf(ctx).server; s.tracer != nil && s.running != nil {
		s.tracer.log(words)
	}
}

// ControllerName returns the name of the controller that is reconciling.
func ControllerName(ctx context.Context) string { return clientOf(ctx).name }

func (c *client) sleep(d time.Duration) {
	s := c.server
	if !s.begun {
		return
	}
	if c.process != nil {
		c.process.stirred = true
	}
	running, cause := s.running, s.cause
	if running != nil {
		running.called = true
		if until := sim.Add(s.kernel.Now(), d); until-running.started > slowReconcile && until != sim.Never {
			running.heldUntil(until, nil)
		}
	}
	s.running = nil
	s.kernel.Sleep(d)
	s.running, s.cause = running, cause
}

// startInformer is for a kind that the process does not cache. The first read of one blocks while it is listed.
func (c *client) startInformer(k *kind) {
	if c.fenced {
		return
	}
	if it := c.server.running; it != nil {
		c.sleep(c.server.config.Latency.Draw(&it.key.Scope.random))
	}
	if !c.process.cached.has(k) {
		c.process.startInformer(k)
	}
}

func (c *client) get(k *kind, key Key) *Meta {
	if c.process != nil {
		if !c.process.cached.has(k) {
			c.startInformer(k)
		}
		if t := c.server.tracer; t != nil {
			t.read(k, key, c.view)
		}
	}
	return k.lookUp(key, c.view)
}

func (c *client) list(k *kind, scope *Scope) ([]*Meta, error) {
	if err := c.beginList(k, scope); err != nil {
		return nil, err
	}
	return k.list(scope, c.view), nil
}

// beginList is all of a cached list but its result: the wait for an informer, any fault, and the trace.
func (c *client) beginList(k *kind, scope *Scope) error {
	if c.process != nil && !c.process.cached.has(k) {
		c.startInformer(k)
	}
	s := c.server
	if c.process != nil && s.running != nil {
		if s.config.CachedListsFail {
			c.process.stirred = true // even an idle pass can now be struck
			if f := s.faults.strikeCall(c, k, List, scope); f != nil {
				return call{client: c, kind: k, verb: List, key: Key{Scope: scope}}.fail(f.Err, f.Trigger)
			}
		}
		if s.tracer != nil {
			s.tracer.readAll(k, scope, c.view)
		}
	}
	return nil
}

func (c *client) await(k *kind, scope *Scope) error {
	if c.process == nil {
		return nil
	}
	if !c.process.cached.has(k) {
		c.startInformer(k)
	}
	wait := *scope.ns.watchers.at(c.view).lastArrival(k) - c.server.kernel.Now()
	if wait > cacheDeadline || scope.ns.outage(k.API) != nil {
		c.sleep(cacheDeadline)
		return ErrTimeout
	}
	if wait >= 0 {
		c.sleep(wait)
	}
	return nil
}

// A call is a request that has reached the server.
type call struct {
	client *client
	kind   *kind
	verb   Verb
	key    Key
	fault  *CallFault // the write is to be applied, and then to fail
}

func (v Verb) writes() bool { return v != Get && v != List }

// send takes a request to the server, and returns an error if it ends there.
func (c *client) send(k *kind, verb Verb, key Key) (call, error) {
	s, scope := c.server, key.Scope
	request := call{client: c, kind: k, verb: verb, key: key}
	if c.process != nil {
		if c.fenced {
			return request, errStopped
		}
		outage := scope.ns.outage(k.API)
		c.sleep(s.config.Latency.Draw(&scope.random))
		if verb.writes() {
			scope.work.Writes++
		} else {
			scope.work.Reads++
		}
		if outage = cmp.Or(outage, scope.ns.outage(k.API)); outage != nil {
			return request, request.fail(ErrUnavailable, outage)
		}
		if f := s.faults.strikeCall(c, k, verb, scope); f != nil {
			if !f.Applied || !verb.writes() {
				return request, request.fail(f.Err, f.Trigger)
			}
			request.fault = f
		}
	}
	s.writer = c.name
	if s.tracer != nil {
		s.tracer.verb = verb
	}
	return request, nil
}

// finish turns the server's answer to a write into the caller's.
func (r call) finish(err error) error {
	c := r.client
	if c.process == nil {
		return err
	}
	c.server.faults.crashAfterWrite(c, r.key.Scope)
	switch {
	case r.fault != nil:
		return r.fail(r.fault.Err, r.fault.Trigger)
	case err != nil:
		return r.fail(err, nil)
	}
	return nil
}

// fail ends a call with an error. fault is nil if that is the server's own answer.
func (r call) fail(err error, fault *Trigger) error {
	s := r.client.server
	if s.tracer != nil {
		s.tracer.failure(r, err, fault.step())
	}
	var wait time.Duration
	if errors.Is(err, ErrTimeout) {
		wait = requestDeadline
	}
	if it := s.running; it != nil && fault != nil {
		it.failedBy = fault
		it.heldUntil(s.kernel.Now()+wait, fault)
	}
	if wait > 0 {
		s.notifyStrike(r.key.Scope, s.kernel.Now()+wait)
		r.client.sleep(wait)
	}
	return err
}
