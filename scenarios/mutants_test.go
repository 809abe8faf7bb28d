package scenarios_test

import (
	"context"
	"slices"
	"testing"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios"
	"github.com/rollsim/rollsim/sim/kube"
)

// Each mutant is one of our policies with one plausible mistake. It keeps the policy's watches.
type watches struct{ of any }

func (w watches) Watches(host policy.Host) []kube.Watch {
	if watcher, ok := w.of.(policy.Watcher); ok {
		return watcher.Watches(host)
	}
	return nil
}

type rolloutMutant struct {
	policy.Rollout
	spoil func(*policy.Pool, *policy.Target)
}

func (m rolloutMutant) Target(ctx context.Context, pool *policy.Pool) (policy.Target, error) {
	target, err := m.Rollout.Target(ctx, pool)
	m.spoil(pool, &target)
	return target, err
}

type secretsMutant struct {
	policy.Secrets
	watches
	cleanUp func(policy.Secrets, context.Context, *policy.Pool, *policy.Target) error
}

func (m secretsMutant) CleanUp(ctx context.Context, pool *policy.Pool, target *policy.Target) error {
	return m.cleanUp(m.Secrets, ctx, pool, target)
}

type completionMutant struct {
	policy.Completion
	watches
	spoil func(*policy.Progress)
}

func (m completionMutant) Complete(ctx context.Context, progress policy.Progress) (bool, error) {
	m.spoil(&progress)
	return m.Completion.Complete(ctx, progress)
}

type mirrorMutant struct {
	policy.Mirror
	watches
	followsTheSource, needsARecord bool
}

func (m mirrorMutant) Declare(ctx context.Context, intent policy.Intent) error {
	if m.followsTheSource && api.SourceConfigs.Get(ctx, kube.Key{Scope: intent.Pool, Name: intent.Name}) == nil {
		intent.Name = ""
	}
	return m.Mirror.Declare(ctx, intent)
}

func (m mirrorMutant) Prune(ctx context.Context, stray policy.Stray) error {
	if records, err := api.Records.List(ctx, stray.Copy.Scope); m.needsARecord && len(records) == 0 {
		return err
	}
	return m.Mirror.Prune(ctx, stray)
}

type inPlaceMutant struct {
	policy.InPlace
	watches
	stage, next policy.InPlace
}

func (m inPlaceMutant) Stage(u *policy.Upgrade) policy.Stage { return m.stage.Stage(u) }

func (m inPlaceMutant) Next(ctx context.Context, u *policy.Upgrade) ([]*api.Node, error) {
	return m.next.Next(ctx, u)
}

type windowsMutant struct {
	policy.Windows
	watches
	freeReboots, noSweep bool
}

func (m windowsMutant) Begin(ctx context.Context, d policy.Disruption) (bool, error) {
	if m.freeReboots && d.Reason == policy.RebootNode {
		return true, nil
	}
	return m.Windows.Begin(ctx, d)
}

func (m windowsMutant) Settle(ctx context.Context, in policy.Instance) error {
	if m.noSweep {
		return nil
	}
	return m.Windows.Settle(ctx, in)
}

func installed(point policies.Point, name string) (set policy.Set) {
	all := policies.Builtin().Policies(point)
	all[slices.IndexFunc(all, func(p policies.Policy) bool { return p.Name == name })].Install(&set, policies.Params{})
	return set
}

func mutant(point policies.Point, install func(*policy.Set)) policies.Policy {
	return policies.Policy{Point: point, Name: "mutant", Install: func(s *policy.Set, _ policies.Params) { install(s) }}
}

func brokenRollout(spoil func(*policy.Pool, *policy.Target)) policies.Policy {
	ours := installed(policies.Rollout, "versioned-hash").Rollout
	return mutant(policies.Rollout, func(s *policy.Set) {
		s.Rollout = func() policy.Rollout { return rolloutMutant{ours(), spoil} }
	})
}

func brokenSecrets(cleanUp func(policy.Secrets, context.Context, *policy.Pool, *policy.Target) error) policies.Policy {
	ours := installed(policies.Secrets, "reference-counted").Secrets
	return mutant(policies.Secrets, func(s *policy.Set) {
		s.Secrets = func() policy.Secrets { return secretsMutant{ours(), watches{ours()}, cleanUp} }
	})
}

func brokenCompletion(spoil func(*policy.Progress)) policies.Policy {
	ours := installed(policies.Completion, "observed-machines").Completion
	return mutant(policies.Completion, func(s *policy.Set) {
		s.Completion = func() policy.Completion { return completionMutant{ours(), watches{ours()}, spoil} }
	})
}

