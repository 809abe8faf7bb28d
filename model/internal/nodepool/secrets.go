package nodepool

import (
	"context"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/ignition"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

// secretNames remembers the keys of the last hash asked for, which is nearly always the next.
type secretNames struct {
	hash            api.Hash
	token, userData kube.Key
}

func (n *secretNames) of(pool *kube.Scope, h api.Hash) (token, userData kube.Key) {
	if n.hash != h || n.token.Scope == nil {
		*n = secretNames{h, api.TokenKey(pool, h), api.UserDataKey(pool, h)}
	}
	return n.token, n.userData
}

// writeSecrets is the second half of Token.Reconcile: the token, then the user data that embeds it.
func (o *Operator) writeSecrets(ctx context.Context, p *pass) error {
	t := &p.target
	if t.Secrets != 0 {
		tokenKey, userDataKey := p.names.of(p.pool.Scope, t.Secrets)
		token, err := fetch(ctx, api.Tokens, tokenKey, t.Confirm)
		if err != nil {
			return err
		}
		credential, err := o.writeToken(ctx, p, tokenKey, token)
		if err != nil {
			return err
		}
		userData, err := fetch(ctx, api.UserDatas, userDataKey, t.Confirm)
		if err != nil {
			return err
		}
		if userData == nil {
			err = api.UserDatas.Create(ctx, &api.UserData{
				Meta: kube.Meta{Key: userDataKey}, Marks: api.UserDataMarks{Hash: t.Secrets}, Spec: api.UserDataData{Token: credential},
			})
		} else {
			err = embed(ctx, userData, credential)
		}
		if err != nil {
			return err
		}
	}
	if t.RefreshAll {
		return p.refreshOthers(ctx)
	}
	return nil
}

func fetch[M, S, T comparable](ctx context.Context, kind *kube.Kind[M, S, T], key kube.Key, live bool) (*kube.Object[M, S, T], error) {
	if live {
		return kind.GetLive(ctx, key)
	}
	return kind.Get(ctx, key), nil
}

// writeToken is reconcileTokenSecret. Upstream writes the config and the hash of the content only once.
func (o *Operator) writeToken(ctx context.Context, p *pass, key kube.Key, old *api.Token) (api.Credential, error) {
	t, now := &p.target, kube.Now(ctx)
	var data api.TokenData
	if old == nil {
		data = api.TokenData{Token: ignition.NewCredential(t.Secrets, now), Config: t.Snapshot}
	} else {
		data = old.Spec
	}
	if old == nil || t.RefreshAll {
		data.Content = p.rendered.content
	}
	data.Configuration = p.rendered.configuration
	data.Payload = p.payloadFor(o.catalog, data.Config)

	switch {
	case old == nil:
		marks := api.TokenMarks{Hash: t.Secrets, IssuedAt: now}
		return data.Token, api.Tokens.Create(ctx, &api.Token{Meta: kube.Meta{Key: key}, Marks: marks, Spec: data})
	case old.Spec == data && !old.Marks.Expiring:
		return data.Token, nil
	}
	token := *old
	token.Spec = data
	token.Marks.Expiring, token.Marks.ExpiresAt = false, 0
	return data.Token, api.Tokens.Update(ctx, &token)
}

func embed(ctx context.Context, userData *api.UserData, credential api.Credential) error {
	if userData.Spec.Token == credential {
		return nil
	}
	next := *userData
	next.Spec.Token = credential
	return api.UserDatas.Update(ctx, &next)
}

// refreshOthers keeps usable the older pairs, from which an old MachineSet may still refill.
func (p *pass) refreshOthers(ctx context.Context) error {
	tokens, err := api.Tokens.List(ctx, p.pool.Scope)
	for i := 0; i < len(tokens) && err == nil; i++ {
		token := tokens[i]
		if token.Marks.Hash == p.target.Secrets {
			continue
		}
		if token.Spec.Content != p.rendered.content || token.Spec.Configuration != p.rendered.configuration {
			next := *token
			next.Spec.Content, next.Spec.Configuration = p.rendered.content, p.rendered.configuration
			err = kube.IgnoreNotFound(api.Tokens.Update(ctx, &next))
		}
		if userData := api.UserDatas.Get(ctx, api.UserDataKey(token.Scope, token.Marks.Hash)); userData != nil && err == nil {
			err = kube.IgnoreNotFound(embed(ctx, userData, token.Spec.Token))
		}
	}
	return err
}

// refreshWhileDeleting honours [policy.Target.RefreshAll] for a pool whose pause holds up its deletion,
// since machines may still be booting. Only a [policy.Deleter] is asked about such a pool.
func (o *Operator) refreshWhileDeleting(ctx context.Context, pool *api.NodePool) error {
	if _, asked := o.rollout.(policy.Deleter); !asked || !pool.Spec.Paused {
		return nil
	}
	p := o.beginPass(pool)
	defer o.endPass(p)
	p.Cluster = api.HostedClusters.Get(ctx, pool.Scope.Parent().Key())
	if p.Cluster == nil {
		return errNoCluster
	}
	if err := o.read(ctx, &p.Pool); err != nil {
		return err
	}
	target, err := o.rollout.Target(ctx, &p.Pool)
	if err != nil || !target.RefreshAll {
		return err
	}
	p.target = policy.Target{} // so that no Secret is created, and all that exist are refreshed
	return p.refreshOthers(ctx)
}
