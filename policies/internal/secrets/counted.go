package secrets

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

// ReferenceCounted keeps both Secrets for as long as anything names them or may
// yet make a Machine that does, on every platform, and deletes them then.
//
// It deletes in the NodePool controller's own pass, and not in the janitor, so
// that a deletion cannot race with a revert which makes that hash the target again.
type ReferenceCounted struct {
	// Grace, if positive, leaves an unreferenced token to expire after that long.
	Grace time.Duration
	// Contested is true beside an unguarded janitor, which would undo each reprieve.
	Contested bool
}

// Watches wakes the pool when a reference goes.
func (ReferenceCounted) Watches(host policy.Host) []kube.Watch {
	if host != policy.NodePoolHost {
		return nil
	}
	return []kube.Watch{api.Machines.Watch(func(q *kube.Queue, e kube.Event[api.Machine]) {
		if e.New == nil {
			q.Add(e.Old.Scope.Key())
		}
	})}
}

// CleanUp deletes what nothing names, once the server has confirmed it.
func (p ReferenceCounted) CleanUp(ctx context.Context, pool *policy.Pool, t *policy.Target) error {
	scope := pool.NodePool.Scope
	tokens, err := api.Tokens.List(ctx, scope)
	userData, err2 := api.UserDatas.List(ctx, scope)
	if err = errors.Join(err, err2); err != nil {
		return err
	}
	refs := references{scope: scope, target: [...]api.Hash{t.Secrets, t.Template.UserData}}
	for _, token := range tokens {
		switch unused, err := refs.unused(ctx, token.Marks.Hash); {
		case err != nil:
			return err
		case token.Marks.Expiring && refs.has(token.Marks.Hash) && token.Marks.Hash != t.Secrets && !p.Contested:
			err2 = reprieve(ctx, token)
		case unused && p.Grace > 0:
			err2 = api.ExpireToken(ctx, token, p.Grace)
		case unused:
			err2 = api.Tokens.Delete(ctx, token.Key)
		}
		if err := kube.IgnoreNotFound(err2); err != nil {
			return err
		}
	}
	for _, secret := range userData {
		unused, err := refs.unused(ctx, secret.Marks.Hash)
		if unused {
			err = kube.IgnoreNotFound(api.UserDatas.Delete(ctx, secret.Key))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// BeforeDelete goes on cleaning up for a pool that is deleted while paused. Cluster API
// holds that deletion up for good, yet Machines that were on their way out still go.
func (p ReferenceCounted) BeforeDelete(ctx context.Context, pool *api.NodePool) error {
	if !pool.Spec.Paused {
		return nil
	}
	return p.CleanUp(ctx, &policy.Pool{NodePool: pool}, &policy.Target{})
}

// reprieve takes back what an earlier operator did to an old pair that machines still need.
func reprieve(ctx context.Context, token *api.Token) error {
	if key := api.UserDataKey(token.Scope, token.Marks.Hash); api.UserDatas.Get(ctx, key) == nil {
		userData := api.UserData{Meta: kube.Meta{Key: key}, Marks: api.UserDataMarks{Hash: token.Marks.Hash}, Spec: api.UserDataData{Token: token.Spec.Token}}
		if err := api.UserDatas.Create(ctx, &userData); err != nil {
			return err
		}
	}
	next := *token
	next.Marks.Expiring, next.Marks.ExpiresAt = false, 0
	return api.Tokens.Update(ctx, &next)
}

// Sweep leaves the janitor only the Secrets of pools that are gone.
func (ReferenceCounted) Sweep(_ context.Context, l policy.Leftover) (policy.Disposal, error) {
	return policy.Disposal{Delete: l.NodePool == nil}, nil
}

// references finds the hashes in use, reading no more than a question needs.
type references struct {
	scope        *kube.Scope
	target       [2]api.Hash
	others       []api.Hash
	cached, live bool // which have been read
	unsettled    bool // a controller has yet to act on a spec, and may add references
}

func (r *references) has(h api.Hash) bool {
	return slices.Contains(r.target[:], h) || slices.Contains(r.others, h)
}

func (r *references) unused(ctx context.Context, h api.Hash) (bool, error) {
	if !r.has(h) && !r.cached {
		r.cached = true
		var room [4]kube.Group[api.Hash]
		sets, err := api.MachineSets.List(ctx, r.scope)
		machines, err2 := machinesByUserData.Count(ctx, r.scope, room[:0])
		if err = errors.Join(err, err2); err != nil {
			return false, err
		}
		r.add(api.MachineDeployments.Get(ctx, r.scope.Key()), sets, machines)
	}
	if !r.has(h) && !r.unsettled && !r.live {
		r.live = true
		if err := r.readLive(ctx); err != nil {
			return false, err
		}
	}
	return !r.has(h) && !r.unsettled, nil
}

// readLive reads from owner to owned, the way that references are handed down,
// so that none can slip between two reads.
func (r *references) readLive(ctx context.Context) error {
	deployment, err := api.MachineDeployments.GetLive(ctx, r.scope.Key())
	if err != nil {
		return err
	}
	sets, err := api.MachineSets.ListLive(ctx, r.scope)
	if err != nil {
		return err
	}
	machines, err := machinesByUserData.CountLive(ctx, r.scope, nil)
	r.add(deployment, sets, machines)
	return err
}

func (r *references) add(deployment *api.MachineDeployment, sets []*api.MachineSet, machines []kube.Group[api.Hash]) {
	name := func(h api.Hash) {
		if !r.has(h) {
			r.others = append(r.others, h)
		}
	}
	if d := deployment; d != nil {
		name(d.Spec.Template.UserData)
		r.unsettled = r.unsettled || d.Status.ObservedGeneration != d.Generation && !d.Status.Paused
	}
	for _, s := range sets {
		if s.Spec.Replicas > 0 || deployment == nil {
			name(s.Spec.Template.UserData)
		}
		if s.Spec.Replicas > 0 {
			name(s.Marks.Current) // in place, what the nodes run; a revert returns to it
		}
		r.unsettled = r.unsettled || s.Status.ObservedGeneration != s.Generation && !s.Status.Paused
	}
	for _, group := range machines {
		name(group.Key)
	}
}
