package cases

import (
	"context"
	"slices"
	"strings"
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

// orderlyUpgrader takes the nodes one at a time, by name, and does not look whether another is down.
type orderlyUpgrader struct{ policy.InPlace }

func (o orderlyUpgrader) Next(ctx context.Context, u *policy.Upgrade) ([]*api.Node, error) {
	slices.SortFunc(u.Nodes, func(a, b *api.Node) int { return strings.Compare(a.Name, b.Name) })
	return o.InPlace.Next(ctx, u)
}

// idleWindows finds no Machine outdated.
type idleWindows struct{ policy.Windows }

func (idleWindows) Outdated(policy.Instance) bool { return false }

// lawlessWindows answers every request for a disruption in the same way.
type lawlessWindows struct {
	policy.Windows
	allow bool
}

func (w lawlessWindows) Begin(_ context.Context, d policy.Disruption) (bool, error) {
	return w.allow || d.Node == nil, nil
}

// hastyUpgrader takes a new target for reached.
type hastyUpgrader struct{ policy.InPlace }

func (hastyUpgrader) Stage(u *policy.Upgrade) policy.Stage {
	if u.Set.Marks.Current != u.Set.Marks.Target {
		return policy.Done
	}
	return policy.Idle
}

// wastefulMirror deletes every copy of a cluster when one must change.
type wastefulMirror struct{ policy.Mirror }

func (m wastefulMirror) Copy(ctx context.Context, c policy.Copy) error {
	if old := api.GuestConfigs.Get(ctx, c.Source.Key); old != nil && old.Spec != c.Source.Spec {
		copies, _ := api.GuestConfigs.List(ctx, c.Source.Scope.Parent())
		for _, guest := range copies {
			if err := api.GuestConfigs.Delete(ctx, guest.Key); kube.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	return m.Mirror.Copy(ctx, c)
}

// spoiledRollout edits each target, once the set-up is over.
type spoiledRollout struct {
	policy.Rollout
	spoil func(*policy.Pool, *policy.Target)
}

func (r spoiledRollout) Target(ctx context.Context, pool *policy.Pool) (policy.Target, error) {
	target, err := r.Rollout.Target(ctx, pool)
	if kube.Now(ctx) > 0 {
		r.spoil(pool, &target)
	}
	return target, err
}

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
	rollout := func(name string, spoil func(*policy.Pool, *policy.Target)) policies.Policy {
		return wrong(policies.Rollout, name, func(s *policy.Set) {
			s.Rollout = func() policy.Rollout { return spoiledRollout{upstream.Rollout(), spoil} }
		})
	}
	windows := func(name string, allow bool) policies.Policy {
		return wrong(policies.Windows, name, func(s *policy.Set) {
			s.Windows = func() policy.Windows { return lawlessWindows{upstream.Windows(), allow} }
		})
	}
	return policies.Builtin().With(
		rollout("mangles-config", func(_ *policy.Pool, t *policy.Target) {
			if t.Snapshot.Get("config") != "" {
				t.Snapshot = t.Snapshot.With("config", "mangled")
			}
		}),
		rollout("writes-no-secrets", func(_ *policy.Pool, t *policy.Target) { t.Secrets = 0 }),
		planner("all-down", func(s *policy.Scaling) { s.MaxUnavailable = s.Replicas }),
		planner("all-up", func(s *policy.Scaling) { s.MaxSurge = s.Replicas }),
		windows("no-limit", true),
		wrong(policies.InPlace, "first-node", func(s *policy.Set) { s.InPlace = func() policy.InPlace { return orderlyUpgrader{upstream.InPlace()} } }),
		windows("no-way", false),
		wrong(policies.InPlace, "hasty", func(s *policy.Set) { s.InPlace = func() policy.InPlace { return hastyUpgrader{upstream.InPlace()} } }),
		wrong(policies.Mirror, "wasteful", func(s *policy.Set) { s.Mirror = func() policy.Mirror { return wastefulMirror{upstream.Mirror()} } }),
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
