package nodepool

import (
	"cmp"
	"context"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/inputs"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

// writeWorkload creates or patches the pool's MachineDeployment, or its MachineSet
// if it upgrades in place. No patch carries a resource version.
func (o *Operator) writeWorkload(ctx context.Context, p *pass) error {
	pool := &p.pool
	if p.target.InProgress != 0 {
		pool.Marks.InProgress = p.target.InProgress
	}
	if pool.Spec.Strategy == api.InPlace {
		return o.writeSet(ctx, p)
	}
	old, d := api.MachineDeployments.Get(ctx, pool.Key), &p.deployment
	if old != nil {
		*d = *old
	} else {
		*d = api.MachineDeployment{Meta: kube.Meta{Key: pool.Key}}
	}
	moved := p.propagate(&d.Marks.WorkloadMarks, &d.Spec.WorkloadSpec)
	d.Spec.OnDelete, d.Spec.MaxSurge, d.Spec.MaxUnavailable = pool.Spec.Strategy == api.OnDelete, pool.Spec.MaxSurge, pool.Spec.MaxUnavailable
	if old == nil {
		return api.MachineDeployments.Create(ctx, d)
	}
	var err error
	if !moved {
		err = o.judge(ctx, p, policy.Progress{Deployment: d}, d.Status.Legacy.Available)
	}
	return cmp.Or(api.MachineDeployments.Patch(ctx, old, d), err)
}

func (o *Operator) writeSet(ctx context.Context, p *pass) error {
	if p.set == nil {
		p.set = &api.MachineSet{}
	}
	pool := &p.pool
	old, s := api.MachineSets.Get(ctx, pool.Key), p.set
	if old != nil {
		*s = *old
	} else {
		// A new set starts out as reached, so it is complete with no nodes.
		*s = api.MachineSet{Meta: kube.Meta{Key: pool.Key}, Marks: api.MachineSetMarks{Current: p.target.Template.UserData}}
	}
	moved := p.propagate(&s.Marks.WorkloadMarks, &s.Spec)
	s.Marks.Target = s.Spec.Template.UserData
	replicas := pool.Spec.Replicas
	if pool.Spec.Autoscale.Enabled() {
		replicas = 0 // upstream takes the percentage of spec.replicas, which is then unset
	}
	s.Marks.MaxUnavailable = max(1, pool.Spec.MaxUnavailable.Down(replicas))
	if old == nil {
		return api.MachineSets.Create(ctx, s)
	}
	var err error
	if !moved {
		err = o.judge(ctx, p, policy.Progress{Set: s}, s.Status.LegacyAvailable)
	}
	return cmp.Or(api.MachineSets.Patch(ctx, old, s), err)
}

// propagate sets what both kinds of workload share, and reports whether that starts a rollout.
func (p *pass) propagate(marks *api.WorkloadMarks, spec *api.WorkloadSpec) bool {
	pool, t := &p.pool.Spec, &p.target
	marks.Paused, marks.Autoscale, spec.DrainTimeout = false, pool.Autoscale, pool.DrainTimeout
	if !pool.Autoscale.Enabled() {
		spec.Replicas = pool.Replicas
	} else {
		if !inputs.ScalesFromZero(p.Cluster.Spec.Platform) {
			marks.Autoscale.Min = max(1, marks.Autoscale.Min)
		}
		spec.Replicas = marks.Autoscale.Clamp(spec.Replicas)
	}
	if spec.Template.UserData != 0 && !spec.Template.Matches(&p.Deployed) {
		// The cache has moved on since the policy chose, so a choice to hold the template
		// would now undo a write. That write's event brings another pass.
		return true
	}
	if t.BuiltFrom.UserData != 0 {
		marks.BuiltFrom = t.BuiltFrom
	}
	moved := !spec.Template.Matches(&t.Template)
	if moved {
		spec.Template = t.Template
	}
	return moved
}

// judge records the target as reached if the policy says that it is.
func (o *Operator) judge(ctx context.Context, p *pass, progress policy.Progress, available int32) error {
	pool, t := &p.pool, &p.target
	pool.Status.Replicas = available
	if pool.Marks == t.Done && pool.Status.Version == t.Template.Version {
		return nil // the answer could change nothing
	}
	// The pass goes on to write this workload, and must not send a policy's edits with it.
	if d := progress.Deployment; d != nil {
		defer func(before api.MachineDeployment) { *d = before }(*d)
	}
	if s := progress.Set; s != nil {
		defer func(before api.MachineSet) { *s = before }(*s)
	}
	done, err := o.completion.Complete(ctx, progress)
	if done && err == nil {
		pool.Marks, pool.Status.Version = t.Done, t.Template.Version
	}
	return err
}

func (p *pass) pauseWorkload(ctx context.Context) error {
	if old := api.MachineSets.Get(ctx, p.pool.Key); old != nil && !old.Marks.Paused {
		s := *old
		s.Marks.Paused = true
		return api.MachineSets.Update(ctx, &s)
	}
	if old := api.MachineDeployments.Get(ctx, p.pool.Key); old != nil && !old.Marks.Paused {
		d := *old
		d.Marks.Paused = true
		return api.MachineDeployments.Update(ctx, &d)
	}
	return nil
}
