package rollout

import (
	"context"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
)

// Tracked is the design that followed PR 8698, as upstream's page on the NodePool
// rollout state machine describes it. It maintains the Secrets that the workload
// really names, and notes the rollout in progress so that a revert is seen.
type Tracked struct {
	full, rollout policy.Formula
}

// NewTracked returns the policy.
func NewTracked(f policy.Formula) Tracked {
	rollout := policy.Formula{Ignore: f.Ignore, Add: slices.Concat(f.Add, []string{api.InputAPIAddress, api.InputEndpointAccess})}
	return Tracked{f, rollout}
}

// Target follows upstream's resolveEffectiveHash.
func (p Tracked) Target(_ context.Context, pool *policy.Pool) (policy.Target, error) {
	t := computed(pool, p.full)
	marks, deployed, full := &pool.NodePool.Marks, pool.Deployed.UserData, t.Secrets
	rollout, config := hash(pool.Config, api.RolloutHash, p.rollout), hash(pool.Config, api.RolloutHash, p.rollout, api.InputRelease)
	migrating := marks.Baseline == 0
	if migrating {
		marks.Baseline = config
	}
	versionMoved := pool.NodePool.Spec.Release != pool.NodePool.Status.Version
	configMoved := marks.Baseline != config
	reverted := marks.InProgress != 0 && marks.InProgress != rollout
	outdated := versionMoved || configMoved || reverted

	effective := full
	switch drifted := deployed != 0 && deployed != full; {
	case !outdated && drifted:
		effective = deployed
	case !outdated && marks.Current != 0:
		effective = marks.Current
	case !drifted, deployed == marks.Current && !versionMoved:
	case marks.InProgress == 0 && deployed != marks.Current, marks.InProgress == rollout:
		effective = deployed // adopted, or continued through a management change
	}
	t.Secrets, t.Probe, t.Template.UserData = effective, effective, deployed
	if pool.Deployed.Version != t.Template.Version || configMoved || reverted {
		t.Template.UserData, t.InProgress = effective, rollout
	}
	if outdated && marks.Current != effective && (!migrating || marks.Current != deployed) {
		t.Outgoing = marks.Current
	}
	t.UpdatingConfig = configMoved
	t.UpdatePending = !outdated && effective != full
	t.Done.Current, t.Done.Baseline, t.Done.InProgress = t.Template.UserData, config, 0
	return t, nil
}

// Valid accepts the computed, the recorded and the deployed hash.
func (p Tracked) Valid(_ context.Context, pool *policy.Pool, h api.Hash) (bool, error) {
	return h == pool.Deployed.UserData || h == pool.NodePool.Marks.Current || h == hash(pool.Config, api.FullHash, p.full), nil
}
