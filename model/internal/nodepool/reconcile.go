package nodepool

import (
	"cmp"
	"context"
	"errors"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/kube"
)

var (
	errNoCluster      = errors.New("the HostedCluster is missing")
	errMachinesRemain = errors.New("machines remain")
)

// A pass is the working state of one reconcile. It is used again, so one that changes nothing allocates nothing.
type pass struct {
	policy.Pool
	*memo
	pool       api.NodePool
	target     policy.Target
	deployment api.MachineDeployment
	set        *api.MachineSet
}

// A memo is what the operator has worked out for a pool, and need not again until its inputs change.
type memo struct {
	rendered rendering
	names    secretNames
}

func (o *Operator) memoOf(scope *kube.Scope) *memo {
	id := scope.ID()
	if id >= len(o.memos) {
		o.memos = append(o.memos, make([]*memo, id+1-len(o.memos))...)
	}
	if o.memos[id] == nil {
		o.memos[id] = &memo{}
	}
	return o.memos[id]
}

// beginPass copies a NodePool into a pass, which the caller must end.
func (o *Operator) beginPass(pool *api.NodePool) (p *pass) {
	if n := len(o.spare); n > 0 {
		p, o.spare = o.spare[n-1], o.spare[:n-1]
	} else {
		p = &pass{}
	}
	p.memo, p.pool, p.NodePool = o.memoOf(pool.Scope), *pool, &p.pool
	return p
}

func (o *Operator) endPass(p *pass) { o.spare = append(o.spare, p) }

// Reconcile is one pass over a NodePool.
func (o *Operator) Reconcile(ctx context.Context, key kube.Key) error {
	stored := api.NodePools.Get(ctx, key)
	switch {
	case stored == nil:
		return nil
	case stored.Deleting:
		return o.delete(ctx, stored)
	}
	p := o.beginPass(stored)
	defer o.endPass(p)
	if p.Cluster = api.HostedClusters.Get(ctx, key.Scope.Parent().Key()); p.Cluster == nil {
		return errNoCluster
	}
	if stored.Finalizers != objects.Finalizer {
		p.pool.Finalizers = objects.Finalizer
		if err := api.NodePools.Update(ctx, &p.pool); err != nil {
			return err
		}
		updated := p.pool
		stored = &updated
	}
	err := o.converge(ctx, p)

	// These two calls follow even an error, and a crash can fall between them.
	if patchErr := api.NodePools.Patch(ctx, stored, &p.pool); patchErr != nil {
		return patchErr
	}
	if patchErr := api.NodePools.PatchStatus(ctx, stored, &p.pool); patchErr != nil {
		return patchErr
	}
	return err
}

func (o *Operator) converge(ctx context.Context, p *pass) (err error) {
	status := &p.pool.Status
	if err = o.read(ctx, &p.Pool); err != nil {
		var invalid invalidError
		if errors.As(err, &invalid) {
			status.Invalid = string(invalid)
		}
		return err
	}
	if p.target, err = o.rollout.Target(ctx, &p.Pool); err != nil {
		return err
	}
	p.target.Template.RolloutAfter = p.pool.Spec.RolloutAfter
	p.setConditions(ctx)
	if err = o.writeSources(ctx, p); err != nil {
		return err
	}
	paused := p.pool.Spec.Paused
	if paused {
		if err = p.pauseWorkload(ctx); err != nil {
			return err
		}
		p.target.Outgoing = 0
	}
	// The old Secrets may go before the workload has stopped naming them.
	if err = o.secrets.CleanUp(ctx, &p.Pool, &p.target); err != nil {
		return err
	}
	if !paused || p.target.RefreshAll {
		err = o.writeSecrets(ctx, p)
	}
	if paused || err != nil {
		return err
	}
	if err = o.writeWorkload(ctx, p); err != nil {
		return err
	}
	return p.writeHealthCheck(ctx)
}

// setConditions runs before completion is judged, so they clear one pass after it.
func (p *pass) setConditions(ctx context.Context) {
	s, t := &p.pool.Status, &p.target
	s.Invalid, s.UpdatingConfig, s.UpdatePending = "", t.UpdatingConfig, t.UpdatePending
	s.UpdatingVersion = p.pool.Spec.Release != s.Version
	s.UpdatingTemplate = p.pool.Marks.CurrentTemplate != t.Template.Infra
	if !s.ReachedIgnition || p.pool.Spec.Strategy != api.InPlace {
		key, _ := p.names.of(p.pool.Scope, t.Probe)
		token := api.Tokens.Get(ctx, key)
		s.ReachedIgnition = token != nil && token.Marks.Reached
	}
}

// writeHealthCheck leaves an existing check alone until the target's token has been used.
func (p *pass) writeHealthCheck(ctx context.Context) error {
	if !p.pool.Spec.AutoRepair {
		return objects.Remove(ctx, objects.HealthChecks, objects.HealthChecks.Get(ctx, p.pool.Key))
	}
	if !p.pool.Status.ReachedIgnition {
		return nil
	}
	return objects.HealthChecks.CreateOrUpdate(ctx, p.pool.Key, func(h objects.HealthCheck) objects.HealthCheck {
		h.Spec = objects.HealthCheckSpec{
			StartupTimeout: p.pool.Spec.StartupTimeout,
			NodeTimeout:    cmp.Or(p.pool.Spec.UnreadyTimeout, p.Cluster.Spec.Platform.UnreadyTimeout()),
			MaxUnhealthy:   cmp.Or(p.pool.Spec.MaxUnhealthy, spec.DefaultPool("").MaxUnhealthy),
		}
		return h
	})
}

// delete takes a pool apart. It neither heeds the pool's pause nor lifts its workload's.
func (o *Operator) delete(ctx context.Context, pool *api.NodePool) error {
	for _, chosen := range []any{o.rollout, o.secrets} {
		if deleter, ok := chosen.(policy.Deleter); ok {
			if err := deleter.BeforeDelete(ctx, pool); err != nil {
				return err
			}
		}
	}
	scope := pool.Scope
	for _, step := range []func() error{
		func() error {
			return objects.Remove(ctx, api.MachineDeployments, api.MachineDeployments.Get(ctx, pool.Key))
		},
		func() error {
			return objects.Remove(ctx, objects.HealthChecks, objects.HealthChecks.Get(ctx, pool.Key))
		},
		func() error { return objects.Remove(ctx, api.MachineSets, api.MachineSets.Get(ctx, pool.Key)) },
		func() error { return o.mirror.Declare(ctx, policy.Intent{Pool: scope, Deleting: true}) },
		func() error { return second(objects.RemoveAll(ctx, api.SourceConfigs, scope)) },
		func() error { return second(objects.RemoveAll(ctx, objects.TuningConfigs, scope)) },
		func() error {
			var room [2]kube.Group[api.Release]
			groups, err := objects.MachinesByVersion.Count(ctx, scope, room[:0])
			if len(groups) > 0 {
				return cmp.Or(o.refreshWhileDeleting(ctx, pool), errMachinesRemain)
			}
			return err
		},
		func() error { return second(objects.RemoveAll(ctx, api.Tokens, scope)) },
		func() error { return second(objects.RemoveAll(ctx, api.UserDatas, scope)) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return objects.SetFinalizers(ctx, api.NodePools, pool, kube.Finalizers{})
}

func second(_ int, err error) error { return err }
