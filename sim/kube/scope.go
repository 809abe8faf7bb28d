package kube

import (
	"time"

	"github.com/rollsim/rollsim/sim"
)

// A Scope is a namespace, or the objects within one that share a label, such as
// those of one pool. Lists and faults select by scope, and each scope has its
// own stream of latencies.
type Scope struct {
	id       int
	name     string
	ns       *namespace
	tables   []*table // by kind
	random   sim.Stream
	work     Work
	parent   *Scope
	children []*Scope
	names    sim.Stream
	memories []memory

	firstTables [24]*table // as many as the model has kinds
}

// Work counts what controllers have done.
type Work struct {
	Writes, Reads, Reconciles int64 // Reads counts live ones only
}

// ID numbers the server's scopes from zero.
func (s *Scope) ID() int { return s.id }

// Name returns the scope's own name.
func (s *Scope) Name() string { return s.name }

// Parent returns the namespace that holds the scope; a namespace returns itself.
func (s *Scope) Parent() *Scope { return s.ns.root }

// Children returns the scopes within a namespace.
func (s *Scope) Children() []*Scope { return s.children }

// Key returns the key of the object that has the scope's own name.
func (s *Scope) Key() Key { return Key{s, s.name} }

// Work returns what controllers have done to this scope, without its children.
func (s *Scope) Work() Work { return s.work }

func (s *Scope) String() string {
	if s.parent == nil {
		return s.name
	}
	return s.parent.name + "/" + s.name
}

// GenerateName returns prefix with a random suffix, as the API server would.
func (s *Scope) GenerateName(prefix string) string {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789"
	suffix := [6]byte{'-'}
	for i, n := 1, s.names.Uint64(); i < len(suffix); i, n = i+1, n/uint64(len(alphabet)) {
		suffix[i] = alphabet[n%uint64(len(alphabet))]
	}
	return prefix + string(suffix[:])
}

// A namespace is what a root scope shares with its children: their watches.
type namespace struct {
	root    *Scope
	edits   *editCheck // the server's
	views   int        // one more than the highest view in use
	outages [apiCount][]*Trigger
	cached  perView[kindSet] // each process's, here so that a write need not visit it
	// inChildren holds the kinds of which some child scope has a table. A list of any other need not visit the children.
	inChildren kindSet
	watchers   perView[watcher] // a view that no process has here has a zero watcher
}

// A watcher is one process's connection to one namespace.
type watcher struct {
	process  *Process
	place    int              // among the process's namespaces, from 1
	listed   [apiCount]uint32 // events up to this version are covered by a list
	arrivals []arrival
	drawnAt  time.Duration // writes of one instant share a lag, so that an atomic change stays so
	lag      time.Duration
	// laggedBy is the last fault to have delayed an event, and so those behind it.
	laggedBy *Trigger
}

// holders returns the children that may hold objects of a kind.
func (s *Scope) holders(k *kind) []*Scope {
	if !s.ns.inChildren.has(k) {
		return nil
	}
	return s.children
}
