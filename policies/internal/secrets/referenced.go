package secrets

import (
	"context"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

// WhileReferenced is the idea from the review of PR 8581: keep user data while a
// Machine names it. Nothing watches Machines, so it goes at the janitor's next resync.
type WhileReferenced struct{ Grace time.Duration }

// CleanUp expires the outgoing token, and deletes user data that no Machine names.
func (p WhileReferenced) CleanUp(ctx context.Context, pool *policy.Pool, t *policy.Target) error {
	if t.Outgoing == 0 {
		return nil
	}
	named, err := namedByMachine(ctx, pool.NodePool.Scope, t.Outgoing)
	if err != nil {
		return err
	}
	return retire(ctx, pool, t, p.Grace, named)
}

// Sweep replaces the platform guard with the same check.
func (p WhileReferenced) Sweep(ctx context.Context, l policy.Leftover) (policy.Disposal, error) {
	if !l.Token && l.NodePool != nil {
		if named, err := namedByMachine(ctx, l.Scope, l.Hash); named || err != nil {
			return policy.Disposal{}, err
		}
	}
	return unguarded(l, p.Grace), nil
}

var machinesByUserData = kube.NewIndex(api.Machines, func(m *api.Machine) api.Hash { return m.Spec.Template.UserData })

func namedByMachine(ctx context.Context, pool *kube.Scope, h api.Hash) (bool, error) {
	groups, err := machinesByUserData.Count(ctx, pool, nil)
	return slices.ContainsFunc(groups, func(g kube.Group[api.Hash]) bool { return g.Key == h }), err
}
