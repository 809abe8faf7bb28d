package world

import (
	"github.com/rollsim/rollsim/model/internal/observe"
	"github.com/rollsim/rollsim/model/internal/script"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim/kube"
)

// tracing records as much of a run's history as its options ask for.
type tracing struct {
	everyStep bool
	onStep    func(kube.StepID, *kube.Step) // nil if the outcome is to hold the steps
	flush     func()                        // nil unless the server passes its steps on

	marks   []record.Mark
	origins []kube.Step     // the changes and faults, if the server records no steps
	plain   map[string]bool // the pools of plain clusters
}

func newTracing(options Options) *tracing {
	everyStep := options.Trace || options.OnStep != nil
	if !everyStep && !options.Timeline {
		return nil
	}
	return &tracing{everyStep: everyStep, onStep: options.OnStep, plain: map[string]bool{}}
}

func (t *tracing) detail() observe.Detail {
	switch {
	case t == nil:
		return observe.NoTimeline
	case t.onStep != nil:
		return observe.Lives
	case !t.everyStep:
		return observe.Sketch
	}
	return observe.States
}

func (w *World) startTrace() {
	t := w.tracing
	for _, scope := range w.pools {
		if w.clusterOf(scope).Plain != nil {
			t.plain[scope.String()] = true
		}
	}
	switch {
	case !t.everyStep:
	case t.onStep == nil || w.link != nil: // an engine does not say when a reconcile is complete
		w.Server.Trace()
	default:
		t.flush = w.Server.TraceTo(t.complete)
	}
}

// complete gives a step its final words, and passes it on if that was asked for.
func (t *tracing) complete(id kube.StepID, step *kube.Step) {
	if step.Kind == kube.StepWrite && t.plain[step.Scope] {
		rewordPlain(step)
	}
	if t.onStep != nil {
		t.onStep(id, step)
	}
}

func (w *World) finishTrace(trace *record.Trace) {
	t, steps := w.tracing, w.Server.Steps()
	if t.flush != nil {
		t.flush()
	}
	for id := 1; id < len(steps); id++ {
		t.complete(kube.StepID(id), &steps[id])
	}
	trace.Marks = t.marks
	if !t.everyStep {
		trace.Steps = t.origins
	} else if t.onStep == nil {
		trace.Steps = steps
	}
}

func (w *World) traceChange(step *script.Step) {
	label, now := script.Label("change", step.Name, step.Index), w.Kernel.Now()
	w.traceOrigin(kube.Step{Kind: kube.StepChange, Name: label, Detail: script.Describe(step.Change)},
		record.Mark{Index: step.Index, Label: label, From: now, To: now})
}

func (w *World) traceFault(index int, f fault) kube.StepID {
	label := script.Label("fault", f.Name, index)
	return w.traceOrigin(kube.Step{Kind: kube.StepFault, Name: label, Detail: string(f.Kind)},
		record.Mark{Fault: true, Index: index, Label: label, From: f.At, To: f.lasts()})
}

func (w *World) traceOrigin(step kube.Step, mark record.Mark) kube.StepID {
	t := w.tracing
	t.marks = append(t.marks, mark)
	if !t.everyStep {
		step.At = w.Kernel.Now()
		t.origins = append(t.origins, step)
	}
	return w.Server.Note(step)
}
