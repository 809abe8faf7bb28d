package kube_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

func TestAFailedWriteMayHaveBeenApplied(t *testing.T) {
	for applied, repeated := range map[bool]error{false: nil, true: kube.ErrAlreadyExists} {
		r := newRig(t, kube.Config{})
		r.server.FailCalls(kube.CallFault{Trigger: &kube.Trigger{To: sim.Never, Count: 1}, Err: kube.ErrTimeout, Applied: applied})
		r.inReconcile(func(ctx context.Context) {
			g := r.fresh("g")
			assert.ErrorIs(t, gadgets.Create(ctx, g), kube.ErrTimeout)
			assert.Equal(t, time.Minute, kube.Now(ctx), "a timeout holds its caller")
			assert.Equal(t, applied, r.stored(gadgets, "g") != nil)
			assert.ErrorIs(t, gadgets.Create(ctx, g), repeated)
		})
	}
}

func TestRepeatingAnAppliedUpdateConflicts(t *testing.T) {
	r := newRig(t, kube.Config{})
	r.server.FailCalls(kube.CallFault{Trigger: &kube.Trigger{To: sim.Never, Count: 1}, Err: kube.ErrUnavailable, Applied: true})
	r.touch(gadgets, "g")
	r.inReconcile(func(ctx context.Context) {
		g := widen(*r.stored(gadgets, "g"))
		assert.ErrorIs(t, gadgets.Update(ctx, &g), kube.ErrUnavailable)
		assert.ErrorIs(t, gadgets.Update(ctx, &g), kube.ErrConflict)
	})
	assert.Equal(t, "2", width(r.stored(gadgets, "g")))
}

func TestAFilterNarrowsAFault(t *testing.T) {
	for filter, want := range map[kube.Filter]error{
		{}: kube.ErrThrottled,
		{Process: "manager", Controller: "sizer", Resource: "gadget", Verb: kube.Create}: kube.ErrThrottled,
		{Process: "other"}: nil, {Controller: "other"}: nil, {Resource: "widget"}: nil, {Verb: kube.Patch}: nil,
	} {
		r := newRig(t, kube.Config{})
		r.server.FailCalls(kube.CallFault{Trigger: always(), Filter: filter, Err: kube.ErrThrottled})
		r.inReconcile(func(ctx context.Context) { assert.ErrorIs(t, gadgets.Create(ctx, r.fresh("g")), want, "%+v", filter) })
	}
}

func TestCachedListsFailOnlyIfAssumed(t *testing.T) {
	for assumed, want := range map[bool]error{false: nil, true: kube.ErrUnavailable} {
		r := newRig(t, kube.Config{CachedListsFail: assumed})
		r.server.FailCalls(kube.CallFault{Trigger: always(), Err: kube.ErrUnavailable})
		r.inReconcile(func(ctx context.Context) {
			_, err := widgets.List(ctx, r.scope)
			assert.ErrorIs(t, err, want)
			_, err = widgets.ListLive(ctx, r.scope)
			assert.ErrorIs(t, err, kube.ErrUnavailable)
		})
	}
}

func TestATriggerPicksItsOccasions(t *testing.T) {
	scope := newRig(t, kube.Config{}).scope
	for want, trigger := range map[string]kube.Trigger{
		"xxxxxxxx": {To: sim.Never},
		"..xxx...": {From: 2, To: 5},
		"...xx...": {From: 1, To: sim.Never, Skip: 2, Count: 2},
		"........": {To: sim.Never, Scopes: []bool{false}},
	} {
		got := []byte("........")
		for at := range got {
			if trigger.Strike(scope, time.Duration(at)) {
				got[at] = 'x'
			}
		}
		assert.Equal(t, want, string(got))
	}
	trigger := kube.Trigger{To: sim.Never, Rate: 0.2, Random: sim.Seed(1).Stream()}
	for range 10_000 {
		trigger.Strike(scope, 0)
	}
	assert.InEpsilon(t, 2000, trigger.Strikes, 0.06)
}

// writesThree creates two gadgets, and a third in a deferred call.
func (r *rig) writesThree(ctx context.Context, _ kube.Key) error {
	defer func() { r.note("deferred call failed: ", gadgets.Create(ctx, r.fresh("third")) != nil) }()
	assert.NoError(r, gadgets.Create(ctx, r.fresh("first")))
	r.note("first returned")
	return gadgets.Create(ctx, r.fresh("second"))
}

func TestACrashLandsBetweenTwoCallsAndFencesTheClient(t *testing.T) {
	for want, crash := range map[string]func(*rig){
		"a@0s deferred call failed: true@1s": func(r *rig) {
			r.server.CrashAfterWrites(kube.CrashFault{Trigger: always(), Crash: (*kube.Process).Stop})
		},
		"a@0s first returned@1s deferred call failed: true@1.5s": func(r *rig) { r.kernel.At(3*s/2, r.process.Stop) },
	} {
		r := newRig(t, lagging)
		r.touch(widgets, "a", "never reached")
		crash(r)
		r.start(kube.Controller{}, r.writesThree)
		assert.Equal(t, want, r.run(time.Hour))
		assert.NotNil(t, r.stored(gadgets, "first"))
		assert.Nil(t, r.stored(gadgets, "second"))
		assert.Nil(t, r.stored(gadgets, "third"))
	}
}
