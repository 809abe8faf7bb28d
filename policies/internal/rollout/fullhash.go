// Package rollout holds the policies that decide what starts a rollout.
package rollout

import (
	"context"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
)

// FullHash is HyperShift at 3ee9615567: whatever moves the full hash renames the
// user-data Secret, and so replaces every node.
type FullHash struct{ policy.Formula }

// Target aims at the freshly computed hashes.
func (p FullHash) Target(_ context.Context, pool *policy.Pool) (policy.Target, error) {
	t := computed(pool, p.Formula)
	marks := pool.NodePool.Marks
	if pool.Deployed.UserData == t.Secrets {
		t.Template.Version = pool.Deployed.Version // the version only moves with the Secret
	}
	if marks.Current != t.Secrets {
		t.Outgoing = marks.Current
	}
	t.UpdatingConfig = marks.CurrentConfig != t.Done.CurrentConfig
	return t, nil
}

// Valid accepts the computed hash alone.
func (p FullHash) Valid(_ context.Context, pool *policy.Pool, h api.Hash) (bool, error) {
	return h == hash(pool.Config, api.FullHash, p.Formula), nil
}

// computed returns the target that the present inputs describe.
func computed(pool *policy.Pool, f policy.Formula) policy.Target {
	c := pool.Config
	full, infra := hash(c, api.FullHash, f), hash(c, api.TemplateHash, policy.Formula{Ignore: f.Ignore})
	done := pool.NodePool.Marks
	done.Current, done.CurrentConfig, done.CurrentTemplate = full, hash(c, api.ShortHash, f), infra
	return policy.Target{
		Template: api.MachineTemplate{Version: pool.NodePool.Spec.Release, UserData: full, Infra: infra, InfraInputs: c.Infra},
		Secrets:  full, Snapshot: c.Values, Probe: full, Done: done,
	}
}
