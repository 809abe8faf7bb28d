package explain

import (
	"maps"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/result"
	"github.com/rollsim/rollsim/sim/kube"
)

// narrow gives an explanation a trace of only the steps that it takes to tell it, and numbers those afresh.
func narrow(e *result.Explanation, steps Steps) {
	var lists [][]Link
	if e.Story != nil {
		lists = append(lists, e.Story.Events, e.Story.Fate)
	}
	for _, g := range e.Groups {
		lists = append(lists, g.Chain)
	}
	kept := map[kube.StepID]bool{0: true}
	for _, links := range lists {
		for _, link := range links {
			keepLink(kept, steps, link)
		}
	}
	for _, write := range firstWrites(steps, lists) {
		kept[write] = true
	}

	ids := slices.Sorted(maps.Keys(kept))
	renumber := func(id *kube.StepID) {
		place, found := slices.BinarySearch(ids, *id)
		if *id = 0; found {
			*id = kube.StepID(place)
		}
	}
	trace := e.Outcome.Trace
	trace.Spans, trace.Steps = nil, make([]kube.Step, len(ids))
	for i, id := range ids {
		step := &trace.Steps[i]
		*step = detached(steps, id)
		renumber(&step.Cause)
		renumber(&step.Fault)
		for j := range step.Reads {
			renumber(&step.Reads[j].Write)
			renumber(&step.Reads[j].Missed)
		}
	}
	for _, links := range lists {
		for i := range links {
			renumber(&links[i].Step)
			for j := range links[i].Skipped {
				renumber(&links[i].Skipped[j])
			}
		}
	}
	findings := [][]record.Finding{e.Outcome.Findings, e.Outcome.Excused, e.Excused}
	for _, g := range e.Groups {
		findings = append(findings, g.Findings)
	}
	for _, list := range findings {
		for i := range list {
			renumber(&list[i].Cause)
		}
	}
}

// keepLink keeps a link's step, its cause and the writes that it missed. Of the steps that were
// skipped, which may be millions, the first by each controller comes to stand for the others.
func keepLink(kept map[kube.StepID]bool, steps Steps, link Link) {
	kept[link.Step], kept[steps.At(link.Step).Cause] = true, true
	for _, read := range steps.Reads(link.Step) {
		kept[read.Missed] = true
	}
	first := map[string]kube.StepID{}
	for i, id := range link.Skipped {
		controller := steps.At(id).Controller
		if first[controller] == 0 {
			first[controller], kept[id] = id, true
		}
		link.Skipped[i] = first[controller]
	}
}

// firstWrites returns the first write of each list's last reconcile, since it matters whether that wrote at all.
func firstWrites(steps Steps, lists [][]Link) (writes []kube.StepID) {
	wanted, from := map[kube.StepID]bool{}, steps.End()
	for _, links := range lists {
		for _, link := range slices.Backward(links) {
			if steps.At(link.Step).Kind == kube.StepReconcile {
				wanted[link.Step], from = true, min(from, link.Step)
				break
			}
		}
	}
	for id := from; id < steps.End() && len(wanted) > 0; id++ {
		if step := steps.At(id); step.Kind == kube.StepWrite && wanted[step.Cause] {
			writes = append(writes, id)
			delete(wanted, step.Cause)
		}
	}
	return writes
}

// detached returns a step with its reads, and with texts that keep nothing else in memory.
func detached(steps Steps, id kube.StepID) kube.Step {
	step := steps.At(id)
	step.Name, step.Detail, step.Remark = strings.Clone(step.Name), strings.Clone(step.Detail), strings.Clone(step.Remark)
	step.Reads = slices.Clone(steps.Reads(id))
	for i := range step.Reads {
		step.Reads[i].Name = strings.Clone(step.Reads[i].Name)
	}
	return step
}
