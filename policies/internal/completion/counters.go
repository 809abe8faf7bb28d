// Package completion holds the policies that decide when a rollout is done.
package completion

import (
	"context"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
)

// Counters is one of upstream's MachineDeploymentComplete functions.
type Counters func(*api.MachineDeployment) bool

// Complete applies it. For an in-place pool upstream takes the upgrader's word.
func (done Counters) Complete(_ context.Context, p policy.Progress) (bool, error) {
	if p.Set != nil {
		return p.Set.Marks.Current == p.Set.Marks.Target, nil
	}
	return done(p.Deployment), nil
}

// Legacy is HyperShift at 942e3872cf, which reads the v1beta1 counters alone.
func Legacy(d *api.MachineDeployment) bool {
	n, s := d.Spec.Replicas, &d.Status
	return s.Replicas == n && s.Legacy.Updated == n && s.Legacy.Available == n && s.ObservedGeneration >= d.Generation
}

// Conversion is HyperShift from f1b235f0af, which also reads the conversion-data
// annotation. Status writes do not refresh that.
func Conversion(d *api.MachineDeployment) bool {
	c := d.Marks.Conversion
	return Legacy(d) && (!c.Present ||
		c.Replicas == c.Desired && c.UpToDate == c.Desired && c.Available == c.Desired && c.ObservedGeneration >= d.Generation)
}

// Native is HyperShift PR 8821, which reads the v1beta2 counters in its place.
func Native(d *api.MachineDeployment) bool {
	n, c := d.Spec.Replicas, d.Status.Native
	return Legacy(d) && (!c.Present || c.UpToDate == n && c.Available == n)
}
