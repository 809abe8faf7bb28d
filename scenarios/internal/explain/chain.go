// Package explain finds in a trace why something happened. It words nothing.
package explain

import (
	"slices"

	"github.com/rollsim/rollsim/sim/kube"
)

// A Link is one step of a chain, and what was folded away to keep the chain short.
type Link struct {
	Step kube.StepID
	// Repeats counts the like steps that followed it, such as retries.
	Repeats int
	// Skipped holds the steps that were left out just before it.
	Skipped []kube.StepID
}

// How many links of a long chain are kept at its start, its end and in between.
const (
	keptFirst  = 4
	keptLast   = 4
	keptMiddle = 3
)

// Chain returns the steps that led to last, oldest first, with the calls that
// failed on the way and the faults behind them.
func Chain(steps []kube.Step, last kube.StepID) []Link {
	path := ancestors(steps, last)
	if len(path) == 0 {
		return nil
	}
	path = append(path, mishaps(steps, path)...)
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
func mishaps(steps []kube.Step, path []kube.StepID) []kube.StepID {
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
		case step.Fault == 0 || step.Fault > last:
		case step.Kind == kube.StepFailure && onPath[step.Cause] && id < last:
			found = append(found, id, step.Fault)
		case onPath[id], step.Kind == kube.StepEvent && missed[step.Cause] == step.Process:
			found = append(found, step.Fault)
		}
	}
	return found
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

// keepEnds skips the middle of a long chain, but for its first changes, faults and failures.
func keepEnds(steps []kube.Step, links []Link) []Link {
	if len(links) <= keptFirst+keptLast+1 {
		return links
	}
	var kept []Link
	var skipped []kube.StepID
	spare := keptMiddle
	for i, link := range links {
		if i >= keptFirst && i < len(links)-keptLast {
			kind := steps[link.Step].Kind
			if spare == 0 || kind != kube.StepChange && kind != kube.StepFault && kind != kube.StepFailure {
				skipped = append(skipped, link.Step)
				continue
			}
			spare--
		}
		link.Skipped, skipped = skipped, nil
		kept = append(kept, link)
	}
	return kept
}
