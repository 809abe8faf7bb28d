package world

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

// This file puts an engine's reconciles into the trace. An engine does not say what queued one, nor what it read.
// So its cause is inferred: the last write, before it began, to an object that its controller watches for it.

// everyResource stands for something that wakes every controller.
const everyResource spec.Resource = "*"

// A trail is a pool's recent history. It is empty unless the run is traced.
type trail struct {
	writes     []tracedWrite
	reconciles map[tracedReconcile]kube.StepID
}

type tracedWrite struct {
	at       time.Duration
	resource spec.Resource
	name     string // empty if it concerns all the pool's objects
	step     kube.StepID
}

type tracedReconcile struct {
	began      time.Duration
	controller spec.Controller
	subject    string
}

// leaveTrace notes that the present step may wake the controllers that watch a resource.
func (l *link) leaveTrace(key kube.Key, resource spec.Resource) {
	if t := &l.pool(key.Scope).trail; l.Server.Steps() != nil {
		t.writes = append(t.writes, tracedWrite{l.Kernel.Now(), resource, key.Name, l.Server.Cause()})
	}
}

// traceReconcile makes an event's reconcile the cause of what follows. It adds a step for one that is new.
func (l *link) traceReconcile(scope *kube.Scope, e *engine.Event) {
	if l.Server.Steps() == nil {
		return
	}
	t, began := &l.pool(scope).trail, l.Kernel.Now()-e.Age
	if e.Controller == "" {
		l.Server.SetCause(t.last(began, anyWrite))
		return
	}
	r := tracedReconcile{began, e.Controller, l.subjectOf(scope, e)}
	if step, known := t.reconciles[r]; known {
		l.Server.Steps()[step].End = l.Kernel.Now()
		l.Server.SetCause(step)
		return
	}
	if t.reconciles == nil {
		t.reconciles = map[tracedReconcile]kube.StepID{}
	}
	// Some watches are left out of the table, since they wake a controller far more often than they explain it.
	cause := cmp.Or(t.last(began, r.wokenBy), t.last(began, anyWrite))
	t.reconciles[r] = l.Server.Note(kube.Step{
		Kind: kube.StepReconcile, End: l.Kernel.Now(), Cause: cause, Process: string(spec.CAPI), Controller: string(e.Controller),
		Scope: scope.String(), Resource: string(e.Controller), Name: r.subject, // each controller has the name of its kind
	})
}

// last returns the last of the wanted writes by some time.
func (t *trail) last(by time.Duration, wanted func(tracedWrite) bool) kube.StepID {
	for _, w := range slices.Backward(t.writes) {
		if w.at <= by && wanted(w) {
			return w.step
		}
	}
	return 0
}

func anyWrite(tracedWrite) bool { return true }

// wokenBy relies on an object's name beginning with its owner's.
func (r tracedReconcile) wokenBy(w tracedWrite) bool {
	watched := w.resource == everyResource || slices.Contains(engineControllers[r.controller], w.resource)
	return watched && (w.name == "" || strings.HasPrefix(w.name, r.subject))
}

// subjectOf names the object that an event's controller is reconciling, or the pool if the event does not show that.
func (l *link) subjectOf(scope *kube.Scope, e *engine.Event) string {
	switch {
	case e.Controller == "machine", e.Controller == "machineset" && e.Kind == engine.SetWritten:
		return e.Name
	case e.Controller == "machineset" && e.Kind == engine.MachineWritten:
		return e.Machine.Set
	case e.Controller == "machineset":
		// A call is for the set itself, or for something whose name is the set's with a suffix.
		for _, name := range []string{e.Name, e.Name[:max(0, strings.LastIndex(e.Name, "-"))]} {
			if _, isSet := l.pool(scope).sets[name]; isSet {
				return name
			}
		}
	}
	return scope.Name()
}

func (l *link) traceFailure(key kube.Key, e *engine.Event, f fault) {
	l.traceReconcile(key.Scope, e)
	detail := apiErrors[f.Error].Error()
	if f.Applied && e.Verb != kube.Get && e.Verb != kube.List {
		detail += ", although the write was applied"
	}
	l.Server.Note(kube.Step{
		Kind: kube.StepFailure, Cause: l.Server.Cause(), Fault: f.Trigger.Step, Process: string(spec.CAPI), Controller: string(e.Controller),
		Scope: key.Scope.String(), Resource: string(e.Resource), Name: key.Name, Verb: e.Verb, Detail: detail,
	})
}
