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

var lagging = kube.Config{Latency: sim.Fixed(s), Lag: sim.Fixed(5 * s)}

func TestACacheDoesNotShowItsOwnWrites(t *testing.T) {
	r := newRig(t, lagging)
	r.inReconcile(func(ctx context.Context) {
		g := r.fresh("g")
		assert.NoError(t, gadgets.Create(ctx, g))
		assert.Equal(t, s, kube.Now(ctx))
		assert.Equal(t, r.stored(gadgets, "g"), g, "the caller's copy is refreshed")
		assert.Nil(t, gadgets.Get(ctx, g.Key))
		assert.Equal(t, s, kube.Now(ctx), "a cached read is free")

		live, err := gadgets.GetLive(ctx, g.Key)
		assert.NoError(t, err)
		assert.Equal(t, g, live)
		assert.Equal(t, 2*s, kube.Now(ctx))

		assert.NoError(t, gadgets.AwaitCache(ctx, r.scope))
		assert.Equal(t, 6*s, kube.Now(ctx))
		assert.Equal(t, g, gadgets.Get(ctx, g.Key))
	}, gadgets)
	assert.Equal(t, kube.Work{Writes: 1, Reads: 1, Reconciles: 1}, r.scope.Work())
}

func TestAwaitCacheGivesUp(t *testing.T) {
	r := newRig(t, kube.Config{Lag: sim.Fixed(time.Minute)})
	r.inReconcile(func(ctx context.Context) {
		r.touch(gadgets, "g")
		assert.ErrorIs(t, gadgets.AwaitCache(ctx, r.scope), kube.ErrTimeout)
		assert.Equal(t, 10143*time.Millisecond, kube.Now(ctx))
	}, gadgets)
}

func TestCreateOrUpdateOnAStaleCache(t *testing.T) {
	r := newRig(t, lagging)
	r.touch(gadgets, "edited")
	r.inReconcile(func(ctx context.Context) {
		r.touch(gadgets, "edited", "created")
		assert.ErrorIs(t, gadgets.CreateOrUpdate(ctx, r.key("created"), widen), kube.ErrAlreadyExists)
		assert.ErrorIs(t, gadgets.CreateOrUpdate(ctx, r.key("edited"), widen), kube.ErrConflict)
		assert.NoError(t, gadgets.CreateOrUpdate(ctx, r.key("edited"), func(g thing) thing { g.Spec.Width = 1; return g }))
	}, gadgets)
	assert.Equal(t, "2", width(r.stored(gadgets, "edited")), "the write was wrongly skipped")
}

func TestEventsKeepTheirOrderWithinAKindAndFollowTheCache(t *testing.T) {
	r := newRig(t, kube.Config{Lag: sim.Uniform(0, 10*s)})
	var seen []int32
	r.start(kube.Controller{Watches: []kube.Watch{gadgets.Watch(func(q *kube.Queue, e kube.Event[thing]) {
		seen = append(seen, e.New.Spec.Width)
		assert.Same(t, e.New, gadgets.Get(q.Context(), e.New.Key))
	})}}, idle)
	for at := 0 * s; at < 100*s; at += s {
		r.touchAt(at, gadgets, "a", "b")
	}
	r.run(time.Hour)
	assert.Len(t, seen, 200)
	assert.True(t, slices.IsSorted(seen))
}

func TestALateEventHoldsUpOnlyItsOwnStream(t *testing.T) {
	r := newRig(t, kube.Config{})
	r.start(kube.Controller{Watches: []kube.Watch{r.listen(bolts), r.listen(nuts), r.listen(gadgets)}}, idle)
	r.server.DelayEvents(kube.LagFault{Trigger: &kube.Trigger{To: s}, Filter: kube.Filter{Resource: "bolt"}, Lag: 9 * s})
	r.touch(bolts, "bolt")
	r.touchAt(2*s, nuts, "nut")
	r.touchAt(2*s, gadgets, "gadget")
	assert.Equal(t, "gadget:>1@2s bolt:>1@9s nut:>1@9s", r.run(time.Hour))
}

func TestEachProcessHasItsOwnCache(t *testing.T) {
	r := newRig(t, kube.Config{})
	r.start(kube.Controller{}, idle)
	r.server.NewProcess("other", resync, r.scope).Start(kube.Controller{Watches: []kube.Watch{r.listen(widgets)}})
	r.server.DelayEvents(kube.LagFault{Trigger: always(), Filter: kube.Filter{Process: "other"}, Lag: 9 * s})
	r.touch(widgets, "a")
	assert.Equal(t, "a@0s a:>1@9s", r.run(time.Hour))
}

func TestTheFirstReadOfAnUnwatchedKindBlocks(t *testing.T) {
	r := newRig(t, lagging)
	r.touch(gadgets, "g")
	r.inReconcile(func(ctx context.Context) {
		assert.Equal(t, "1", width(gadgets.Get(ctx, r.key("g"))))
		r.touch(gadgets, "g")
		assert.Equal(t, "1", width(gadgets.Get(ctx, r.key("g"))))
		assert.Equal(t, s, kube.Now(ctx), "only the first")
		kube.Sleep(ctx, 5*s)
		assert.Equal(t, "2", width(gadgets.Get(ctx, r.key("g"))), "it is watched from then on")
	})
}

