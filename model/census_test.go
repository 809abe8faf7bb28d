package model_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// byLists hides that a policy can decide from a census, as any wrapper does.
type byLists struct{ policy.InPlace }

func (p byLists) Watches(host policy.Host) []kube.Watch {
	if w, ok := p.InPlace.(policy.Watcher); ok {
		return w.Watches(host)
	}
	return nil
}

// anyInPlaceWorld edits two in-place pools while they roll, amid faults. The larger has more nodes than a trace keeps reads of.
func anyInPlaceWorld(r *sim.Stream) *spec.World {
	wide := func(p *spec.Pool) { p.MaxUnavailable.N = among[int32](r, 1, 3, 7, 40) }
	w := rollout(pool("small", 3, inPlace, repaired), pool("large", among[int32](r, 6, 30), inPlace, repaired, wide))
	w.Duration, w.Settle = 0, 2*time.Hour
	at := w.Changes[0].At
	for range 4 {
		at += among(r, time.Second, time.Minute, 7*time.Minute)
		change := among(r,
			spec.Change{Set: set("config", among(r, "new", "newer", ""))},
			spec.Change{Edit: spec.PoolEdit{Replicas: new(int32(r.IntN(12)))}},
			spec.Change{Edit: spec.PoolEdit{Paused: new(r.Chance(0.3))}},
			spec.Change{DeleteMachines: 2},
		)
		fault := among(r, anyFault(r), anyFault(r), among(r,
			spec.Fault{Kind: spec.Restart, Process: spec.HCCO},
			spec.Fault{Kind: spec.CacheLag, Lag: time.Minute, Resource: among[spec.Resource](r, "node", "machine"), For: 10 * time.Minute},
			spec.Fault{Kind: spec.Delete, Resource: "node", Rate: 0.2, For: time.Minute},
			spec.Fault{Kind: spec.Machine, Phase: spec.Update, Effect: spec.Fail, Rate: 0.2, For: 10 * time.Minute},
		))
		change.At, fault.At = at, at+among(r, -time.Second, 3*time.Minute)
		w.Changes, w.Faults = append(w.Changes, change), append(w.Faults, fault)
	}
	if r.Chance(0.3) {
		w.Assume = []spec.Assumption{spec.CachedReadsFail}
	}
	return w
}

func TestAnInPlacePolicyDecidesAlikeFromACensusAndFromLists(t *testing.T) {
	var disrupted int64
	for seed := range uint64(60) {
		r := sim.Seed(seed).Key("census").Stream()
		w, ours := anyInPlaceWorld(&r), source(t, anyPolicies(&r))
		wrapped := func(b policy.Build) policy.Set {
			set := ours(b)
			build := set.InPlace
			set.InPlace = func() policy.InPlace {
				require.Implements(t, (*policy.CensusInPlace)(nil), build())
				return byLists{build()}
			}
			return set
		}
		outcome := func(policies policy.Source) (o *record.Outcome, reads [][]kube.Read) {
			options := model.Options{Seed: seed, Policies: policies}
			if seed%3 == 0 {
				options.OnStep = func(_ kube.StepID, step *kube.Step) { reads = append(reads, slices.Clone(step.Reads)) }
			}
			o = run(t, w, options)
			return o, reads
		}
		want, wantReads := outcome(wrapped)
		got, gotReads := outcome(ours)
		require.Equal(t, want, got, "seed %d", seed)
		require.True(t, slices.EqualFunc(wantReads, gotReads, slices.Equal), "seed %d: the traces show other reads", seed)
		disrupted += got.Metrics[record.NodesDisrupted]
	}
	require.Greater(t, disrupted, int64(300))
}
