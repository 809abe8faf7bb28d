package completion

import (
	"context"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/policies/internal/inplace"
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
		return completeReplacement(ctx, d)
	}
	return completeInPlace(ctx, p.Set)
}

type machineState struct {
	template api.MachineTemplate
	joined   bool
}

var machinesByTemplate = kube.NewIndex(api.Machines, func(m *api.Machine) machineState {
	return machineState{m.Spec.Template, hasJoined(m)}
})

func completeReplacement(ctx context.Context, d *api.MachineDeployment) (bool, error) {
	var room [4]kube.Group[machineState]
	groups, err := machinesByTemplate.Count(ctx, d.Scope, room[:0])
	var joined int32
	for _, g := range groups {
		if !g.Key.template.Matches(&d.Spec.Template) {
			return false, nil
		}
		if g.Key.joined {
			joined += g.Count
		}
	}
	return err == nil && joined >= d.Spec.Replicas, err
}

func completeInPlace(ctx context.Context, set *api.MachineSet) (bool, error) {
	if set.Marks.Current != set.Marks.Target || set.Marks.Upgrading {
		return false, nil
	}
	machines, err := api.Machines.List(ctx, set.Scope)
	if err != nil || joined(machines) < set.Spec.Replicas && !inplace.BootingOutdated(machines, set.Marks.Target) {
		return false, err
	}
	// The upgrader may be done because it has seen a Machine go that this cache still holds.
	if machines, err = api.Machines.ListLive(ctx, set.Scope); !inplace.BootingOutdated(machines, set.Marks.Target) {
		return err == nil && joined(machines) >= set.Spec.Replicas, err
	}
	// An older upgrader overlooks machines that are booting. Once they have joined, nothing would show that.
	reopened := *set
	reopened.Marks.Upgrading = true
	return false, api.MachineSets.Patch(ctx, set, &reopened)
}

func hasJoined(m *api.Machine) bool { return m.Status.HasNode && !m.Deleting }

func joined(machines []*api.Machine) (n int32) {
	for _, m := range machines {
		if hasJoined(m) {
			n++
		}
	}
	return n
}
