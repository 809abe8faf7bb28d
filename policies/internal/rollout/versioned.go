package rollout

import (
	"context"
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

// Versioned rolls when an input that users drive differs from what the deployed
// target was built from. That record is kept input by input, so two versions of
// the formula can read it, and is written with the template and names its hash,
// so it cannot go stale unnoticed. There is no baseline to seed: where another
// operator left no record, the deployed token's own snapshot serves.
//
// It knows the user's inputs by name. Real code would have to store them.
type Versioned struct{ policy.Formula }

// rendered lists the inputs that an operator writes into a cluster's or pool's
// config although no user edited anything.
var rendered = []string{api.InputLegacyHAProxy, api.InputCoreRendering, api.InputSecurityGroup, api.InputGeneratedKubelet}

// Target holds the deployed target until the user's intent moves.
func (p Versioned) Target(ctx context.Context, pool *policy.Pool) (policy.Target, error) {
	t, err := p.choose(ctx, pool)
	if err == nil && startsReplacement(pool, t.Template) {
		err = withdrawDeleteMarks(ctx, pool.NodePool.Scope)
	}
	return t, err
}

// choose writes nothing, so the janitor may ask it too.
func (p Versioned) choose(ctx context.Context, pool *policy.Pool) (policy.Target, error) {
	t := computed(pool, p.Formula)
	full, deployed, marks := t.Secrets, pool.Deployed, pool.NodePool.Marks
	built, known := builtFrom(ctx, pool, full)
	t.BuiltFrom = api.BuiltFrom{UserData: full, Inputs: pool.Config.Values}

	// A generated ConfigMap that is absent for a moment is no wish to drop the tuning.
	hold := pool.NodePool.Spec.Paused || pool.Config.AwaitsTuning && deployed.UserData != 0
	moved := !known || !p.sameIntent(pool.Config, api.RolloutHash, built.Inputs, pool.Config.Values)
	switch {
	case hold && !known:
		t.Template, t.BuiltFrom = deployed, api.BuiltFrom{}
	case hold:
		t.Template, t.BuiltFrom = deployed, built
	case !moved:
		t.BuiltFrom = built
		if p.sameIntent(pool.Config, api.TemplateHash, deployed.InfraInputs, pool.Config.Infra) {
			t.Template = deployed
		}
		t.Template.UserData = deployed.UserData
	default:
		if err := p.reuse(ctx, pool, &t.BuiltFrom); err != nil {
			return t, err
		}
		t.Template.UserData, t.Confirm = t.BuiltFrom.UserData, true
	}

	target := t.Template.UserData
	t.Secrets, t.Snapshot, t.Probe, t.RefreshAll = target, t.BuiltFrom.Inputs, target, true
	if t.BuiltFrom.UserData == 0 {
		t.Secrets = 0 // its config is lost, and the present one would pass for it
	}
	if marks.Current != target {
		t.Outgoing = marks.Current
	}
	t.UpdatingConfig = marks.Current != target || moved && pool.NodePool.Spec.Paused
	t.UpdatePending = !moved && target != full
	t.Done.Current, t.Done.CurrentTemplate, t.Done.Baseline, t.Done.InProgress = target, t.Template.Infra, 0, 0
	return t, nil
}

// Valid accepts the deployed hash, and the one about to replace it.
func (p Versioned) Valid(ctx context.Context, pool *policy.Pool, h api.Hash) (bool, error) {
	if h == pool.Deployed.UserData {
		return true, nil
	}
	t, err := p.choose(ctx, pool)
	return h == t.Secrets, err
}

// builtFrom finds the inputs behind the deployed hash.
func builtFrom(ctx context.Context, pool *policy.Pool, full api.Hash) (api.BuiltFrom, bool) {
	deployed := pool.Deployed.UserData
	if deployed == 0 {
		return api.BuiltFrom{}, false
	}
	if pool.BuiltFrom.UserData == deployed {
		return pool.BuiltFrom, true
	}
	if token := api.Tokens.Get(ctx, api.TokenKey(pool.NodePool.Scope, deployed)); token != nil {
		return api.BuiltFrom{UserData: deployed, Inputs: token.Spec.Config}, true
	}
	return api.BuiltFrom{UserData: deployed, Inputs: pool.Config.Values}, deployed == full
}

// reuse returns to an earlier target that has the wanted inputs, so that a revert
// keeps the nodes which were never replaced, whatever has drifted since.
func (p Versioned) reuse(ctx context.Context, pool *policy.Pool, target *api.BuiltFrom) error {
	tokens, err := api.Tokens.List(ctx, pool.NodePool.Scope)
	for _, token := range tokens {
		if p.sameIntent(pool.Config, api.RolloutHash, token.Spec.Config, pool.Config.Values) {
			*target = api.BuiltFrom{UserData: token.Marks.Hash, Inputs: token.Spec.Config}
			return nil
		}
	}
	if target.UserData == pool.Deployed.UserData {
		// What moved is in no hash that names a Secret, yet nodes need a new name to follow.
		target.UserData = api.HashOf(target.Inputs.String())
	}
	return err
}

// sameIntent compares the inputs of one hash that users drive.
func (p Versioned) sameIntent(c *policy.Config, which api.Feeds, a, b kube.Map) bool {
	return a == b || !slices.ContainsFunc(a.Differences(b), func(name string) bool {
		switch in := c.Describe(name); {
		case slices.Contains(p.Ignore, name):
			return false
		case slices.Contains(p.Add, name):
			return true
		case name == api.InputAPIAddress, name == api.InputEndpointAccess:
			return true // without them a node cannot reach its cluster
		default:
			return in.Feeds&which != 0 && !in.Operator && !slices.Contains(rendered, name)
		}
	})
}
