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

// A replica is a list that has been put together from events.
type replica struct {
	bookmark kube.Bookmark
	objects  map[kube.Key]*thing
}

func (r *replica) apply(t *testing.T, events []kube.Event[thing]) []*thing {
	if r.objects == nil {
		r.objects = map[kube.Key]*thing{}
	}
	for _, e := range events {
		key := e.Object().Key
		assert.True(t, r.objects[key] == e.Old, "an event starts where the last one ended")
		if r.objects[key] = e.New; e.New == nil {
			delete(r.objects, key)
		}
	}
	return slices.Collect(maps.Values(r.objects))
}

func TestEventsSinceABookmarkAddUpToTheList(t *testing.T) {
	type lists struct{ cached, live replica }
	var compared, failed int
	for seed := range uint64(20) {
		dice := sim.Seed(seed).Stream()
		r := newRig(t, kube.Config{Seed: sim.Seed(seed), Latency: sim.Uniform(0, s), Lag: sim.Uniform(0, 5*s), CachedListsFail: true})
		scopes := []*kube.Scope{r.scope, r.server.NewScope(r.scope, "a"), r.server.NewScope(r.scope, "b")}
		sometimes := func() *kube.Trigger {
			return &kube.Trigger{To: sim.Never, Rate: 0.1, Random: sim.Seed(dice.Uint64()).Stream()}
		}
		r.server.FailCalls(kube.CallFault{Trigger: sometimes(), Err: kube.ErrInternal})
		r.server.DelayEvents(kube.LagFault{Trigger: sometimes(), Lag: 20 * s})

		compare := func(scope *kube.Scope, into *replica, events []kube.Event[thing], err error, from context.Context) {
			if err != nil {
				failed++
				return
			}
			got := into.apply(t, events)
			if want, err := gadgets.List(from, scope); err == nil {
				compared++
				assert.ElementsMatch(t, want, got, "seed %d", seed)
			}
		}
		start := func() {
			r.start(kube.Controller{Watches: []kube.Watch{gadgets.Watch(nil)}}, func(ctx context.Context, _ kube.Key) error {
				scope := scopes[dice.IntN(len(scopes))]
				l := kube.Memory[lists](ctx, scope)
				events, err := gadgets.ListSince(ctx, scope, &l.cached.bookmark)
				compare(scope, &l.cached, events, err, ctx)
				events, err = gadgets.ListLiveSince(ctx, scope, &l.live.bookmark)
				compare(scope, &l.live, events, err, r.server.Outside())
				kube.RequeueAfter(ctx, []time.Duration{s, 5 * s, 4 * time.Minute}[dice.IntN(3)])
				return nil
			})
		}
		r.touch(widgets, "go")
		start()
		for at := s; at < time.Hour; at += s {
			r.kernel.At(at, func() {
				switch key, roll := (kube.Key{Scope: scopes[dice.IntN(3)], Name: fmt.Sprint(dice.IntN(6))}), dice.IntN(1000); {
				case roll < 2:
					start()
				case roll < 6:
					r.server.Interrupt(r.scope, kube.Local, &kube.Trigger{To: at + time.Minute})
				case roll < 300:
					require.NoError(t, kube.IgnoreNotFound(gadgets.Delete(r.server.Outside(), key)))
				default:
					require.NoError(t, gadgets.CreateOrUpdate(r.server.Outside(), key, widen))
				}
			})
		}
		r.run(time.Hour)
	}
	assert.Greater(t, compared, 1000)
	assert.Greater(t, failed, 100)
}

func TestAnUnusedBookmarkHoldsLittle(t *testing.T) {
	r := newRig(t, kube.Config{})
	r.touch(gadgets, "a")
	var b kube.Bookmark
	_, err := gadgets.ListSince(r.server.Outside(), r.scope, &b)
	require.NoError(t, err)
	for i := range 1000 {
		r.touch(gadgets, "a", fmt.Sprint(i))
		r.remove(gadgets, fmt.Sprint(i))
	}
	events, err := gadgets.ListSince(r.server.Outside(), r.scope, &b)
	require.NoError(t, err)
	assert.Less(t, len(events), 100)
}

func TestMemoryIsAControllersOwnUntilItRestarts(t *testing.T) {
	r := newRig(t, kube.Config{})
	other := r.server.NewScope(r.scope, "other")
	r.touch(widgets, "a", "b")
	for range 2 {
		var seen []int
		r.start(kube.Controller{}, func(ctx context.Context, _ kube.Key) error {
			*kube.Memory[int](ctx, r.scope)++
			seen = append(seen, *kube.Memory[int](ctx, r.scope), *kube.Memory[int](ctx, other), int(*kube.Memory[int32](ctx, r.scope)))
			return nil
		})
		r.run(r.kernel.Now() + s)
		assert.Equal(t, []int{1, 0, 0, 2, 0, 0}, seen)
	}
}

func TestABookmarkThatOutlastsItsProcessIsRefused(t *testing.T) {
	r := newRig(t, kube.Config{})
	r.touch(widgets, "a")
	var b kube.Bookmark
	list := func(ctx context.Context, _ kube.Key) error {
		_, err := widgets.ListSince(ctx, r.scope, &b)
		return err
	}
	r.start(kube.Controller{}, list)
	r.run(s)
	r.start(kube.Controller{}, list)
	assert.ErrorContains(t, r.kernel.Run(2*s), "keep it in kube.Memory")
}
