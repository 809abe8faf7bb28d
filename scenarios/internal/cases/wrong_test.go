package cases

import (
	"context"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/sim/kube"
)

type plannerFunc func(*policy.Scaling)

func (f plannerFunc) Plan(s *policy.Scaling) { f(s) }

type completionFunc func(context.Context, policy.Progress) (bool, error)

func (f completionFunc) Complete(ctx context.Context, p policy.Progress) (bool, error) {
	return f(ctx, p)
}

// hoarder never disposes of a Secret.
type hoarder struct{}

func (hoarder) CleanUp(context.Context, *policy.Pool, *policy.Target) error { return nil }
func (hoarder) Sweep(context.Context, policy.Leftover) (policy.Disposal, error) {
	return policy.Disposal{}, nil
}

// idleMirror copies nothing and prunes nothing, once the set-up is over.
type idleMirror struct{ policy.Mirror }

func (m idleMirror) Copy(ctx context.Context, c policy.Copy) error {
	if kube.Now(ctx) > 0 {
		return nil
	}
	return m.Mirror.Copy(ctx, c)
}

// idleUpgrader never finds anything to do.
type idleUpgrader struct{ policy.InPlace }

func (idleUpgrader) Stage(*policy.Upgrade) policy.Stage { return policy.Idle }

// eagerUpgrader starts every node at once.
type eagerUpgrader struct{ policy.InPlace }

func (eagerUpgrader) Next(_ context.Context, u *policy.Upgrade) ([]*api.Node, error) {
	return u.Nodes, nil
}

// idleWindows finds no Machine outdated.
type idleWindows struct{ policy.Windows }

func (idleWindows) Outdated(policy.Instance) bool { return false }

// withWrongPolicies adds policies that each make one mistake, most of them on top of upstream's.
func withWrongPolicies() policies.Registry {
	source, _ := policies.Builtin().Source(policies.Selection{})
	upstream := source(policy.Build{})
	wrong := func(point policies.Point, name string, install func(*policy.Set)) policies.Policy {
		return policies.Policy{Point: point, Name: name, Install: func(s *policy.Set, _ policies.Params) { install(s) }}
	}
	planner := func(name string, mislead func(*policy.Scaling)) policies.Policy {
		return wrong(policies.Planner, name, func(s *policy.Set) {
			s.Planner = func() policy.Planner {
				return plannerFunc(func(s *policy.Scaling) { mislead(s); upstream.Planner().Plan(s) })
			}
		})
	}
	completion := func(name string, f completionFunc) policies.Policy {
		return wrong(policies.Completion, name, func(s *policy.Set) { s.Completion = func() policy.Completion { return f } })
	}
	return policies.Builtin().With(
		planner("one-more-down", func(s *policy.Scaling) { s.MaxUnavailable++ }),
		planner("one-more-up", func(s *policy.Scaling) { s.MaxSurge++ }),
		planner("no-room", func(s *policy.Scaling) { s.MaxSurge, s.MaxUnavailable = 0, 0 }),
		// The mistake of Cluster API's v1.12.0 betas, which its PR 13020 fixed.
		planner("trusts-new-machines", func(s *policy.Scaling) { s.Sets[s.Current].Available = s.Sets[s.Current].Spec }),
		completion("always", func(context.Context, policy.Progress) (bool, error) { return true, nil }),
		completion("only-at-the-start", func(ctx context.Context, _ policy.Progress) (bool, error) { return kube.Now(ctx) == 0, nil }),
		completion("not-before-2h", func(ctx context.Context, _ policy.Progress) (bool, error) {
			now := kube.Now(ctx)
			if now > 0 {
				kube.RequeueAfter(ctx, 2*time.Hour-now)
			}
			return now == 0 || now >= 2*time.Hour, nil
		}),
		wrong(policies.Secrets, "hoard", func(s *policy.Set) { s.Secrets = func() policy.Secrets { return hoarder{} } }),
		wrong(policies.Mirror, "idle", func(s *policy.Set) { s.Mirror = func() policy.Mirror { return idleMirror{upstream.Mirror()} } }),
		wrong(policies.InPlace, "idle", func(s *policy.Set) { s.InPlace = func() policy.InPlace { return idleUpgrader{upstream.InPlace()} } }),
		wrong(policies.InPlace, "eager", func(s *policy.Set) { s.InPlace = func() policy.InPlace { return eagerUpgrader{upstream.InPlace()} } }),
		wrong(policies.Windows, "idle", func(s *policy.Set) { s.Windows = func() policy.Windows { return idleWindows{upstream.Windows()} } }),
	)
}
