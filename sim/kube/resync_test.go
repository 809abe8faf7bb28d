package kube_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// A history is what a controller did in a run.
type history struct {
	acts       string // the reconciles that had something to do, with their times
	ran        int
	reconciles int64
	events     int64
}

// anyHistory runs a controller of a hundred widgets, which by their width fail, sleep, wait or need a gadget to exist.
func anyHistory(t *testing.T, seed sim.Seed, c kube.Controller) (h history) {
	dice := seed.Stream()
	r := newRig(t, kube.Config{Seed: seed, Lag: sim.Uniform(0, s)})
	scopes := []*kube.Scope{r.server.NewScope(nil, "other"), r.scope, r.server.NewScope(r.scope, "child")}
	r.process = r.server.NewProcess("resyncing", time.Minute, scopes[0], r.scope)
	c.Name, c.Workers, c.Watches = "sizer", 1+int(seed%4)*10, append(c.Watches, gadgets.Watch(nil))
	c.Reconcile = func(ctx context.Context, key kube.Key) error {
		h.ran++
		w := widgets.Get(ctx, key)
		switch {
		case w == nil, w.Spec.Width%8 < 4:
			return nil
		case w.Spec.Width%8 == 4:
			kube.RequeueAfter(ctx, 5*time.Minute)
		case w.Spec.Width%8 == 5:
			kube.Sleep(ctx, 10*s)
		case gadgets.Get(ctx, r.key("0")) != nil:
			return nil
		default:
			defer r.note(key.Scope, key.Name, " failed")
			return errors.New("no gadget")
		}
		r.note(key.Scope, key.Name)
		return nil
	}
	r.process.Start(c)
	for at := s; at < time.Hour; at += 5 * s {
		r.kernel.At(at, func() {
			if dice.Chance(0.03) {
				r.churn(&dice, gadgets, r.scope, 1)
			} else {
				r.churn(&dice, widgets, scopes[dice.IntN(len(scopes))], 40)
			}
		})
	}
	h.acts, h.events = r.run(2*time.Hour), r.kernel.Events()
	for _, scope := range scopes {
		h.reconciles += scope.Work().Reconciles
	}
	return h
}

// byReplay is WatchSelf, but the process cannot know that, and so replays every object to it.
var byReplay = widgets.Watch(func(q *kube.Queue, e kube.Event[thing]) { q.Add(e.Object().Key) })

func TestVisitingBusyKeysAgreesWithReplayingEveryObject(t *testing.T) {
	for seed := range sim.Seed(8) {
		want := anyHistory(t, seed, kube.Controller{Watches: []kube.Watch{byReplay}, Exact: true, MinInterval: 3 * s})
		got := anyHistory(t, seed, kube.Controller{Watches: []kube.Watch{widgets.WatchSelf()}, Exact: true, MinInterval: 3 * s})
		require.NotEmpty(t, want.acts)
		require.Equal(t, want, got, "seed %d", seed)
	}
}

func TestCountingIdlePollsAgreesWithRunningThem(t *testing.T) {
	spared := 0
	for seed := range sim.Seed(12) {
		want := anyHistory(t, seed, kube.Controller{Watches: []kube.Watch{widgets.WatchSelf()}})
		got := anyHistory(t, seed, kube.Controller{Watches: []kube.Watch{widgets.WatchSelf()}, Polls: true})
		spared += want.ran - got.ran
		got.ran = want.ran
		require.Equal(t, want, got, "seed %d", seed)
	}
	assert.Greater(t, spared, 10_000)
}

func TestAQueueThatDropsItemsKeepsEachKeysInterval(t *testing.T) {
	const interval = 10 * s
	for seed := range sim.Seed(10) {
		dice, r := seed.Stream(), newRig(t, kube.Config{})
		started, seen := map[kube.Key]time.Duration{}, map[kube.Key]*thing{}
		r.start(kube.Controller{MinInterval: interval}, func(ctx context.Context, key kube.Key) error {
			if last, ok := started[key]; ok {
				assert.GreaterOrEqual(t, kube.Now(ctx)-last, interval, "seed %d", seed)
			}
			started[key], seen[key] = kube.Now(ctx), widgets.Get(ctx, key)
			return nil
		})
		for at := s; at < 10*time.Minute; at += time.Duration(dice.IntN(8)) * s {
			r.kernel.At(at, func() {
				for range []int{1, 1, 1, 40}[dice.IntN(4)] {
					r.touch(widgets, string(rune('0'+dice.IntN(60))))
				}
			})
		}
		r.run(time.Hour)
		require.Len(t, seen, 60)
		for key, last := range seen {
			assert.Same(t, r.stored(widgets, key.Name), last, "an event was lost")
		}
	}
}
