package kube

import "strings"

// maxReads bounds what one reconcile's step keeps of its reads.
const maxReads = 24

// A tracer records steps. The server has none unless Trace was called.
type tracer struct {
	server *Server
	steps  []Step
	writes map[tracedKey][]tracedWrite
	verb   Verb // of the call being applied
}

type tracedKey struct {
	kind *kind
	key  Key
}

type tracedWrite struct {
	version uint32
	step    StepID
}

// Trace makes the server record every step from now on. It changes nothing else.
func (s *Server) Trace() {
	s.tracer = &tracer{server: s, steps: make([]Step, 1, 1024), writes: map[tracedKey][]tracedWrite{}}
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
	t.steps = append(t.steps, step)
	return StepID(len(t.steps) - 1)
}

// on returns a step about an object, due to the present cause.
func (t *tracer) on(kind StepKind, k *kind, key Key) Step {
	step := Step{Kind: kind, Cause: t.server.cause, Scope: key.Scope.String(), Resource: k.Resource, Name: key.Name}
	if cause := &t.steps[step.Cause]; cause.Kind == StepReconcile {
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
	t.writes[tracedKey{k, key}] = append(t.writes[tracedKey{k, key}], tracedWrite{t.server.version, id})
	return id
}

func (t *tracer) lastWrite(s *slot, view int) StepID {
	if object := either(s.stored(), s.seenBy(view)); object != nil {
		if writes := t.writes[tracedKey{s.table.kind, object.Key}]; len(writes) > 0 {
			return writes[len(writes)-1].step
		}
	}
	return 0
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
	step := &t.steps[id]
	if step.End = t.server.kernel.Now(); err != nil {
		step.Detail = err.Error()
	}
}

func (t *tracer) log(words []string) {
	if step := &t.steps[t.server.cause]; step.Kind == StepReconcile && step.Remark == "" {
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

// read records a cached read by the running reconcile.
func (t *tracer) read(k *kind, key Key, view int) {
	step := &t.steps[t.server.cause]
	if t.server.running == nil || step.Kind != StepReconcile || len(step.Reads) >= maxReads {
		return
	}
	cached, stored := k.lookUp(key, view), k.lookUp(key, live)
	read := Read{Resource: k.Resource, Name: key.Name, Missing: cached == nil}
	for _, w := range t.writes[tracedKey{k, key}] {
		switch {
		case cached == stored, cached != nil && w.version <= cached.ResourceVersion.n:
			read.Write = w.step
		case cached != nil && read.Missed == 0, cached == nil && t.steps[w.step].Verb == Create:
			read.Missed, read.Stale = w.step, t.server.kernel.Now()-t.steps[w.step].At
		}
	}
	t.keep(read)
}

// keep adds a read to the running reconcile. Fresh reads leave room for stale ones, which explain more.
func (t *tracer) keep(read Read) {
	step := &t.steps[t.server.cause]
	if t.server.running == nil || step.Kind != StepReconcile || read.Missed == 0 && len(step.Reads) >= maxReads/2 {
		return
	}
	for _, earlier := range step.Reads {
		if earlier.Resource == read.Resource && earlier.Name == read.Name && earlier.Write == read.Write && earlier.Missed == read.Missed {
			return
		}
	}
	step.Reads = append(step.Reads, read)
}

// readAll records a cached list, and those of its members that were out of date.
func (t *tracer) readAll(k *kind, scope *Scope, view int) {
	t.keep(Read{Resource: k.Resource})
	scope.eachSlot(k, func(s *slot) {
		if s.seenBy(view) != s.stored() {
			t.read(k, either(s.seenBy(view), s.stored()).Key, view)
		}
	})
}
