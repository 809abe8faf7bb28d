// Package perfetto writes a traced run in Chrome's trace event format, which
// Perfetto opens. Each simulated process and each pool is a process there.
package perfetto

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim/kube"
)

type event struct {
	Name     string `json:"name"`
	Category string `json:"cat,omitempty"`
	Phase    phase  `json:"ph"`
	At       int64  `json:"ts"` // microseconds
	Duration *int64 `json:"dur,omitempty"`
	track
	ID        kube.StepID `json:"id,omitempty"`
	Binding   string      `json:"bp,omitempty"`
	Arguments arguments   `json:"args,omitzero"`
}

type phase string

const (
	slice     phase = "X"
	instant   phase = "i"
	counter   phase = "C"
	metadata  phase = "M"
	flowStart phase = "s"
	flowEnd   phase = "f"
)

type arguments struct {
	Name   string      `json:"name,omitempty"`
	Value  *int32      `json:"value,omitempty"`
	Step   kube.StepID `json:"step,omitempty"`
	Cause  kube.StepID `json:"cause,omitempty"`
	Detail string      `json:"detail,omitempty"`
	Stale  string      `json:"stale_reads,omitempty"`
}

type track struct {
	Process int `json:"pid"`
	Thread  int `json:"tid"`
}

type writer struct {
	out       *bufio.Writer // keeps its first error
	separator string
	processes map[string]int
	tracks    map[[2]string]track
}

// Write writes a traced outcome.
func Write(to io.Writer, outcome *record.Outcome) error {
	w := &writer{out: bufio.NewWriter(to), processes: map[string]int{}, tracks: map[[2]string]track{}}
	fmt.Fprint(w.out, `{"displayTimeUnit":"ms","traceEvents":[`)
	trace := outcome.Trace
	for _, m := range trace.Marks {
		w.span(event{Name: m.Label, Category: "scenario", track: w.track("scenario", m.Label)}, m.From, min(m.To, outcome.End))
	}
	for _, f := range outcome.Findings {
		w.emit(event{Name: f.Rule(), Category: "finding", Phase: instant, At: f.At.Microseconds(),
			track: w.track("scenario", "findings"), Arguments: arguments{Name: f.Object, Detail: f.Message, Cause: f.Cause}})
	}
	for _, s := range trace.Spans {
		w.span(event{Name: string(s.State), Category: "state", track: w.track("pool "+s.Pool, s.Object)}, s.From, min(s.To, outcome.End))
	}
	for _, l := range trace.Levels {
		for i, value := range []int32{l.Available, l.Surge, l.Outdated} {
			w.emit(event{Name: [...]string{"available", "surge", "outdated"}[i], Phase: counter, At: l.At.Microseconds(),
				track: w.track("pool "+l.Pool, "counts"), Arguments: arguments{Value: &value}})
		}
	}
	w.steps(trace.Steps)
	fmt.Fprint(w.out, "\n]}\n")
	return w.out.Flush()
}

func (w *writer) steps(steps []kube.Step) {
	tracks, woken := make([]track, len(steps)), wokenBy(steps)
	for i := 1; i < len(steps); i++ {
		id, step := kube.StepID(i), &steps[i]
		e := describe(step)
		e.Arguments = arguments{Step: id, Cause: step.Cause, Detail: step.Detail, Stale: staleReads(step)}
		if steps[step.Cause].Kind == kube.StepReconcile && (step.Kind == kube.StepWrite || step.Kind == kube.StepFailure) {
			e.track = tracks[step.Cause]
		} else {
			e.track = w.place(step)
		}
		tracks[id] = e.track
		w.span(e, step.At, step.End)
		// Perfetto ties each end of an arrow to the latest slice of its track, and slices may
		// share an instant. So the ends must come straight after their own slice.
		if hasArrow(step) {
			w.emit(event{Name: "cause", Category: "cause", Phase: flowEnd, Binding: "e", ID: id, At: step.At.Microseconds(), track: e.track})
		}
		for _, reconcile := range woken[id] {
			w.emit(event{Name: "cause", Category: "cause", Phase: flowStart, ID: reconcile, At: step.At.Microseconds(), track: e.track})
		}
	}
}

func hasArrow(step *kube.Step) bool { return step.Kind == kube.StepReconcile && step.Cause > 0 }

// wokenBy lists reconciles under the write that woke them, or under whatever else did.
func wokenBy(steps []kube.Step) map[kube.StepID][]kube.StepID {
	woken := map[kube.StepID][]kube.StepID{}
	for i := range steps {
		if !hasArrow(&steps[i]) {
			continue
		}
		from := steps[i].Cause
		if steps[from].Kind == kube.StepEvent && steps[from].Cause > 0 {
			from = steps[from].Cause
		}
		woken[from] = append(woken[from], kube.StepID(i))
	}
	return woken
}

func describe(step *kube.Step) event {
	category := [...]string{"change", "fault", "start", "resync", "event", "reconcile", "write", "failure", "physical"}[step.Kind]
	words := []string{category, string(step.Verb), step.Resource, step.Name}
	if step.Kind == kube.StepWrite {
		words = words[1:]
	}
	return event{Name: strings.Join(strings.Fields(strings.Join(words, " ")), " "), Category: category}
}

// place gives each key of a controller a track, since reconciles of one key never overlap.
func (w *writer) place(step *kube.Step) track {
	switch {
	case step.Kind == kube.StepReconcile:
		return w.track(step.Process, step.Controller+" "+step.Scope+" "+step.Name)
	case step.Process != "":
		return w.track(step.Process, "watches")
	case step.Scope != "":
		return w.track("pool "+step.Scope, "outside the controllers")
	}
	return w.track("scenario", "steps")
}

func staleReads(step *kube.Step) string {
	var reads []string
	for _, read := range step.Reads {
		if read.Missed > 0 {
			reads = append(reads, read.Resource+" "+read.Name+" by "+read.Stale.String())
		}
	}
	return strings.Join(reads, ", ")
}

func (w *writer) track(process, thread string) track {
	key := [2]string{process, thread}
	if t, ok := w.tracks[key]; ok {
		return t
	}
	if w.processes[process] == 0 {
		w.processes[process] = len(w.processes) + 1
		w.emit(event{Name: "process_name", Phase: metadata, track: track{Process: w.processes[process]}, Arguments: arguments{Name: process}})
	}
	// Viewers take a thread whose number is a process's for that process's main thread.
	const firstThread = 1 << 24
	t := track{w.processes[process], firstThread + len(w.tracks)}
	w.tracks[key] = t
	w.emit(event{Name: "thread_name", Phase: metadata, track: t, Arguments: arguments{Name: thread}})
	return t
}

func (w *writer) span(e event, from, to time.Duration) {
	e.Phase, e.At = slice, from.Microseconds()
	e.Duration = new(max(0, to.Microseconds()-e.At))
	w.emit(e)
}

func (w *writer) emit(e event) {
	line, _ := json.Marshal(e) // strings and integers cannot fail
	fmt.Fprintf(w.out, "%s\n%s", w.separator, line)
	w.separator = ","
}
