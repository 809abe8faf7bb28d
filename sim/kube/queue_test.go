package kube_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

func fails(context.Context, kube.Key) error { return assert.AnError }

func TestAWaitingKeyIsQueuedOnce(t *testing.T) {
	r := newRig(t, kube.Config{})
	r.start(kube.Controller{}, sleeps(10*s))
	r.touch(widgets, "z")
	r.touchAt(1*s, widgets, "b", "a", "b")
	r.touchAt(2*s, widgets, "a", "b")
	assert.Equal(t, "z@0s b@10s a@20s", r.run(time.Hour))
}

func TestAKeyAddedWhileRunningRunsOnceMoreAndNeverOnTwoWorkers(t *testing.T) {
	r := newRig(t, kube.Config{})
	r.start(kube.Controller{Workers: 5}, sleeps(10*s))
	for at := 0 * s; at < 4*s; at += s {
		r.touchAt(at, widgets, "a")
	}
	assert.Equal(t, "a@0s a@10s", r.run(time.Hour))
}

func TestWorkersBoundTheReconcilesUnderWay(t *testing.T) {
	for workers, want := range map[int]string{0: "a@0s b@1s c@2s", 2: "a@0s b@0s c@1s", 10: "a@0s b@0s c@0s"} {
		r := newRig(t, kube.Config{})
		r.start(kube.Controller{Workers: workers}, sleeps(s))
		r.touch(widgets, "a", "b", "c")
		assert.Equal(t, want, r.run(time.Hour))
	}
}

func TestEventsGoBeforeTheInitialList(t *testing.T) {
	r := newRig(t, kube.Config{})
	r.touch(widgets, "a", "b", "c", "d")
	r.start(kube.Controller{}, sleeps(10*s))
	r.touchAt(s, widgets, "new", "d")
	assert.Equal(t, "a@0s new@10s d@20s b@30s c@40s", r.run(time.Hour))
}

func TestARequeueInheritsItsPriority(t *testing.T) {
	r := newRig(t, kube.Config{})
	r.touch(widgets, "listed")
	r.start(kube.Controller{}, func(ctx context.Context, key kube.Key) error {
		if key.Name == "slow" {
			kube.Sleep(ctx, 20*s)
		} else if kube.Now(ctx) < 10*s {
			kube.RequeueAfter(ctx, 10*s)
		}
		return nil
	})
	r.touchAt(s, widgets, "watched", "slow")
	assert.Equal(t, "listed@0s watched@1s slow@1s watched@21s listed@21s", r.run(time.Hour))
}

func TestBackOffDoublesUpToItsCap(t *testing.T) {
	for _, c := range []struct {
		kube.BackOff
		until time.Duration
		want  string
	}{
		{kube.BackOff{}, 100 * time.Millisecond, "a@0s a@5ms a@15ms a@35ms a@75ms"},
		{kube.BackOff{First: s, Max: 10 * s}, 40 * s, "a@0s a@1s a@3s a@7s a@15s a@25s a@35s"},
		{kube.BackOff{Floor: s, First: 5 * time.Millisecond, Max: 1000 * s}, 4 * s, "a@0s a@1.005s a@2.015s a@3.035s"},
	} {
		r := newRig(t, kube.Config{})
		r.start(kube.Controller{BackOff: c.BackOff}, fails)
		r.touch(widgets, "a")
		assert.Equal(t, c.want, r.run(c.until))
	}
}

func TestBackOffStaysAtItsCap(t *testing.T) {
	for _, backOff := range []kube.BackOff{{}, {First: 600 * s, Max: 1000 * s}} {
		r := newRig(t, kube.Config{})
		r.start(kube.Controller{BackOff: backOff}, fails)
		r.touch(widgets, "a")
		r.run(100_000 * s)
		assert.Len(t, strings.Fields(r.run(110_000*s)), 10)
	}
}

var slowRetry = kube.Controller{BackOff: kube.BackOff{First: 10 * s, Max: time.Hour}}

func TestAnEventCutsABackOffShortButOnlySuccessResetsIt(t *testing.T) {
	r := newRig(t, kube.Config{})
	r.start(slowRetry, func(ctx context.Context, _ kube.Key) error {
		if kube.Now(ctx) == 23*s {
			return nil
		}
		return assert.AnError
	})
	r.touch(widgets, "a")
	r.touchAt(3*s, widgets, "a")
	r.touchAt(30*s, widgets, "a")
	assert.Equal(t, "a@0s a@3s a@23s a@30s a@40s", r.run(50*s))
}

