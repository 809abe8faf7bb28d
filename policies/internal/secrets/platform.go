// Package secrets holds the policies that decide when old Secrets go.
package secrets

import (
	"cmp"
	"context"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

// DefaultGrace is how long upstream lets an old token live.
const DefaultGrace = 2 * time.Hour

// ByPlatform disposes of the old Secrets when a rollout starts, except on the
// platforms known to need them. It never releases what it has kept.
type ByPlatform struct {
	Grace time.Duration
	// KubeVirt adds the guard of HyperShift PR 8581.
	KubeVirt bool
}

// CleanUp is upstream's cleanupOutdated.
func (p ByPlatform) CleanUp(ctx context.Context, pool *policy.Pool, t *policy.Target) error {
	platform := pool.Cluster.Spec.Platform
	return retire(ctx, pool, t, p.Grace, platform == api.AWS || p.KubeVirt && platform == api.KubeVirt)
}

// Sweep is upstream's secretJanitor, whose guard keeps tokens as well.
func (p ByPlatform) Sweep(_ context.Context, l policy.Leftover) (policy.Disposal, error) {
	if c := l.Cluster; l.NodePool != nil && c != nil {
		oldAWS := c.Spec.Platform == api.AWS && cmp.Or(c.Status.Newest, c.Spec.Release).Stream() < 16
		if oldAWS || p.KubeVirt && c.Spec.Platform == api.KubeVirt {
			return policy.Disposal{}, nil
		}
	}
	return unguarded(l, p.Grace), nil
}

// retire expires the outgoing token, and deletes its user data unless told to keep it.
func retire(ctx context.Context, pool *policy.Pool, t *policy.Target, grace time.Duration, keep bool) error {
	if t.Outgoing == 0 {
		return nil
	}
	scope := pool.NodePool.Scope
	if err := api.ExpireToken(ctx, api.Tokens.Get(ctx, api.TokenKey(scope, t.Outgoing)), grace); err != nil || keep {
		return err
	}
	if userData := api.UserDatas.Get(ctx, api.UserDataKey(scope, t.Outgoing)); userData != nil {
		return kube.IgnoreNotFound(api.UserDatas.Delete(ctx, userData.Key))
	}
	return nil
}

func unguarded(l policy.Leftover, grace time.Duration) policy.Disposal {
	if l.Token && l.NodePool != nil {
		return policy.Disposal{Expire: true, Grace: grace}
	}
	return policy.Disposal{Delete: true}
}
