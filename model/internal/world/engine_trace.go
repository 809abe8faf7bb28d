package world

import (
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

// This file puts an engine's reconciles into the trace. An engine does not say what queued one, nor what it read.
// So its cause is inferred: the last write in the pool, before it began, to a kind that its controller watches.

// everyResource stands for something that wakes every controller.
const everyResource spec.Resource = "*"

// A trail is a pool's recent history. It is empty unless the run is traced.
type trail struct {
	writes     []tracedWrite
	reconciles []tracedReconcile
}

type tracedWrite struct {
	at       time.Duration
	resource spec.Resource
	step     kube.StepID
}

type tracedReconcile struct {
	began      time.Duration
	controller spec.Controller
	step       kube.StepID
}

// leaveTrace notes that the present step may wake the controllers that watch a resource.
func (l *link) leaveTrace(scope *kube.Scope, resource spec.Resource) {
	if t := &l.pool(scope).trail; l.tracing {
		t.writes = append(t.writes, tracedWrite{l.Kernel.Now(), resource, l.Server.Cause()})
	}
}

// traceReconcile makes an event's reconcile the cause of what follows. It adds a step for one that is new.
func (l *link) traceReconcile(scope *kube.Scope, e *engine.Event) {
	if l.Server.Steps() == nil {
		return
	}
	t, began := &l.pool(scope).trail, l.Kernel.Now()-e.Age
	if e.Controller == "" {
		l.Server.SetCause(t.cause(began, nil))
		return
	}
	for _, r := range slices.Backward(t.reconciles) {
		if r.began == began && r.controller == e.Controller {
			l.Server.Steps()[r.step].End = l.Kernel.Now()
			l.Server.SetCause(r.step)
			return
		}
	}
	step := kube.Step{
		Kind: kube.StepReconcile, End: l.Kernel.Now(), Cause: t.cause(began, engineControllers[e.Controller]),
		Process: string(spec.CAPI), Controller: string(e.Controller), Scope: scope.String(),
	}
	step.Resource, step.Name = subjectOf(scope, e)
	t.reconciles = append(t.reconciles, tracedReconcile{began, e.Controller, l.Server.Note(step)})
}

// cause returns the last write by some time to one of these resources or, if there are none, to any.
func (t *trail) cause(by time.Duration, watched []spec.Resource) kube.StepID {
	for _, w := range slices.Backward(t.writes) {
		if w.at <= by && (watched == nil || w.resource == everyResource || slices.Contains(watched, w.resource)) {
			return w.step
		}
	}
	return 0
}

// subjectOf returns the object that an event's controller is reconciling, or the pool if the event does not show that.
func subjectOf(scope *kube.Scope, e *engine.Event) (resource, name string) {
	switch {
	case e.Controller == "machine", e.Controller == "machineset" && e.Kind == engine.SetWritten:
		return string(e.Controller), e.Name
	case e.Controller == "machineset" && e.Kind == engine.MachineWritten:
		return string(e.Controller), e.Machine.Set
	case e.Controller == "health-check":
		return string(e.Controller), scope.Name()
	}
	return "machinedeployment", scope.Name()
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
