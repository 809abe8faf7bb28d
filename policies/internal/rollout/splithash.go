package rollout

import (
	"context"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
)

// SplitHash is HyperShift PR 8698 at b137169b4a. A second hash, of the inputs
// that users drive, decides on rollouts, against a baseline kept on the pool.
// The janitor still goes by the full hash.
type SplitHash struct {
	FullHash
	// omitted names what the rollout hash without the version leaves out.
	omitted []string
	// seedFromApplied keeps a change that is pending when the baseline is first written.
	seedFromApplied bool
}

// NewSplitHash returns the policy as proposed.
func NewSplitHash(f policy.Formula) SplitHash {
	return SplitHash{FullHash: FullHash{f}, omitted: []string{api.InputRelease}}
}

// NewSplitHashReviewed returns it with both points of its review: the legacy
// HAProxy ConfigMap is left out, and the baseline is seeded from applied state.
func NewSplitHashReviewed(f policy.Formula) SplitHash {
	return SplitHash{FullHash{f}, []string{api.InputRelease, api.InputLegacyHAProxy}, true}
}

// Target moves the workload only if the version or the rollout hash has moved.
func (p SplitHash) Target(_ context.Context, pool *policy.Pool) (policy.Target, error) {
	t, outdated := p.decide(pool)
	if !outdated {
		// Token.Reconcile does nothing at all, so the user data misses each rotation.
		t.Secrets, t.Outgoing = 0, 0
		t.Done.Current, t.Done.CurrentConfig = pool.NodePool.Marks.Current, pool.NodePool.Marks.CurrentConfig
	}
	return t, nil
}

// decide seeds the baseline, and returns the target as if Secrets were always written.
func (p SplitHash) decide(pool *policy.Pool) (t policy.Target, outdated bool) {
	t = computed(pool, p.Formula)
	marks, config := &pool.NodePool.Marks, hash(pool.Config, api.RolloutHash, p.Formula, p.omitted...)
	full := t.Secrets
	versionMoved := pool.NodePool.Spec.Release != pool.NodePool.Status.Version
	t.UpdatingConfig = marks.Baseline != 0 && marks.Baseline != config
	t.UpdatePending = marks.Baseline == config && marks.Current != 0 && marks.Current != full && !versionMoved

	if marks.Baseline == 0 {
		marks.Baseline = config
		if p.seedFromApplied && marks.Current != 0 && marks.CurrentConfig != t.Done.CurrentConfig {
			marks.Baseline = marks.CurrentConfig // no rollout hash equals it
		}
	}
	if marks.Baseline == config && pool.Deployed.Version == t.Template.Version {
		t.Template.UserData = pool.Deployed.UserData
	}
	t.Outgoing, t.Done.Baseline = marks.Current, config
	if t.Outgoing == full {
		t.Outgoing = 0
	}
	return t, versionMoved || marks.Baseline != config
}
