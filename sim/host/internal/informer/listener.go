package informer

import (
	"sync"

	"k8s.io/client-go/tools/cache"
)

// stored is what client-go's stores and handlers take: an object, or a tombstone.
type stored = any

// A notice is an add if old is nil, a delete if current is nil, and else an update.
type notice struct {
	old, current stored
	initial      bool
}

// A listener calls one handler from a goroutine of its own, as client-go does. A
// handler may therefore call the API, or wait for another cache.
type listener struct {
	informer *Informer
	handler  cache.ResourceEventHandler
	resyncs  bool
	more     chan struct{}
	// caughtUp is closed when the handler has heard of the whole first list.
	caughtUp chan struct{}

	mu             sync.Mutex
	pending        []notice
	initialPending int
}

func newListener(informer *Informer, handler cache.ResourceEventHandler, resyncs bool) *listener {
	return &listener{informer: informer, handler: handler, resyncs: resyncs, more: make(chan struct{}, 1), caughtUp: make(chan struct{})}
}

// HasSynced reports whether the handler has heard of the whole first list.
func (l *listener) HasSynced() bool { return isClosed(l.caughtUp) }

// checkCaughtUp must be called with mu held.
func (l *listener) checkCaughtUp() {
	if l.initialPending == 0 && l.informer.HasSynced() && !l.HasSynced() {
		close(l.caughtUp)
	}
}

func (l *listener) add(notices ...notice) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pending = append(l.pending, notices...)
	for _, n := range notices {
		if n.initial {
			l.initialPending++
		}
	}
	l.checkCaughtUp()
	select {
	case l.more <- struct{}{}:
	default:
	}
}

func (l *listener) run() {
	for {
		select {
		case <-l.informer.stopped:
			return
		case <-l.more:
		}
		l.mu.Lock()
		notices := l.pending
		l.pending = nil
		l.mu.Unlock()
		for _, n := range notices {
			l.tell(n)
		}
	}
}

func (l *listener) tell(n notice) {
	switch {
	case n.old == nil:
		l.handler.OnAdd(n.current, n.initial)
	case n.current == nil:
		l.handler.OnDelete(n.old)
	default:
		l.handler.OnUpdate(n.old, n.current)
	}
	if n.initial {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.initialPending--
		l.checkCaughtUp()
	}
}