func TestAListIsASnapshotOfAScopeAndThoseWithinIt(t *testing.T) {
	r := newRig(t, kube.Config{})
	pool := r.server.NewScope(r.scope, "pool")
	require.NoError(t, gadgets.Create(r.server.Outside(), &thing{Meta: kube.Meta{Key: pool.Key()}}))
	r.touch(gadgets, "b", "a")
	names := func(list []*thing, err error) (names []string) {
		assert.NoError(t, err)
		for _, g := range list {
			names = append(names, g.Name)
		}
		return names
	}
	r.inReconcile(func(ctx context.Context) {
		before, err := gadgets.List(ctx, r.scope)
		r.remove(gadgets, "a")
		kube.Sleep(ctx, s)
		assert.Equal(t, []string{"b", "pool"}, names(gadgets.List(ctx, r.scope)))
		assert.Equal(t, []string{"pool"}, names(gadgets.List(ctx, pool)))
		assert.Equal(t, []string{"a", "b", "pool"}, names(before, err))
	}, gadgets)
}

func TestARestartLosesQueuesAndListsAfresh(t *testing.T) {
	r := newRig(t, lagging)
	r.touch(widgets, "failing", "gone", "timed")
	start := func() {
		r.start(slowRetry, func(ctx context.Context, key kube.Key) error {
			if key.Name == "failing" {
				return assert.AnError
			}
			if kube.Now(ctx) == 0 {
				kube.RequeueAfter(ctx, 45*s)
			}
			return nil
		})
	}
	start()
	r.touchAt(19*s, widgets, "late") // its event is on its way when the process stops
	assert.Equal(t, "failing@0s gone@0s timed@0s failing@10s", r.run(20*s))

	r.process.Stop()
	assert.False(t, r.process.Running())
	r.remove(widgets, "gone")
	r.kernel.At(22*s, start)
	assert.Equal(t, "failing@22s late@22s timed@22s failing@32s failing@52s", r.run(60*s))
}

func TestAnOutageFreezesCachesAndEndsInARelist(t *testing.T) {
	r := newRig(t, kube.Config{})
	r.touch(gadgets, "edited", "gone", "same")
	r.start(kube.Controller{Watches: []kube.Watch{r.listen(gadgets), r.listen(remotes)}}, idle)
	r.run(0)
	r.server.Interrupt(r.scope, kube.Local, &kube.Trigger{To: time.Minute})
	r.touch(gadgets, "edited", "edited", "gone", "brief", "new")
	r.remove(gadgets, "gone")
	r.remove(gadgets, "brief")
	r.touch(remotes, "elsewhere")
	assert.Equal(t, "elsewhere:>1@0s", r.run(59*s))
	assert.Equal(t, "edited:1>3@1m0s gone:1>@1m0s new:>1@1m0s", r.run(90*s))
	r.touch(gadgets, "new")
	assert.Equal(t, "new:1>2@1m30s", r.run(time.Hour))
}

func TestAnOutageFailsCallsButNotCachedReads(t *testing.T) {
	r := newRig(t, kube.Config{})
	r.touch(gadgets, "g")
	r.inReconcile(func(ctx context.Context) {
		r.server.Interrupt(r.scope, kube.Local, &kube.Trigger{To: time.Minute})
		r.server.Interrupt(r.scope, kube.Local, &kube.Trigger{To: 5 * time.Minute})
		r.touch(gadgets, "g")
		kube.Sleep(ctx, 4*time.Minute) // the longer of two still holds
		_, err := gadgets.GetLive(ctx, r.key("g"))
		assert.ErrorIs(t, err, kube.ErrUnavailable)
		assert.ErrorIs(t, gadgets.Delete(ctx, r.key("g")), kube.ErrUnavailable)
		assert.Equal(t, "1", width(gadgets.Get(ctx, r.key("g"))))
		assert.NoError(t, remotes.Create(ctx, r.fresh("other API")))
		kube.Sleep(ctx, time.Minute)
		assert.NoError(t, gadgets.Delete(ctx, r.key("g")))
	}, gadgets)
}

func TestAReplayVisitsEachObjectOnceThoughAHandlerCreatesOthers(t *testing.T) {
	for _, n := range []int{3, 60} {
		r, visits := newRig(t, kube.Config{Lag: sim.Fixed(s)}), map[string]int{}
		for i := range n {
			r.touch(gadgets, fmt.Sprint("m", i), fmt.Sprint("gone", i))
			r.remove(gadgets, fmt.Sprint("gone", i))
		}
		r.start(kube.Controller{Watches: []kube.Watch{gadgets.Watch(func(_ *kube.Queue, e kube.Event[thing]) {
			visits[e.New.Name]++
			r.touch(gadgets, "a"+e.New.Name, "z"+e.New.Name)
		})}}, idle)
		assert.Len(t, visits, n)
		assert.Equal(t, 1, slices.Max(slices.Collect(maps.Values(visits))))
	}
}

func TestAHandlerMayStopItsProcess(t *testing.T) {
	r := newRig(t, kube.Config{})
	r.touch(widgets, "a")
	stops := kube.Controller{Reconcile: idle, Watches: []kube.Watch{widgets.Watch(func(*kube.Queue, kube.Event[thing]) { r.process.Stop() })}}
	r.process.Start(stops, stops)
	assert.False(t, r.process.Running())
}