func brokenMirror(m mirrorMutant) policies.Policy {
	ours := installed(policies.Mirror, "declared-intent").Mirror
	return mutant(policies.Mirror, func(s *policy.Set) {
		s.Mirror = func() policy.Mirror { return mirrorMutant{ours(), watches{ours()}, m.followsTheSource, m.needsARecord} }
	})
}

func brokenInPlace(stage, next string) policies.Policy {
	ours := installed(policies.InPlace, "count-unavailable").InPlace()
	m := inPlaceMutant{ours, watches{ours}, installed(policies.InPlace, stage).InPlace(), installed(policies.InPlace, next).InPlace()}
	return mutant(policies.InPlace, func(s *policy.Set) { s.InPlace = func() policy.InPlace { return m } })
}

func brokenWindows(m windowsMutant) policies.Policy {
	m.Windows = installed(policies.Windows, "ledger").Windows()
	m.watches = watches{m.Windows}
	return mutant(policies.Windows, func(s *policy.Set) { s.Windows = func() policy.Windows { return m } })
}

func TestExploreCatchesOurPoliciesBroken(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes minutes under the race detector")
	}
	for _, c := range []struct {
		mistake string
		policy  policies.Policy
		fleet   string
		caught  record.Metric
	}{
		{"versioned-hash keeps only the target's Secrets usable, and not while paused", brokenRollout(func(_ *policy.Pool, t *policy.Target) {
			t.RefreshAll = false
		}), plainAWS, record.MissingSecrets},
		{"versioned-hash holds the user data but not the machine template", brokenRollout(func(p *policy.Pool, t *policy.Target) {
			t.Template.Infra, t.Template.InfraInputs = p.Config.Hash(api.TemplateHash, policy.Formula{}), p.Config.Infra
			t.Done.CurrentTemplate = t.Template.Infra
		}), plainAWS, record.SpuriousRollouts},

		{"reference-counted looks only while a rollout is unfinished", brokenSecrets(
			func(ours policy.Secrets, ctx context.Context, p *policy.Pool, t *policy.Target) error {
				if t.Outgoing == 0 {
					return nil
				}
				return ours.CleanUp(ctx, p, t)
			}), plainAWS, record.OrphanedSecrets},
		{"reference-counted counts MachineSets but not their draining Machines", brokenSecrets(
			func(ours policy.Secrets, ctx context.Context, p *policy.Pool, t *policy.Target) error {
				sets, _ := api.MachineSets.List(ctx, p.NodePool.Scope)
				for _, s := range sets {
					key := api.UserDataKey(s.Scope, s.Spec.Template.UserData)
					if s.Spec.Replicas == 0 && s.Spec.Template.UserData != t.Secrets && api.UserDatas.Get(ctx, key) != nil {
						return kube.IgnoreNotFound(api.UserDatas.Delete(ctx, key))
					}
				}
				return ours.CleanUp(ctx, p, t)
			}), plainKubeVirt, record.MissingSecrets},

		{"observed-machines does not wait for machines to join", brokenCompletion(func(p *policy.Progress) {
			d := *p.Deployment
			d.Spec.Replicas, p.Deployment = 0, &d
		}), plainAWS, record.PrematureCompletions},
		{"observed-machines does not ask the in-place upgrader", brokenCompletion(func(p *policy.Progress) {
			s := *p.Set
			s.Marks.Current, s.Marks.Upgrading, p.Set = s.Marks.Target, false, &s
		}), plainInPlace, record.PrematureCompletions},

		{"declared-intent declares a source only while it exists", brokenMirror(mirrorMutant{followsTheSource: true}),
			"inputs = { immutable_sources = true }\n" + `explore.changes = ["edit", "operator"]` + "\n" + plainMirror, record.ConfigGaps},
		{"declared-intent keeps any copy that has no record", brokenMirror(mirrorMutant{needsARecord: true}), plainMirror, record.OrphanedConfigMaps},

		{"count-unavailable rests when the two hashes agree", brokenInPlace("count-updating", "count-unavailable"), plainInPlace, record.MissedRollouts},
		{"count-unavailable counts only the nodes that it updates", brokenInPlace("count-unavailable", "count-updating"), plainInPlace, record.ParallelUpgradeViolations},

		{"ledger lets reboots pass", brokenWindows(windowsMutant{freeReboots: true}), plainWindows, record.ParallelUpgradeViolations},
		{"ledger does not finish what a crash left", brokenWindows(windowsMutant{noSweep: true}), plainWindows, record.Stuck},
	} {
		t.Run(c.mistake, func(t *testing.T) {
			discover(t, c.fleet, scenarios.LoadOptions{
				Registry: policies.Builtin().With(c.policy), Preset: "recommended", Policies: []string{string(c.policy.Point) + "=mutant"},
			}, c.caught)
		})
	}
}
