package completion

import (
	"context"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
)

// Crosscheck is HyperShift PR 8827: besides the counters, some MachineSet must
// name the target's machine template. When only the config changes, the old set does.
type Crosscheck struct {
	// Reviewed takes in both objections of the review: a failed List is returned,
	// so that it is retried, and the matching set must have its machines.
	Reviewed bool
}

// Complete checks the counters, and then the sets.
func (c Crosscheck) Complete(ctx context.Context, p policy.Progress) (bool, error) {
	done, err := Counters(allReady).Complete(ctx, p)
	if !done || p.Deployment == nil {
		return done, err
	}
	d := p.Deployment
	sets, err := api.MachineSets.List(ctx, d.Scope)
	if !c.Reviewed {
		err = nil
	}
	return slices.ContainsFunc(sets, func(s *api.MachineSet) bool {
		full := s.Status.Replicas == d.Spec.Replicas && s.Status.Available == d.Spec.Replicas
		return s.Spec.Template.Infra == d.Spec.Template.Infra && (full || !c.Reviewed)
	}), err
}

func allReady(d *api.MachineDeployment) bool {
	return Native(d) && (!d.Status.Native.Present || d.Status.Native.Ready == d.Spec.Replicas)
}
