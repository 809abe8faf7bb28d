package apiserver

import (
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rollsim/rollsim/sim/host/internal/apiserver/jsonmap"
)

// An Event is one item of a watch. One of type Error holds a Status, and is the last.
type Event struct {
	Type watch.EventType
	// JSON is the object. It is shared: do not change it.
	JSON            []byte
	ResourceVersion uint64
	Kind            schema.GroupVersionKind
	Namespace, Name string
}

// Frame is the event as a line of a watch's HTTP body.
func (e Event) Frame() []byte {
	return slices.Concat([]byte(`{"type":"`+e.Type+`","object":`), e.JSON, []byte("}\n"))
}

type watcher struct {
	*call
	selector selector
	deliver  func(Event)
	stopped  bool
}

// Watch calls deliver for each change after the request's resourceVersion: for those that are past before it
// returns, and for the others as they are stored. Too old a version gets an Error event with 410 Gone.
// Ending the watch after timeoutSeconds is left to the caller.
func (s *Server) Watch(request Request, deliver func(Event)) (stop func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c, err := s.newCall(request)
	if err != nil {
		return nil, err
	}
	w := &watcher{call: c, deliver: deliver}
	if w.selector, err = c.parseSelector(); err != nil {
		return nil, err
	}
	from, err := s.parseRevision(c)
	if err != nil {
		return nil, err
	}
	t := s.table(c.resource)
	t.watchers = append(t.watchers, w)
	s.catchUp(w, from)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.stop(w)
	}, nil
}

func (s *Server) catchUp(w *watcher, from uint64) {
	t := s.table(w.resource)
	initial := w.Query.Get("sendInitialEvents")
	switch {
	case initial == "true", initial == "" && from == 0:
		for _, o := range inNamespace(t.objects, w.Namespace) {
			s.notify(w, change{event: watch.Added, revision: s.revision, current: o})
		}
		if initial == "true" {
			s.send(w, watch.Bookmark, s.revision, newObject(w.version, jsonmap.Map{
				"apiVersion": w.apiVersion, "kind": w.kind.Kind,
				"metadata": jsonmap.Map{
					"resourceVersion": fmt.Sprint(s.revision),
					"annotations":     jsonmap.Map{metav1.InitialEventsAnnotationKey: "true"},
				},
			}))
		}
	case from == 0:
	case from < t.forgotten:
		s.fail(w, tooOld(from, t))
	default:
		for _, change := range slices.Clone(t.history) {
			if change.revision > from {
				s.notify(w, change)
			}
		}
	}
}

func tooOld(revision uint64, t *table) error {
	return apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", revision, t.forgotten))
}

// Compact forgets all history, so that a client whose watch has missed a change must list again.
func (s *Server) Compact() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.tables {
		if len(t.history) > 0 {
			t.forgotten, t.history = t.history[len(t.history)-1].revision, nil
		}
	}
}

// notify passes on a change as the watcher's selector makes it look: an object that enters is added, and one
// that leaves is deleted, in the last state that matched.
func (s *Server) notify(w *watcher, change change) {
	current, err := s.selected(w.call, w.selector, change.current)
	if err != nil {
		s.fail(w, err)
		return
	}
	event := change.event
	if event == watch.Modified && !w.selector.empty() {
		previous, err := s.selected(w.call, w.selector, change.previous)
		switch {
		case err != nil:
			s.fail(w, err)
			return
		case previous == nil:
			event = watch.Added
		case current == nil:
			event, current = watch.Deleted, newObject(w.version, shallowCopy(previous.Object))
			current.SetResourceVersion(change.current.GetResourceVersion())
		}
	}
	if current != nil {
		s.send(w, event, change.revision, current)
	}
}

func (s *Server) send(w *watcher, event watch.EventType, revision uint64, o *object) {
	if w.stopped {
		return
	}
	e := Event{Type: event, JSON: s.render(w.call, o), ResourceVersion: revision, Kind: w.kind, Namespace: o.key.Namespace, Name: o.key.Name}
	s.unlocked(func() { w.deliver(e) })
}

func (s *Server) fail(w *watcher, err error) {
	if w.stopped {
		return
	}
	s.stop(w)
	e := Event{Type: watch.Error, JSON: Failure(err).Body, ResourceVersion: s.revision, Kind: w.kind}
	s.unlocked(func() { w.deliver(e) })
}

func (s *Server) stop(w *watcher) {
	w.stopped = true
	t := s.table(w.resource)
	t.watchers = slices.DeleteFunc(t.watchers, func(other *watcher) bool { return other == w })
}
