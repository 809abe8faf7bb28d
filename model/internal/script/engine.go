package script

import (
	"fmt"
	"slices"

	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/model/spec"
)

// CheckEngine says why an engine cannot run the script, or returns nil.
func (s *Script) CheckEngine(e *engine.Engine) *spec.Error {
	refuse := func(section spec.Section, index int, key, what string) *spec.Error {
		return &spec.Error{Section: section, Index: index, Key: key, Cause: fmt.Sprintf("the engine %q %s", e.Name, what)}
	}
	const onlyPlain = `runs only plain Cluster API clusters, which have manager = "cluster-api"; this is a `
	if i := slices.IndexFunc(s.Clusters, func(c Cluster) bool { return c.Hosted != nil }); i >= 0 {
		return refuse(spec.InClusters, i, "manager", onlyPlain+"HyperShift cluster")
	}
	if len(s.Windows) > 0 {
		return refuse(spec.InWindows, 0, "", onlyPlain+"Windows cluster")
	}
	if i := slices.IndexFunc(s.Clusters, func(c Cluster) bool { return len(c.Workloads()) > 0 }); i >= 0 {
		bad := refuse(spec.InClusters, i, "", "cannot run workloads: it has no scheduler and no disruption budgets, which only the model plays")
		bad.Workload = s.Clusters[i].Workloads()[0].Name
		return bad
	}
	if slices.Contains(s.Assume, spec.CachedReadsFail) {
		return refuse("", 0, "assume", "runs real code, which cannot be made to follow the assumption "+string(spec.CachedReadsFail))
	}
	if i := slices.IndexFunc(s.Faults, func(f spec.Fault) bool { return f.Kind == spec.StaleStatus }); i >= 0 {
		return refuse(spec.InFaults, i, "kind", "runs real code, which cannot be made to follow the assumption "+string(spec.StaleStatus))
	}
	if bad := s.checkSize(e); bad != nil || e.Check == nil {
		return bad
	}
	return e.Check(s.World)
}

// checkSize adds up the largest size that each pool is ever given, and blames whatever takes the sum past the limit.
func (s *Script) checkSize(e *engine.Engine) *spec.Error {
	largest, ceiling := make([]int32, len(s.Pools)), make([]int32, len(s.Pools))
	var total int64
	grows := func(pool int, size int32) (tooLarge bool) {
		total += int64(max(0, size-largest[pool]))
		largest[pool] = max(largest[pool], size)
		return e.MaxMachines > 0 && total > int64(e.MaxMachines)
	}
	cause := func() string {
		return fmt.Sprintf("this brings the pools to %d machines, and the engine %q runs at most %d; the model has no such limit", total, e.Name, e.MaxMachines)
	}
	for i, p := range s.Pools {
		if ceiling[i] = p.Spec.Autoscale.Max; !p.Late && grows(i, p.Replicas) {
			return &spec.Error{Section: spec.InClusters, Index: p.Cluster, Pool: p.Short, Key: "replicas", Cause: cause()}
		}
	}
	var steps []Step
	for i := range s.Steps {
		steps = append(steps, s.Steps[i].Parts()...)
	}
	for _, step := range steps {
		blame := func(key string) *spec.Error {
			return &spec.Error{Section: spec.InChanges, Index: step.Index, Key: key, Cause: cause()}
		}
		for _, i := range step.Created {
			if grows(i, s.Pools[i].Replicas) {
				return blame("create")
			}
		}
		for _, i := range step.Pools {
			edit := &step.Edit
			if edit.Autoscale != nil {
				ceiling[i] = edit.Autoscale.Max
			}
			switch {
			case edit.Replicas != nil && grows(i, *edit.Replicas):
				return blame("replicas")
			case edit.Autoscale != nil && grows(i, edit.Autoscale.Min):
				return blame("autoscale")
			case step.Demand != nil && grows(i, min(*step.Demand, ceiling[i])):
				return blame("demand")
			}
		}
	}
	return nil
}
