package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim/kube"
)

// An Object is a pool, whose Name is empty, or something in one.
type Object struct{ Scope, Name string }

func (o Object) String() string { return strings.TrimSuffix(o.Scope+"/"+o.Name, "/") }

// Find returns the object that a user means by "CLUSTER/POOL", "POOL", "NAME" or "CLUSTER/POOL/NAME".
func Find(outcome *record.Outcome, name string) (Object, error) {
	var all []Object
	seen := map[Object]bool{}
	add := func(o Object) {
		if !seen[o] {
			seen[o], all = true, append(all, o)
		}
	}
	for _, pool := range outcome.Pools {
		add(Object{Scope: pool.Name})
	}
	matches := matching(all, name)
	if len(matches) == 0 {
		for _, span := range outcome.Trace.Spans {
			add(Object{span.Pool, span.Object})
		}
		for _, f := range outcome.Findings {
			if f.Object != f.Pool {
				add(Object{f.Pool, f.Object})
			}
		}
		for i := range outcome.Trace.Steps {
			if step := &outcome.Trace.Steps[i]; step.Kind == kube.StepWrite {
				add(Object{step.Scope, step.Name})
			}
		}
		matches = matching(all, name)
	}
	switch len(matches) {
	case 1:
		return matches[0], nil
	case 0:
		if near := slices.DeleteFunc(slices.Clone(all), func(o Object) bool { return !strings.Contains(o.String(), name) }); len(near) > 0 {
			all = near
		}
		return Object{}, fmt.Errorf("this run has no pool, machine or Secret named %q; it has %s", name, some(all))
	}
	return Object{}, fmt.Errorf("%q names %d objects; say which, such as %s", name, len(matches), some(matches))
}

func matching(objects []Object, name string) []Object {
	var matches []Object
	for _, o := range objects {
		if o.String() == name {
			return []Object{o}
		}
		if strings.HasSuffix(o.String(), "/"+name) {
			matches = append(matches, o)
		}
	}
	return matches
}

func some(objects []Object) string {
	const most = 5
	var names []string
	for _, o := range objects[:min(len(objects), most)] {
		names = append(names, fmt.Sprintf("%q", o))
	}
	if len(objects) > most {
		names = append(names, fmt.Sprintf("and %d more", len(objects)-most))
	}
	return strings.Join(names, ", ")
}

// mostEvents bounds a story, of which the start and the end are kept.
const mostEvents = 80

// Story returns what happened to an object, with the changes and faults behind it.
// Of a pool it tells the writes to the pool itself, and what came and went in it.
func Story(steps []kube.Step, o Object) []Link {
	var ids []kube.StepID
	origins := make([]kube.StepID, len(steps)) // the nearest change or fault behind each step
	for i := 1; i < len(steps); i++ {
		id, step := kube.StepID(i), &steps[i]
		if origins[id] = origins[step.Cause]; step.Kind == kube.StepChange || step.Kind == kube.StepFault {
			origins[id] = id
		}
		if o.concerns(step) {
			ids = append(ids, id, origins[id], step.Fault)
		}
	}
	slices.Sort(ids)
	var links []Link
	for _, id := range slices.Compact(ids) {
		if last := len(links) - 1; last >= 0 && alike(&steps[links[last].Step], &steps[id]) {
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

func (o Object) concerns(step *kube.Step) bool {
	failed := step.Kind == kube.StepFailure && step.Fault > 0
	switch {
	case step.Scope != o.Scope, step.Kind != kube.StepWrite && step.Kind != kube.StepPhysical && !failed:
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

func alike(a, b *kube.Step) bool {
	return a.Kind == b.Kind && a.Controller == b.Controller && a.Verb == b.Verb && a.Resource == b.Resource && a.Name == b.Name && a.Detail == b.Detail
}

// Fate returns the write that deleted the object or, failing that, created it. It is zero for neither.
func Fate(steps []kube.Step, o Object) kube.StepID {
	var created kube.StepID
	for i := range steps {
		step := &steps[i]
		if step.Kind != kube.StepWrite || step.Scope != o.Scope || step.Name != o.Name {
			continue
		}
		if step.Verb == kube.Delete {
			return kube.StepID(i)
		}
		if step.Verb == kube.Create && created == 0 && step.At > 0 {
			created = kube.StepID(i)
		}
	}
	return created
}
