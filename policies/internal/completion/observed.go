package completion

import (
	"context"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

// Observed trusts no counter. A rollout is done when the Machines themselves
// say so: enough have joined, and none is left on another template.
type Observed struct{}

// Watches wakes the pool when a Machine joins or goes.
func (Observed) Watches(policy.Host) []kube.Watch {
	return []kube.Watch{api.Machines.Watch(func(q *kube.Queue, e kube.Event[api.Machine]) {
		if e.New == nil || e.New.Status.HasNode && (e.Old == nil || !e.Old.Status.HasNode) {
			q.Add(e.Object().Scope.Key())
		}
	})}
}

// Complete counts the Machines. In place they keep their template, and only the
// upgrader can see the Nodes, so it must agree as well.
func (Observed) Complete(ctx context.Context, p policy.Progress) (bool, error) {
	var scope *kube.Scope
	var spec *api.WorkloadSpec
	if p.Set != nil {
		if scope, spec = p.Set.Scope, &p.Set.Spec; p.Set.Marks.Current != p.Set.Marks.Target || p.Set.Marks.Upgrading {
			return false, nil
		}
	} else {
		scope, spec = p.Deployment.Scope, &p.Deployment.Spec.WorkloadSpec
	}
	machines, err := api.Machines.List(ctx, scope)
	joined := int32(0)
	for _, m := range machines {
		if p.Set == nil && !m.Spec.Template.Matches(&spec.Template) {
			return false, nil
		}
		if m.Status.HasNode && !m.Deleting {
			joined++
		}
	}
	return err == nil && joined >= spec.Replicas, err
}
