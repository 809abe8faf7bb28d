// Package transport carries HTTP requests to the API server in memory, one to a
// step, and is where latency and faults come in.
package transport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/rollsim/rollsim/sim/host/internal/actor"
	"github.com/rollsim/rollsim/sim/host/internal/apiserver"
	"github.com/rollsim/rollsim/sim/host/internal/fault"
	"github.com/rollsim/rollsim/sim/host/internal/sched"
)

var errRefused = &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}

// An Effect is what happens to a call or an event. The zero Effect is nothing.
type Effect struct {
	Delay time.Duration
	Fault fault.Kind
	For   time.Duration
}

// An Environment decides what happens on the network. Its methods but Fail are called one at a time.
type Environment interface {
	// Call is asked when a process sends any request. The delay is the whole latency.
	Call(*actor.Actor, apiserver.Request) Effect
	// Event is asked when an event sets out for a watch. It can only meet a lag.
	Event(process string, resource schema.GroupResource, event apiserver.Event) Effect
	// Restart kills a process, which closes its Conn.
	Restart(process string, down time.Duration)
	// Fail ends the run.
	Fail(error)
}

// A Network joins the processes of a run to its API server.
type Network struct {
	Scheduler   *sched.Scheduler
	Server      *apiserver.Server
	Environment Environment
	// Caller is the actor whose request the server is carrying out.
	Caller *actor.Actor

	outageEnd time.Duration
	watches   []*watch
}

// StartOutage refuses calls for a while, and breaks every watch but the script's.
func (n *Network) StartOutage(length time.Duration) {
	n.outageEnd = max(n.outageEnd, n.Scheduler.In(length))
	for _, w := range n.watches {
		if !w.caller.Immune {
			w.end()
		}
	}
	// As after a restart of a real server, a watch cannot resume where it broke.
	n.Server.Compact()
}

// InOutage reports whether the API server is down.
func (n *Network) InOutage() bool { return n.Scheduler.Now() < n.outageEnd }

// Release frees the server and its objects, when every Conn has been released.
func (n *Network) Release() { n.Server, n.watches = nil, nil }

// A Conn is the way to the API server for one life of a process.
type Conn struct {
	// network is nil once the run is over, so that a leaked goroutine keeps little alive.
	network   atomic.Pointer[Network]
	scheduler *sched.Scheduler
	owner     *actor.Actor
	closed    chan struct{}
	lagEnds   map[schema.GroupResource]time.Duration
}

// Connect returns a connection whose calls are the owner's, unless their context names an actor.
func (n *Network) Connect(owner *actor.Actor) *Conn {
	c := &Conn{
		scheduler: n.Scheduler,
		owner:     owner,
		closed:    make(chan struct{}),
		lagEnds:   map[schema.GroupResource]time.Duration{},
	}
	c.network.Store(n)
	return c
}

// Config returns the configuration of a client that uses the connection.
func (c *Conn) Config() *rest.Config {
	return &rest.Config{
		Host:          "http://api.invalid",
		Transport:     c,
		UserAgent:     c.owner.Process,
		QPS:           -1,
		ContentConfig: rest.ContentConfig{ContentType: "application/json"},
	}
}

// Close kills the process: each of its goroutines ends at its next call or cached
// read. Returning an error would let it clean up, which a dead process cannot.
func (c *Conn) Close() {
	if !c.Closed() {
		close(c.closed)
	}
}

// Release lets go of the network, when the run is over.
func (c *Conn) Release() { c.network.Store(nil) }

// Closed reports whether the process is dead.
func (c *Conn) Closed() bool {
	select {
	case <-c.closed:
		return true
	default:
		return false
	}
}

// Park holds a goroutine that woke on a timer of its own until its turn, and ends one whose process is dead.
func (c *Conn) Park(ctx context.Context) {
	caller := actor.From(ctx, c.owner)
	if !c.scheduler.Stepping() {
		select {
		case <-c.scheduler.Yield(caller.Name):
		case <-c.closed:
		}
	}
	if c.Closed() && !caller.Webhook {
		runtime.Goexit()
	}
}

// RoundTrip waits for the call's step, and then carries it out on the caller's
// goroutine, where a webhook is free to make calls of its own.
func (c *Conn) RoundTrip(r *http.Request) (*http.Response, error) {
	caller := actor.From(r.Context(), c.owner)
	response, err := c.roundTrip(caller, r)
	if c.Closed() && !caller.Webhook {
		runtime.Goexit()
	}
	return response, err
}

func (c *Conn) roundTrip(caller *actor.Actor, r *http.Request) (*http.Response, error) {
	n, closed := c.network.Load(), c.closed
	if caller.Webhook && caller.Immune {
		closed = nil // The script's calls succeed even while a webhook's process is down.
	}
	if n == nil || closed != nil && c.Closed() {
		return nil, errRefused
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	request, err := n.Server.ParseRequest(r)
	if err != nil {
		return n.respond(caller, r, apiserver.Failure(err)), nil
	}
	request.Writer = caller.Process
	request.Context = actor.With(context.Background(), caller)

	var effect Effect
	arrived := make(chan struct{})
	n.Scheduler.Post(sched.Key{Source: caller.Name, Item: describe(request, r)}, func() {
		if !caller.Immune {
			effect = n.Environment.Call(caller, request)
		}
		n.Scheduler.After(effect.Delay, caller.Name, func() { close(arrived) })
	})
	select {
	case <-arrived:
		return c.arrive(n, caller, r, request, effect)
	case <-closed:
		return nil, errRefused
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
}

// describe tells apart the calls that the goroutines of one actor make together.
func describe(request apiserver.Request, r *http.Request) string {
	text := r.Method + request.Path + "?" + r.URL.RawQuery
	if request.Verb == apiserver.Create {
		text += string(request.Body)
	}
	return text
}

func (c *Conn) arrive(n *Network, caller *actor.Actor, r *http.Request, request apiserver.Request, effect Effect) (*http.Response, error) {
	if effect.Fault == fault.Outage {
		n.StartOutage(effect.For)
		return nil, errRefused
	}
	if n.InOutage() && !caller.Immune {
		return nil, errRefused
	}
	switch effect.Fault {
	case fault.Fail:
		return n.respond(caller, r, apiserver.Failure(apierrors.NewInternalError(errors.New("injected failure")))), nil
	case fault.Lag:
		c.lag(request.Resource.GroupResource(), effect.For)
	}
	if request.Verb == apiserver.Watch {
		return c.watch(n, caller, r, request), nil
	}

	n.Caller = caller
	response := n.Server.Do(request)
	answer := n.respond(caller, r, response)
	switch effect.Fault {
	case fault.Lose:
		answer = n.respond(caller, r, apiserver.Failure(apierrors.NewTimeoutError("injected loss of the response", 0)))
	case fault.Restart:
		n.Environment.Restart(caller.Process, effect.For)
		return nil, errRefused
	}
	return answer, nil
}

func (c *Conn) lag(resource schema.GroupResource, length time.Duration) {
	c.lagEnds[resource] = max(c.lagEnds[resource], c.scheduler.In(length))
}

func (n *Network) respond(caller *actor.Actor, r *http.Request, response apiserver.Response) *http.Response {
	if _, ok := errors.AsType[*apiserver.Unsupported](response.Err); ok {
		n.Environment.Fail(fmt.Errorf("%s: %w", caller.Name, response.Err))
	}
	return &http.Response{
		StatusCode:    response.Code,
		Header:        http.Header{"Content-Type": {"application/json"}},
		Body:          io.NopCloser(bytes.NewReader(response.Body)),
		ContentLength: int64(len(response.Body)),
		Request:       r,
	}
}
