// Package explain finds in a trace why something happened. It words nothing.
package explain

import (
	"maps"
	"slices"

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
func Chain(steps Steps, last kube.StepID, evidence Evidence) []Link {
	path := ancestors(steps, last)
	path = slices.Concat(path, mishaps(steps, path, evidence.Incidental), tampering(steps, path))
	path = append(path, evidence.Needed...)
	slices.Sort(path)
	return keepEnds(steps, foldRetries(steps, slices.Compact(path)))
}

// ancestors follows causes back from last, and returns them oldest first. A resync
// has no cause, so there it follows the newest thing that the reconcile read.
func ancestors(steps Steps, last kube.StepID) []kube.StepID {
	var path []kube.StepID
	for id := last; id > 0 && id < steps.End(); {
		path = append(path, id)
		step := steps.At(id)
		next := step.Cause
		if step.Kind == kube.StepChange || step.Kind == kube.StepFault && steps.At(next).Kind != kube.StepFault {
			break
		}
		if step.Kind == kube.StepReconcile && (next == 0 || steps.At(next).Kind == kube.StepResync) {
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

func newestRead(steps Steps, reconcile kube.StepID) kube.StepID {
	var newest kube.StepID
	for _, read := range steps.Reads(reconcile) {
		if read.Write < reconcile && steps.At(read.Write).At > 0 {
			newest = max(newest, read.Write)
		}
	}
	return newest
}

// mishaps returns the calls that faults failed in the path's reconciles, and the
// faults that struck the path or kept a write from a cache that it read.
func mishaps(steps Steps, path, incidental []kube.StepID) []kube.StepID {
	if len(path) == 0 {
		return nil
	}
	last := path[len(path)-1]
	struck := steps.Struck()
	if len(struck) == 0 {
		return nil
	}
	onPath := func(id kube.StepID) bool {
		_, found := slices.BinarySearch(path, id)
		return found
	}
	missed := map[kube.StepID]string{}
	for _, id := range path {
		for _, read := range steps.Reads(id) {
			if read.Missed > 0 {
				missed[read.Missed] = steps.At(id).Process
			}
		}
	}
	found := map[kube.StepID]bool{}
	for _, id := range struck {
		switch step := steps.At(id); {
		case step.Fault > last || slices.Contains(incidental, step.Fault):
		case step.Kind == kube.StepFailure && onPath(step.Cause) && id < last:
			found[id], found[step.Fault] = true, true
		case onPath(id), step.Kind == kube.StepEvent && missed[step.Cause] == step.Process:
			found[step.Fault] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// tampering returns the fault's act on an object that the path's last reconcile then read, if there was one.
func tampering(steps Steps, path []kube.StepID) []kube.StepID {
	for _, reconcile := range slices.Backward(path) {
		reader := steps.At(reconcile)
		if reader.Kind != kube.StepReconcile {
			continue
		}
		reads := steps.Reads(reconcile)
		for _, id := range slices.Backward(steps.Struck()) {
			if id > reconcile || id <= path[0] {
				continue
			}
			step := steps.At(id)
			saw := func(r kube.Read) bool { return r.Resource == step.Resource && r.Name == step.Name && r.Write > id }
			if step.Kind == kube.StepPhysical && step.Scope == reader.Scope && slices.ContainsFunc(reads, saw) {
				return []kube.StepID{id, step.Fault}
			}
		}
		break
	}
	return nil
}

// foldRetries keeps the first and the last of a run of reconciles of one key,
// and the first failure among them.
func foldRetries(steps Steps, path []kube.StepID) []Link {
	var links []Link
	for i := 0; i < len(path); i++ {
		first := steps.At(path[i])
		links = append(links, Link{Step: path[i]})
		if first.Kind != kube.StepReconcile {
			continue
		}
		end, retries := i, 0
		for j := i + 1; j < len(path); j++ {
			if step := steps.At(path[j]); step.Kind == kube.StepReconcile && step.Controller == first.Controller && step.Name == first.Name {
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
			if kind := steps.At(id).Kind; kind == kube.StepFault || kind == kube.StepFailure && !failed {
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
func keepEnds(steps Steps, links []Link) []Link {
	var ordinary []int
	failed := false
	scaled := -1
	for i, link := range links {
		if step := steps.At(link.Step); step.Kind == kube.StepWrite && step.Controller == "autoscaler" {
			scaled = i
		}
	}
	for i, link := range links {
		switch kind := steps.At(link.Step).Kind; {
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
