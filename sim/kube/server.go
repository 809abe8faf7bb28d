package kube

import (
	"context"
	"errors"
	"time"

	"github.com/rollsim/rollsim/sim"
)

// The errors that calls return.
var (
	ErrNotFound      = errors.New("not found")
	ErrAlreadyExists = errors.New("already exists")
	ErrConflict      = errors.New("conflict")
	ErrInvalid       = errors.New("invalid")
	ErrInternal      = errors.New("internal error")
	ErrUnavailable   = errors.New("service unavailable")
	ErrTimeout       = errors.New("timeout")
	ErrThrottled     = errors.New("too many requests")
)

// IgnoreNotFound returns nil for [ErrNotFound], and any other error as it is.
func IgnoreNotFound(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// An API is one of a namespace's API servers.
type API uint8

// A kind is served by the API server of the cluster that runs the controllers,
// or by that of a cluster which they manage.
const (
	Local API = iota
	Remote
	apiCount
)

// Config holds a server's settings.
type Config struct {
	Seed    sim.Seed
	Latency sim.Distribution // of a call
	Lag     sim.Distribution // of a watch event
	// CachedListsFail lets call faults strike cached lists.
	CachedListsFail bool
	// EveryResync runs even the resyncs that can find nothing to do. It changes
	// no write, and exists to prove that.
	EveryResync bool
	// OnStrike, if set, hears that a fault holds up a scope's controllers until some time.
	OnStrike func(scope *Scope, until time.Duration)
	// OnDelay, if set, hears exactly who is behind, on what, and for how long.
	OnDelay func(Delay)
}

// A Server is the API servers of one world. Until Begin is called it is being
// set up: calls and watches take no time, and nothing is counted.
type Server struct {
	kernel  *sim.Kernel
	config  Config
	begun   bool
	scopes  []*Scope
	outside client

	version    uint32
	digest     uint64
	observers  [][]func(before, after *Meta) // by kind
	collector  collector
	faults     faults
	spare      []*delivery
	spareItems []*item
	edits      editCheck

	running *item  // the reconcile that has the processor
	writer  string // the controller whose write is being stored
	cause   StepID
	tracer  *tracer
}

// NewServer returns an empty server.
func NewServer(kernel *sim.Kernel, config Config) *Server {
	s := &Server{kernel: kernel, config: config}
	s.outside = client{server: s, view: live}
	s.collector.init(s)
	return s
}

// Begin ends the set-up.
func (s *Server) Begin() {
	s.begun = true
	for _, scope := range s.scopes {
		scope.work = Work{}
	}
}

// NewScope adds a scope to a namespace or, if parent is nil, adds a namespace.
func (s *Server) NewScope(parent *Scope, name string) *Scope {
	scope := &Scope{id: len(s.scopes), name: name, parent: parent}
	seed := s.config.Seed
	if parent == nil {
		scope.ns = &namespace{root: scope, edits: &s.edits, views: firstCache}
	} else {
		scope.ns, parent.children = parent.ns, append(parent.children, scope)
		seed = seed.Key(parent.name)
	}
	seed = seed.Key(name)
	scope.random, scope.names = seed.Key("latency").Stream(), seed.Key("names").Stream()
	s.scopes = append(s.scopes, scope)
	return scope
}

// Scopes returns every scope, by ID.
func (s *Server) Scopes() []*Scope { return s.scopes }

// Outside returns the context of someone who is no controller. Its reads are
// live, and its calls take no time and meet no fault.
func (s *Server) Outside() context.Context { return &s.outside }

// Writer names the controller whose write an observer is hearing of. It is
// empty for a write from outside.
func (s *Server) Writer() string { return s.writer }

// Digest hashes every write stored since Begin, and its time.
func (s *Server) Digest() uint64 { return s.digest }

// commit stores after in the slot, or empties it if after is nil, and tells
// observers and watchers. Only Kind.storable may have allocated after.
func (s *Server) commit(slot *slot, after *Meta) {
	k, before := slot.table.kind, slot.stored()
	s.version++
	object := before
	if after != nil {
		after.ResourceVersion.n, object = s.version, after
		k.seal(after)
	}
	slot.set(live, after)
	if s.begun {
		s.digest = mix(mix(s.digest, uint64(s.kernel.Now())), uint64(object.UID)<<32|uint64(object.Scope.id))
		s.digest = k.layout.hash(s.digest, before, after)
	}
	cause := s.cause
	if s.tracer != nil {
		s.cause = s.tracer.write(k, before, after)
	}
	s.collector.notice(slot, before, after)
	s.publish(slot, object.Scope, after)
	if k.id < len(s.observers) {
		writer := s.writer
		for _, observe := range s.observers[k.id] {
			observe(before, after)
			s.writer = writer // an observer may write too
		}
	}
	s.cause = cause
}
