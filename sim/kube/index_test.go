package kube_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

func remainder(t *thing) int32 { return t.Spec.Width % 5 }

var gadgetsByRemainder = kube.NewIndex(gadgets, remainder)

// churn creates, widens or deletes one object with one of so many names.
func (r *rig) churn(dice *sim.Stream, k *kind, scope *kube.Scope, names int) (key kube.Key, deleted bool) {
	key = kube.Key{Scope: scope, Name: fmt.Sprint(dice.IntN(names))}
	if deleted = dice.Chance(0.3); deleted {
		require.NoError(r, kube.IgnoreNotFound(k.Delete(r.server.Outside(), key)))
	} else {
		require.NoError(r, k.CreateOrUpdate(r.server.Outside(), key, widen))
	}
	return key, deleted
}

func TestATableAgreesWithAMap(t *testing.T) {
	for seed := range sim.Seed(30) {
		dice, r, names := seed.Stream(), newRig(t, kube.Config{}), []int{3, 30, 400}[seed%3]
		widths := map[string]int32{}
		for range 1500 {
			key, deleted := r.churn(&dice, gadgets, r.scope, names)
			if widths[key.Name]++; deleted {
				delete(widths, key.Name)
			}
			name := fmt.Sprint(dice.IntN(names))
			if got := r.stored(gadgets, name); got == nil {
				require.NotContains(t, widths, name)
			} else {
				require.Equal(t, widths[name], got.Spec.Width)
			}
			if dice.Chance(0.01) {
				list, err := gadgets.List(r.server.Outside(), r.scope)
				require.NoError(t, err)
				var listed []string
				for _, g := range list {
					listed = append(listed, g.Name)
				}
				require.Equal(t, slices.Sorted(maps.Keys(widths)), listed, "seed %d", seed)
			}
		}
		require.NoError(t, r.server.CheckEdits())
	}
}

func TestAnIndexAgreesWithAListAndALoop(t *testing.T) {
	counted := func(list []*thing) (groups []kube.Group[int32]) {
		counts := map[int32]int32{}
		for _, g := range list {
			counts[remainder(g)]++
		}
		for key, n := range counts {
			groups = append(groups, kube.Group[int32]{Key: key, Count: n})
		}
		return groups
	}
	largest := 0
	for seed := range sim.Seed(12) {
		dice := seed.Stream()
		r := newRig(t, kube.Config{Seed: seed, Latency: sim.Uniform(0, s), Lag: sim.Uniform(0, 5*s)})
		scopes := []*kube.Scope{r.scope, r.server.NewScope(r.scope, "a"), r.server.NewScope(r.scope, "b")}
		reconcile := func(ctx context.Context, _ kube.Key) error {
			scope := scopes[dice.IntN(len(scopes))]
			groups, err := gadgetsByRemainder.Count(ctx, scope, nil)
			assert.NoError(t, err)
			list, _ := gadgets.List(ctx, scope)
			assert.ElementsMatch(t, counted(list), groups, "seed %d", seed)

			limit, below := dice.IntN(40), int32(dice.IntN(6))
			want := slices.DeleteFunc(slices.Clone(list), func(g *thing) bool { return remainder(g) >= below })
			found := gadgetsByRemainder.Find(ctx, scope, limit, func(key int32) bool { return key < below })
			assert.True(t, slices.Equal(want[:min(limit, len(want))], found), "seed %d", seed)

			if groups, err = gadgetsByRemainder.CountLive(ctx, scope, nil); err == nil {
				list, _ = gadgets.List(r.server.Outside(), scope)
				assert.ElementsMatch(t, counted(list), groups, "seed %d", seed)
			}
			largest = max(largest, len(list))
			kube.RequeueAfter(ctx, 10*s)
			return err
		}
		start := func() { r.start(kube.Controller{Watches: []kube.Watch{gadgets.Watch(nil)}}, reconcile) }
		r.touch(widgets, "go")
		start()
		for at := s; at < 30*time.Minute; at += s {
			r.kernel.At(at, func() {
				switch roll := dice.IntN(1000); {
				case roll < 2:
					start()
				case roll < 5:
					r.server.Interrupt(r.scope, kube.Local, &kube.Trigger{To: at + time.Minute})
				default:
					r.churn(&dice, gadgets, scopes[dice.IntN(3)], []int{6, 90}[seed%2])
				}
			})
		}
		r.run(30 * time.Minute)
	}
	assert.Greater(t, largest, 100, "no table was large")
}

func TestCountingMeetsTheFaultsOfAList(t *testing.T) {
	r := newRig(t, kube.Config{CachedListsFail: true})
	r.server.FailCalls(kube.CallFault{Trigger: always(), Filter: kube.Filter{Verb: kube.List}, Err: kube.ErrInternal})
	r.inReconcile(func(ctx context.Context) {
		_, err := gadgetsByRemainder.Count(ctx, r.scope, nil)
		assert.ErrorIs(t, err, kube.ErrInternal)
		_, err = gadgetsByRemainder.CountLive(ctx, r.scope, nil)
		assert.ErrorIs(t, err, kube.ErrInternal)
	}, gadgets)
}

func TestTheCollectorTakesWhatAScanForDeadOwnersWould(t *testing.T) {
	for seed := range sim.Seed(20) {
		dice, r := seed.Stream(), newRig(t, kube.Config{})
		outside := r.server.Outside()
		r.touch(widgets, "a", "b")
		owners := []kube.UID{r.stored(widgets, "a").UID, r.stored(widgets, "b").UID}
		choices := []kube.Owners{{}, kube.OwnedBy(owners[0]), kube.OwnedBy(owners[1]), kube.OwnedBy(owners...)}
		for range 500 {
			if key, deleted := r.churn(&dice, gadgets, r.scope, 60); !deleted {
				require.NoError(t, gadgets.CreateOrUpdate(outside, key, func(g thing) thing {
					g.Owners = choices[dice.IntN(len(choices))]
					return g
				}))
			}
		}
		before, _ := gadgets.List(outside, r.scope)
		r.remove(widgets, "a")
		r.run(time.Minute)
		for _, g := range before {
			switch after := r.stored(gadgets, g.Name); g.Owners {
			case choices[1]:
				assert.Nil(t, after)
			case choices[3]:
				assert.Equal(t, choices[2], after.Owners)
			default:
				assert.Same(t, g, after)
			}
		}
	}
}
