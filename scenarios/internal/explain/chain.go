// Package explain finds in a trace why something happened. It words nothing.
package explain

import (
	"slices"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/result"
	"github.com/rollsim/rollsim/sim/kube"
)

// A Link is one step of a chain, and what was folded away to keep the chain short.
type Link = result.Link

// How many links of a long chain are kept at its start and at its end.
const (
	keptFirst = 1
	keptLast  = 4
)

// Evidence is what other runs showed of the changes and faults.
type Evidence struct {
	Needed     []kube.StepID // the harm is gone without any one of these
	Incidental []kube.StepID // it is the same without these faults
}

// Chain returns the steps that led to last, oldest first, with the calls that failed on
// the way and the faults behind them. The evidence adds causes and takes bystanders out.
func Chain(steps []kube.Step, last kube.StepID, evidence Evidence) []Link {
	path := ancestors(steps, last)
	path = slices.Concat(path, mishaps(steps, path, evidence.Incidental), tampering(steps, path))
	path = append(path, evidence.Needed...)
	slices.Sort(path)
	return keepEnds(steps, foldRetries(steps, slices.Compact(path)))
}

// ancestors follows causes back from last, and returns them oldest first. A resync
// has no cause, so there it follows the newest thing that the reconcile read.
func ancestors(steps []kube.Step, last kube.StepID) []kube.StepID {
	var path []kube.StepID
	for id := last; id > 0 && int(id) < len(steps); {
		path = append(path, id)
		step := &steps[id]
		next := step.Cause
		if step.Kind == kube.StepChange || step.Kind == kube.StepFault && steps[next].Kind != kube.StepFault {
			break
		}
		if step.Kind == kube.StepReconcile && (next == 0 || steps[next].Kind == kube.StepResync) {
			if write := newestRead(steps, id); write > 0 {
				if next > write {
					path = append(path, next)
				}
				next = write
			}
		}
		if next >= id { // a cause comes first; anything else would loop
			break
		}
		id = next
	}
	slices.Reverse(path)
	return path
}

func newestRead(steps []kube.Step, reconcile kube.StepID) kube.StepID {
	var newest kube.StepID
	for _, read := range steps[reconcile].Reads {
		if read.Write < reconcile && steps[read.Write].At > 0 {
			newest = max(newest, read.Write)
		}
	}
	return newest
}

// mishaps returns the calls that faults failed in the path's reconciles, and the
// faults that struck the path or kept a write from a cache that it read.
func mishaps(steps []kube.Step, path, incidental []kube.StepID) []kube.StepID {
	if len(path) == 0 {
		return nil
	}
	last := path[len(path)-1]
	onPath, missed := map[kube.StepID]bool{}, map[kube.StepID]string{}
	for _, id := range path {
		onPath[id] = true
		for _, read := range steps[id].Reads {
			if read.Missed > 0 {
				missed[read.Missed] = steps[id].Process
			}
		}
	}
	var found []kube.StepID
	for i := range steps {
		id, step := kube.StepID(i), &steps[i]
		switch {
		case step.Fault == 0 || step.Fault > last || slices.Contains(incidental, step.Fault):
		case step.Kind == kube.StepFailure && onPath[step.Cause] && id < last:
			found = append(found, id, step.Fault)
		case onPath[id], step.Kind == kube.StepEvent && missed[step.Cause] == step.Process:
			found = append(found, step.Fault)
		}
	}
	return found
}

// tampering returns the fault's act on an object that the path's last reconcile then read, if there was one.
func tampering(steps []kube.Step, path []kube.StepID) []kube.StepID {
	for _, reconcile := range slices.Backward(path) {
		reader := &steps[reconcile]
		if reader.Kind != kube.StepReconcile {
			continue
		}
		for id := reconcile; id > path[0]; id-- {
			step := &steps[id]
			saw := func(r kube.Read) bool { return r.Resource == step.Resource && r.Name == step.Name && r.Write > id }
			if step.Kind == kube.StepPhysical && step.Fault > 0 && step.Scope == reader.Scope && slices.ContainsFunc(reader.Reads, saw) {
				return []kube.StepID{id, step.Fault}
			}
		}
		break
	}
	return nil
}

// foldRetries keeps the first and the last of a run of reconciles of one key,
// and the first failure among them.
func foldRetries(steps []kube.Step, path []kube.StepID) []Link {
	var links []Link
	for i := 0; i < len(path); i++ {
		first := &steps[path[i]]
		links = append(links, Link{Step: path[i]})
		if first.Kind != kube.StepReconcile {
			continue
		}
		end, retries := i, 0
		for j := i + 1; j < len(path); j++ {
			if step := &steps[path[j]]; step.Kind == kube.StepReconcile && step.Controller == first.Controller && step.Name == first.Name {
				end, retries = j, retries+1
			} else if step.Kind != kube.StepFailure && step.Kind != kube.StepFault {
				break
			}
		}
		if retries == 0 {
			continue
		}
		failed := false
		for _, id := range path[i+1 : end] {
			if kind := steps[id].Kind; kind == kube.StepFault || kind == kube.StepFailure && !failed {
				links = append(links, Link{Step: id})
				failed = failed || kind == kube.StepFailure
			}
		}
		links = append(links, Link{Step: path[end], Repeats: retries - 1})
		i = end
	}
	return links
}

// keepEnds skips the middle of a long chain, but for its changes, faults and first failure, and
// for the autoscaler's last write, which sets controllers going as a change does. The ends
// are those of the path itself, whatever causes stand before or after it.
func keepEnds(steps []kube.Step, links []Link) []Link {
	var ordinary []int
	failed := false
	scaled := -1
	for i, link := range links {
		if step := &steps[link.Step]; step.Kind == kube.StepWrite && step.Controller == "autoscaler" {
			scaled = i
		}
	}
	for i, link := range links {
		switch kind := steps[link.Step].Kind; {
		case kind == kube.StepChange || kind == kube.StepFault || i == scaled:
		case kind == kube.StepFailure && !failed:
			failed = true
		default:
			ordinary = append(ordinary, i)
		}
	}
	if len(ordinary) <= keptFirst+keptLast+2 {
		return links
	}
	middle := ordinary[keptFirst : len(ordinary)-keptLast]
	var kept []Link
	var skipped []kube.StepID
	for i, link := range links {
		if _, found := slices.BinarySearch(middle, i); found {
			skipped = append(skipped, link.Step)
			continue
		}
		link.Skipped, skipped = skipped, nil
		kept = append(kept, link)
	}
	return kept
}

// Origins returns the step of each of the trace's marks.
func Origins(trace *record.Trace) []kube.StepID {
	var origins []kube.StepID
	for i := 1; i < len(trace.Steps) && len(origins) < len(trace.Marks); i++ {
		step, mark := &trace.Steps[i], trace.Marks[len(origins)]
		if (step.Kind == kube.StepChange || step.Kind == kube.StepFault) && step.Name == mark.Label {
			origins = append(origins, kube.StepID(i))
		}
	}
	return append(origins, make([]kube.StepID, len(trace.Marks)-len(origins))...)
}