func TestRequeueAfter(t *testing.T) {
	for name, c := range map[string]struct {
		err     error
		eventAt time.Duration
		want    string
	}{
		"the earliest wins":    {nil, sim.Never, "a@0s a@20s"},
		"an event consumes it": {nil, 5 * s, "a@0s a@5s"},
		"an error ignores it":  {assert.AnError, sim.Never, "a@0s a@10s"},
	} {
		r := newRig(t, kube.Config{})
		r.start(slowRetry, func(ctx context.Context, _ kube.Key) error {
			if kube.Now(ctx) > 0 {
				return nil
			}
			for _, d := range []time.Duration{30 * s, 20 * s, 0, 40 * s} {
				kube.RequeueAfter(ctx, d)
			}
			return c.err
		})
		r.touch(widgets, "a")
		r.touchAt(c.eventAt, widgets, "a")
		assert.Equal(t, c.want, r.run(time.Hour), name)
	}
}

func TestMinIntervalSpacesOneKeysReconciles(t *testing.T) {
	r := newRig(t, kube.Config{})
	r.start(kube.Controller{MinInterval: 15 * s}, idle)
	r.touch(widgets, "a")
	r.touchAt(1*s, widgets, "a", "b")
	r.touchAt(2*s, widgets, "a")
	r.touchAt(40*s, widgets, "a")
	assert.Equal(t, "a@0s b@1s a@15s a@40s", r.run(time.Hour))
}

func TestResyncReplaysTheCacheAndRepairsNoStaleness(t *testing.T) {
	r := newRig(t, kube.Config{EveryResync: true})
	r.touch(widgets, "a")
	r.server.DelayEvents(kube.LagFault{Trigger: always(), Lag: 100 * resync})
	var times []time.Duration
	r.start(kube.Controller{}, func(ctx context.Context, key kube.Key) error {
		times = append(times, kube.Now(ctx))
		assert.Equal(t, "1", width(widgets.Get(ctx, key)))
		return nil
	})
	r.touch(widgets, "a")
	r.run(7 * resync / 2)
	require.Len(t, times, 4)
	assert.InEpsilon(t, resync, times[1], 0.1)
	assert.Equal(t, []time.Duration{0, times[1], 2 * times[1], 3 * times[1]}, times)
}

func TestIdleResyncsAreSkippedAndComeBackInPhase(t *testing.T) {
	logs := map[bool][]string{}
	for _, every := range []bool{true, false} {
		r := newRig(t, kube.Config{EveryResync: every})
		r.touch(widgets, "a")
		r.start(kube.Controller{}, idle)
		r.run(3 * resync)
		assert.Equal(t, every, r.run(10*resync) != "")
		r.touch(widgets, "b")
		logs[every] = strings.Fields(r.run(12 * resync))[:3]
	}
	assert.Equal(t, logs[true], logs[false])
}

func TestAResyncCutsAWaitShortEvenForAnExactController(t *testing.T) {
	r := newRig(t, kube.Config{})
	r.touch(widgets, "idle", "waiting")
	r.start(kube.Controller{Exact: true}, func(ctx context.Context, key kube.Key) error {
		if key.Name == "waiting" {
			kube.RequeueAfter(ctx, 100*resync)
		}
		return nil
	})
	r.run(time.Hour)
	assert.Regexp(t, `^waiting@\S+ waiting@\S+$`, r.run(5*resync/2))
}

func TestARetryAlwaysLetsTimePass(t *testing.T) {
	r := newRig(t, kube.Config{})
	r.start(kube.Controller{BackOff: kube.BackOff{Max: s}}, fails)
	r.touch(widgets, "a")
	assert.Equal(t, "a@0s a@1ns a@2ns", r.run(2))
}

func TestAResyncRepeatsAnExactControllersCallUntilTheCacheShowsIt(t *testing.T) {
	r := newRig(t, kube.Config{})
	r.touch(widgets, "a")
	r.server.DelayEvents(kube.LagFault{Trigger: always(), Lag: 5 * resync / 2})
	r.start(kube.Controller{Exact: true}, func(ctx context.Context, key kube.Key) error {
		old := widgets.Get(ctx, key)
		w := *old
		w.Status = "seen"
		return widgets.PatchStatus(ctx, old, &w)
	})
	r.run(10 * resync)
	assert.Equal(t, kube.Work{Writes: 3, Reconciles: 4}, r.scope.Work())
}

func TestAResyncSkipsNothingWhileCachedListsCanFail(t *testing.T) {
	r := newRig(t, kube.Config{CachedListsFail: true})
	r.touch(widgets, "a")
	r.start(kube.Controller{Exact: true}, idle)
	assert.Len(t, strings.Fields(r.run(7*resync/2)), 4)
}
