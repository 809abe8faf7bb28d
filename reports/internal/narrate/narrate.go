// Package narrate puts the steps of a trace into plain words.
package narrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/scenarios/result"
	"github.com/rollsim/rollsim/sim/kube"
)

// A Line is one sentence of an account.
type Line struct {
	At   time.Duration
	Text string
	Role Role
}

// A Role says how a line stands out.
type Role uint8

// The roles. An Aside has no time of its own.
const (
	Ordinary Role = iota
	Origin        // a change or a fault
	Aside
)

// Links words a chain or a story.
func Links(replay result.Replay, links []result.Link) []Line {
	steps := replay.Outcome.Trace.Steps
	var lines []Line
	for i, link := range links {
		step := &steps[link.Step]
		if len(link.Skipped) > 0 {
			lines = append(lines, Line{Text: skipped(steps, link.Skipped), Role: Aside})
		}
		line := Line{At: step.At, Text: sentence(steps, step, link.Repeats)}
		if step.Kind == kube.StepChange || step.Kind == kube.StepFault {
			line.Text, line.Role = origin(replay, step), Origin
		}
		lines = append(lines, line)
		if step.Kind == kube.StepReconcile {
			last := !slices.ContainsFunc(links[i+1:], func(l result.Link) bool { return steps[l.Step].Kind == kube.StepReconcile })
			if text := reads(steps, link.Step, last); text != "" {
				lines = append(lines, Line{Text: text, Role: Aside})
			}
			if step.Remark != "" {
				lines = append(lines, Line{Text: with("it logs", step.Remark), Role: Aside})
			}
			if last && !writes(steps, link.Step) {
				lines = append(lines, Line{Text: with("it writes nothing", step.Detail), Role: Aside})
			} else if last && step.Detail != "" {
				lines = append(lines, Line{Text: with("it will end in an error", step.Detail), Role: Aside})
			}
		}
	}
	return lines
}

func writes(steps []kube.Step, reconcile kube.StepID) bool {
	return slices.ContainsFunc(steps[reconcile:], func(s kube.Step) bool { return s.Kind == kube.StepWrite && s.Cause == reconcile })
}

func sentence(steps []kube.Step, step *kube.Step, repeats int) string {
	text := act(steps, step)
	switch {
	case repeats > 0 && step.Kind == kube.StepReconcile:
		return fmt.Sprintf("%s (try %s)", text, human.Count(repeats+2))
	case repeats > 0:
		return fmt.Sprintf("%s (%s)", text, human.Plural(repeats+1, "time"))
	}
	return text
}

func act(steps []kube.Step, step *kube.Step) string {
	cause := &steps[step.Cause]
	switch step.Kind {
	case kube.StepStart:
		return step.Process + " starts, and lists every object"
	case kube.StepResync:
		return step.Process + " resyncs its cache"
	case kube.StepEvent:
		if lag := step.At - cause.At; cause.Kind == kube.StepWrite && lag > 0 {
			return fmt.Sprintf("the watch event reaches %s %s later", step.Process, human.Duration(lag))
		}
		return fmt.Sprintf("a watch event for %s reaches %s", object(step.Resource, step.Name), step.Process)
	case kube.StepReconcile:
		text := fmt.Sprintf("%s reconciles %s", actor(step), step.Name)
		if cause.Kind == kube.StepReconcile {
			text += " again"
		}
		return text
	case kube.StepWrite:
		return write(step)
	case kube.StepFailure:
		return with(fmt.Sprintf("%s fails to %s %s", actor(step), step.Verb, object(step.Resource, step.Name)), step.Detail)
	}
	return with(object(step.Resource, step.Name), step.Detail)
}

func write(step *kube.Step) string {
	what := object(step.Resource, step.Name)
	present, past := "updates", "updated"
	switch {
	case step.Verb == kube.Create:
		present, past = "creates", "created"
	case step.Verb == kube.Delete:
		present, past = "deletes", "deleted"
	case step.Removed:
		return with(what+" is gone", step.Detail)
	}
	if step.Controller == "" {
		return with(what+" is "+past, step.Detail)
	}
	return with(actor(step)+" "+present+" "+what, step.Detail)
}

func actor(step *kube.Step) string {
	return cmp.Or(step.Controller, step.Process) + " controller"
}

// object names a thing, without its kind if its name begins with that.
func object(resource, name string) string {
	if strings.HasPrefix(name, resource) {
		return name
	}
	return strings.TrimSpace(resource + " " + name)
}

func with(text, detail string) string {
	if detail == "" {
		return text
	}
	return text + ": " + detail
}

// reads words a reconcile's stalest read. That none was stale is worth saying only of the last.
func reads(steps []kube.Step, reconcile kube.StepID, last bool) string {
	var stale []kube.Read
	var names []string
	for _, read := range steps[reconcile].Reads {
		if read.Missed > 0 && steps[read.Missed].Cause != reconcile { // its own write is no news to it
			stale = append(stale, read)
		}
		if !read.Missing && !slices.Contains(names, read.Resource) {
			names = append(names, read.Resource)
		}
	}
	if len(stale) == 0 {
		if !last || len(names) == 0 {
			return ""
		}
		return fmt.Sprintf("it reads fresh copies of %s", some(names))
	}
	// An object that came or went unseen misleads more than a field that changed.
	unseen := slices.DeleteFunc(slices.Clone(stale), func(r kube.Read) bool { return !r.Missing && !deletes(&steps[r.Missed]) })
	if len(unseen) > 0 {
		stale = unseen
	}
	worst := slices.MaxFunc(stale, func(a, b kube.Read) int { return cmp.Compare(a.Stale, b.Stale) })
	if !last && worst.Stale < time.Second {
		return "" // the usual lag of a cache
	}
	what, age, missed := object(worst.Resource, worst.Name), human.Duration(worst.Stale), &steps[worst.Missed]
	switch {
	case worst.Missing:
		return fmt.Sprintf("its cache still lacks %s, created %s before", what, age)
	case deletes(missed):
		return fmt.Sprintf("its cache still holds %s, deleted %s before", what, age)
	}
	return fmt.Sprintf("its copy of %s is %s stale, and lacks %s", what, age, cmp.Or(missed.Detail, "a write"))
}

func deletes(write *kube.Step) bool { return write.Verb == kube.Delete || write.Removed }

// some names two, and counts the rest unless that is only one.
func some(names []string) string {
	if len(names) == 3 {
		return human.List(names, 3)
	}
	return human.List(names, 2)
}

func skipped(steps []kube.Step, ids []kube.StepID) string {
	var actors []string
	for _, id := range ids {
		if name := steps[id].Controller; name != "" && !slices.Contains(actors, name) {
			actors = append(actors, name)
		}
	}
	text := "… " + human.Plural(len(ids), "more step")
	if len(actors) > 0 {
		text += " by " + some(actors)
	}
	return text
}
