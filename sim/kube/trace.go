package kube

import (
	"maps"
	"slices"
	"strings"
)

// A tracer records steps. The server has none unless Trace or TraceTo was called.
type tracer struct {
	server *Server
	last   StepID
	verb   Verb // of the call being applied

	// Without a sink, steps holds every step. With one, open holds the reconciles that have yet to return.
	steps []Step
	sink  func(StepID, *Step)
	open  map[StepID]*Step
	spare Step // lent to the sink, so that no step is allocated

	writes    map[tracedKey]*tracedObject
	unsettled map[tracedList][]Key
}

// Trace makes the server record every step from now on. It changes nothing else.
func (s *Server) Trace() {
	s.tracer = newTracer(s)
	s.tracer.steps = make([]Step, 1, 1024)
}

// TraceTo is Trace for a run that is too large to hold: the server keeps no step, and lends each to sink
// once it is complete. So a reconcile comes when it returns, after the steps that it caused.
// Call flush at the end, for those that never did.
func (s *Server) TraceTo(sink func(StepID, *Step)) (flush func()) {
	t := newTracer(s)
	t.sink, t.open, s.tracer = sink, map[StepID]*Step{}, t
	return func() {
		for _, id := range slices.Sorted(maps.Keys(t.open)) {
			t.close(id)
		}
	}
}

func newTracer(s *Server) *tracer {
	return &tracer{server: s, writes: map[tracedKey]*tracedObject{}, unsettled: map[tracedList][]Key{}}
}

// Steps returns the trace so far, by [StepID], or nil if there is none.
func (s *Server) Steps() []Step {
	if s.tracer == nil {
		return nil
	}
	return s.tracer.steps
}

// Cause returns the step to which whatever happens now is due.
func (s *Server) Cause() StepID { return s.cause }

// SetCause makes a step the cause of what follows.
func (s *Server) SetCause(step StepID) { s.cause = step }

// Note records a step at the present time, and makes it the cause of what follows.
func (s *Server) Note(step Step) StepID {
	if s.tracer != nil {
		s.cause = s.tracer.add(step)
	}
	return s.cause
}

// NoteOn records what happened to an object outside the API, as Note does.
func (s *Server) NoteOn(resource string, key Key, cause StepID, detail string) {
	if s.tracer != nil {
		s.Note(Step{Kind: StepPhysical, Cause: cause, Scope: key.Scope.String(), Resource: resource, Name: key.Name, Detail: detail})
	}
}

func (t *tracer) add(step Step) StepID {
	step.At = t.server.kernel.Now()
	t.last++
	switch {
	case t.sink == nil:
		t.steps = append(t.steps, step)
	case step.Kind == StepReconcile:
		t.open[t.last] = new(step)
	default:
		t.spare = step
		t.sink(t.last, &t.spare)
	}
	return t.last
}

// reconcileAt returns the step with this ID if it is a reconcile that the tracer still holds, and otherwise nil.
func (t *tracer) reconcileAt(id StepID) *Step {
	if t.sink != nil {
		return t.open[id]
	}
	if step := &t.steps[id]; step.Kind == StepReconcile {
		return step
	}
	return nil
}

// close hands a reconcile to the sink, if there is one.
func (t *tracer) close(id StepID) {
	if t.sink != nil {
		t.sink(id, t.open[id])
		delete(t.open, id)
	}
}

// on returns a step about an object, due to the present cause.
func (t *tracer) on(kind StepKind, k *kind, key Key) Step {
	step := Step{Kind: kind, Cause: t.server.cause, Scope: key.Scope.String(), Resource: k.Resource, Name: key.Name}
	if cause := t.reconcileAt(step.Cause); cause != nil {
		step.Process, step.Controller = cause.Process, cause.Controller
	}
	return step
}

func (t *tracer) write(k *kind, before, after *Meta) StepID {
	key := either(after, before).Key
	step := t.on(StepWrite, k, key)
	step.Controller, step.Verb, step.Removed = t.server.writer, t.verb, after == nil
	switch {
	case before == nil:
		step.Verb = Create
	case after == nil && before.Deleting:
		step.Detail = "its last finalizer was removed"
	case after == nil || after.Deleting && !before.Deleting:
		step.Verb = Delete
	default:
		step.Detail = k.layout.describe(before, after)
	}
	id := t.add(step)
	t.remember(k, before, after, id)
	return id
}

func (t *tracer) event(p *Process, k *kind, object *Meta, fault StepID) {
	step := t.on(StepEvent, k, object.Key)
	step.Process, step.Fault = p.name, fault
	t.server.Note(step)
}

func (t *tracer) reconcile(it *item) StepID {
	q := it.queue
	step := t.on(StepReconcile, q.controller.Watches[0].kind, it.key)
	step.Cause, step.Process, step.Controller = it.cause, q.client.process.name, q.client.name
	step.End = t.server.kernel.Now()
	return t.server.Note(step)
}

func (t *tracer) finish(id StepID, err error) {
	step := t.reconcileAt(id)
	if step == nil { // it began before the trace did
		return
	}
	if step.End = t.server.kernel.Now(); err != nil {
		step.Detail = err.Error()
	}
	t.close(id)
}

func (t *tracer) log(words []string) {
	if step := t.reconcileAt(t.server.cause); step != nil && step.Remark == "" {
		step.Remark = strings.Join(words, " ")
	}
}

func (t *tracer) failure(r call, err error, fault StepID) {
	step := t.on(StepFailure, r.kind, r.key)
	step.Verb, step.Fault, step.Detail = r.verb, fault, err.Error()
	if r.fault != nil {
		step.Detail += ", although the write was applied"
	}
	t.add(step)
}
