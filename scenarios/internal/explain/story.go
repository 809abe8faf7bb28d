package explain

import (
	"slices"
	"strings"

	"github.com/rollsim/rollsim/sim/kube"
)

// mostEvents bounds a story, of which the start and the end are kept.
const mostEvents = 80

// Story returns what happened to an object, with the changes and faults behind it.
// Of a pool it tells the writes to the pool itself, and what came and went in it.
// If there is none of that, it tells what else stirred the pool.
func Story(steps Steps, o Object) []Link {
	ids := withOrigins(steps, o.Scope, o.concerns)
	if len(ids) == 0 && o.Name == "" {
		ids = withOrigins(steps, o.Scope, stirs)
	}
	var links []Link
	for _, id := range ids {
		if last := len(links) - 1; last >= 0 && alike(steps.At(links[last].Step), steps.At(id)) {
			links[last].Repeats++
		} else if id > 0 {
			links = append(links, Link{Step: id})
		}
	}
	if len(links) <= mostEvents {
		return links
	}
	resume := len(links) - mostEvents/2
	for _, link := range links[mostEvents/2 : resume] {
		links[resume].Skipped = append(links[resume].Skipped, link.Step)
	}
	return slices.Delete(links, mostEvents/2, resume)
}

// withOrigins returns, in order, the wanted steps of a scope and the changes and faults behind them.
func withOrigins(steps Steps, scope string, wanted func(kube.Step) bool) (ids []kube.StepID) {
	origins := origins{steps, map[kube.StepID]kube.StepID{}}
	for id, step := range inScope(steps, scope) {
		if wanted(step) {
			ids = append(ids, id, origins.of(id), step.Fault)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// origins finds the nearest change or fault behind a step.
type origins struct {
	steps Steps
	known map[kube.StepID]kube.StepID
}

// of remembers its answer for some of the steps on the way, so that the next search soon meets one.
func (o origins) of(id kube.StepID) (origin kube.StepID) {
	const stride = 64
	var passed []kube.StepID
	for n := 0; id > 0; n++ {
		step := o.steps.At(id)
		if step.Kind == kube.StepChange || step.Kind == kube.StepFault {
			origin = id
			break
		}
		if known, ok := o.known[id]; ok {
			origin = known
			break
		}
		if n%stride == 0 {
			passed = append(passed, id)
		}
		id = step.Cause
	}
	for _, id := range passed {
		o.known[id] = origin
	}
	return origin
}

func (o Object) concerns(step kube.Step) bool {
	failed := step.Kind == kube.StepFailure && step.Fault > 0
	switch {
	case step.Kind != kube.StepWrite && step.Kind != kube.StepPhysical && !failed:
		return false
	case o.Name != "":
		return step.Name == o.Name
	case step.Resource == "nodepool": // but for its count of nodes, which the machines tell
		return !strings.HasPrefix(step.Detail, "Status.Replicas") || strings.Contains(step.Detail, ",")
	case step.Resource == "topology-entry":
		return true
	case step.Resource == "machinedeployment" && (step.Controller == "" || step.Controller == "topology"):
		return true // in a plain cluster, these are the edits to the pool itself
	case step.Kind != kube.StepWrite, step.Resource == "node", step.Resource == "infra-machine":
		return false
	}
	return step.Verb == kube.Create || step.Verb == kube.Delete
}

// stirs reports whether a step asked for another size, or befell a node.
func stirs(step kube.Step) bool {
	asked := step.Resource == "demand" || strings.HasPrefix(step.Detail, "Spec.Replicas")
	return step.Kind == kube.StepWrite && (asked || step.Resource == "node")
}

func alike(a, b kube.Step) bool {
	return a.Kind == b.Kind && a.Controller == b.Controller && a.Verb == b.Verb && a.Resource == b.Resource && a.Name == b.Name && a.Detail == b.Detail
}

// Fate returns the write that deleted the object or, failing that, created it. It is zero for neither.
func Fate(steps Steps, o Object) kube.StepID {
	var created kube.StepID
	for id, step := range inScope(steps, o.Scope) {
		if step.Kind != kube.StepWrite || step.Name != o.Name {
			continue
		}
		if step.Verb == kube.Delete {
			return id
		}
		if step.Verb == kube.Create && created == 0 && step.At > 0 {
			created = id
		}
	}
	return created
}
