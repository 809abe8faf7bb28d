package nodepool

import (
	"context"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

// Sweep is the janitor's look at one Secret. It knows nothing of pauses, and of
// Machines only what its policy does.
func (o *Operator) Sweep(ctx context.Context, key kube.Key) error {
	l := policy.Leftover{Key: key}
	var token *api.Token
	if l.Token = key.Name[0] == 't'; l.Token {
		if token = api.Tokens.Get(ctx, key); token == nil {
			return nil
		}
		l.Hash = token.Marks.Hash
	} else {
		userData := api.UserDatas.Get(ctx, key)
		if userData == nil {
			return nil
		}
		l.Hash = userData.Marks.Hash
	}
	l.NodePool = api.NodePools.Get(ctx, key.Scope.Key())
	if c := api.HostedClusters.Get(ctx, key.Scope.Parent().Key()); c != nil && !c.Deleting {
		l.Cluster = c
	}
	disposal, err := o.secrets.Sweep(ctx, l)
	if err != nil || !disposal.Delete && !disposal.Expire {
		return err
	}
	if l.NodePool != nil && l.Cluster != nil {
		o.sweepNP = *l.NodePool
		o.sweep = policy.Pool{NodePool: &o.sweepNP, Cluster: l.Cluster}
		if err := o.read(ctx, &o.sweep); err != nil {
			return err
		}
		if valid, err := o.rollout.Valid(ctx, &o.sweep, l.Hash); valid || err != nil {
			return err
		}
	}
	switch {
	case !disposal.Delete:
		return api.ExpireToken(ctx, token, disposal.Grace)
	case l.Token:
		return kube.IgnoreNotFound(api.Tokens.Delete(ctx, key))
	}
	return kube.IgnoreNotFound(api.UserDatas.Delete(ctx, key))
}
