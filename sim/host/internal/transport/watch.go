package transport

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	apiwatch "k8s.io/apimachinery/pkg/watch"

	"github.com/rollsim/rollsim/sim/host/internal/actor"
	"github.com/rollsim/rollsim/sim/host/internal/apiserver"
	"github.com/rollsim/rollsim/sim/host/internal/fault"
)

// A Sink takes the events of a watch. Each call is a step, and must not block.
type Sink interface {
	Deliver(apiserver.Event)
	// End is called at most once, and last.
	End()
}

type sinkKey struct{}

// WithSink makes a watch that is begun with the context deliver to sink, and leave
// its HTTP body empty. That saves framing each event, and parsing it three times.
func WithSink(ctx context.Context, sink Sink) context.Context {
	return context.WithValue(ctx, sinkKey{}, sink)
}

type watch struct {
	network  *Network
	conn     *Conn
	caller   *actor.Actor
	resource schema.GroupResource
	sink     Sink
	// abandoned reports whether the client has stopped listening.
	abandoned func() bool
	stop      func()
	ended     bool
	// lastDue is when the latest event arrives. No later one may overtake it.
	lastDue time.Duration
}

func (c *Conn) watch(n *Network, caller *actor.Actor, r *http.Request, request apiserver.Request) *http.Response {
	response := n.respond(caller, r, apiserver.Response{Code: http.StatusOK})
	ctx := r.Context()
	sink, direct := ctx.Value(sinkKey{}).(Sink)
	if !direct {
		body := newStream(ctx, c.closed)
		ctx, sink = body.ctx, body
		response.Body, response.ContentLength = body, -1
	}
	w := &watch{
		network:   n,
		conn:      c,
		caller:    caller,
		resource:  request.Resource.GroupResource(),
		sink:      sink,
		abandoned: func() bool { return c.Closed() || ctx.Err() != nil },
	}
	var err error
	if w.stop, err = n.Server.Watch(request, w.send); err != nil {
		return n.respond(caller, r, apiserver.Failure(err))
	}
	n.watches = append(slices.DeleteFunc(n.watches, func(old *watch) bool { return old.ended }), w)
	if seconds, _ := strconv.Atoi(request.Query.Get("timeoutSeconds")); seconds > 0 {
		n.Scheduler.After(time.Duration(seconds)*time.Second, caller.Name, w.end)
	}
	return response
}

func (w *watch) send(event apiserver.Event) {
	scheduler := w.network.Scheduler
	due := max(scheduler.Now(), w.lastDue)
	if !w.caller.Immune && !w.abandoned() && event.Type != apiwatch.Error && event.Type != apiwatch.Bookmark {
		effect := w.network.Environment.Event(w.caller.Process, w.resource, event)
		if effect.Fault == fault.Lag {
			w.conn.lag(w.resource, effect.For)
		}
		due = max(due, scheduler.In(effect.Delay), w.conn.lagEnds[w.resource])
	}
	w.lastDue = due
	scheduler.After(due-scheduler.Now(), w.caller.Name, func() {
		if w.abandoned() {
			w.end()
		}
		if w.ended {
			return
		}
		if event.Type == apiwatch.Error {
			w.end()
		}
		w.sink.Deliver(event)
	})
}

// end drops the events that are on their way, and tells the client in a step of its own.
func (w *watch) end() {
	if !w.ended {
		w.ended = true
		w.stop()
		w.network.Scheduler.After(0, w.caller.Name, w.sink.End)
	}
}

// A stream is the HTTP body of a watch, for clients other than our informers.
type stream struct {
	ctx    context.Context
	cancel context.CancelFunc
	closed <-chan struct{}
	more   chan struct{}

	mu     sync.Mutex
	frames bytes.Buffer
	ended  bool
}

func newStream(ctx context.Context, closed <-chan struct{}) *stream {
	s := &stream{closed: closed, more: make(chan struct{}, 1)}
	s.ctx, s.cancel = context.WithCancel(ctx)
	return s
}

func (s *stream) Deliver(event apiserver.Event) { s.change(func() { s.frames.Write(event.Frame()) }) }

func (s *stream) End() { s.change(func() { s.ended = true }) }

func (s *stream) change(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
	select {
	case s.more <- struct{}{}:
	default:
	}
}

func (s *stream) Read(p []byte) (int, error) {
	for {
		s.mu.Lock()
		n, err := s.frames.Read(p)
		ended := s.ended
		s.mu.Unlock()
		if err == nil || ended {
			return n, err
		}
		select {
		case <-s.more:
		case <-s.ctx.Done():
			return 0, io.EOF
		case <-s.closed:
			return 0, io.EOF
		}
	}
}

func (s *stream) Close() error {
	s.cancel()
	return nil
}
