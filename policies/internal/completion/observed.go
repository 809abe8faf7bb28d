package completion

import (
	"context"
	"slices"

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
	if d := p.Deployment; d != nil {
		machines, err := api.Machines.List(ctx, d.Scope)
		outdated := slices.ContainsFunc(machines, func(m *api.Machine) bool { return !m.Spec.Template.Matches(&d.Spec.Template) })
		return err == nil && !outdated && joined(machines) >= d.Spec.Replicas, err
	}
	s := p.Set
	if s.Marks.Current != s.Marks.Target || s.Marks.Upgrading {
		return false, nil
	}
	machines, err := api.Machines.List(ctx, s.Scope)
	if err == nil && joined(machines) >= s.Spec.Replicas {
		// The upgrader may be done because it has seen a Machine go that this cache still holds.
		machines, err = api.Machines.ListLive(ctx, s.Scope)
	}
	return err == nil && joined(machines) >= s.Spec.Replicas, err
}

func joined(machines []*api.Machine) (n int32) {
	for _, m := range machines {
		if m.Status.HasNode && !m.Deleting {
			n++
		}
	}
	return n
}
