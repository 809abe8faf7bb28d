package kube_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

func TestEditsAreFound(t *testing.T) {
	reads := map[string]func(*rig, context.Context) *thing{
		"get":       func(r *rig, ctx context.Context) *thing { return gadgets.Get(ctx, r.key("a")) },
		"get live":  func(r *rig, ctx context.Context) *thing { g, _ := gadgets.GetLive(ctx, r.key("a")); return g },
		"list":      func(r *rig, ctx context.Context) *thing { l, _ := gadgets.List(ctx, r.scope); return l[0] },
		"list live": func(r *rig, ctx context.Context) *thing { l, _ := gadgets.ListLive(ctx, r.scope); return l[0] },
		"replaced while held": func(r *rig, ctx context.Context) *thing {
			g := gadgets.Get(ctx, r.key("a"))
			r.touch(gadgets, "a")
			kube.Sleep(ctx, s)
			return g
		},
	}
	fates := map[string]func(*rig){
		"kept":                func(*rig) {},
		"deleted":             func(r *rig) { r.remove(gadgets, "a") },
		"replaced":            func(r *rig) { r.touch(gadgets, "a") },
		"long since replaced": func(r *rig) { r.touch(gadgets, slices.Repeat([]string{"a"}, 1000)...) },
	}
	for how, read := range reads {
		for fate, befall := range fates {
			for _, edit := range []bool{false, true} {
				r := newRig(t, kube.Config{})
				r.touch(gadgets, "a")
				r.inReconcile(func(ctx context.Context) {
					if g := read(r, ctx); edit {
						g.Status = "edited"
					}
				}, gadgets)
				befall(r)
				require.NoError(t, r.kernel.Run(r.kernel.Now()+s))
				if err := r.server.CheckEdits(); edit {
					assert.ErrorIs(t, err, kube.ErrEdited, "%s, %s", how, fate)
					assert.ErrorContains(t, err, `gadget "a" of namespace`)
				} else {
					assert.NoError(t, err, "%s, %s", how, fate)
				}
			}
		}
	}
}

func TestAnEditToAnEventIsFound(t *testing.T) {
	for _, pick := range []func(kube.Event[thing]) *thing{
		func(e kube.Event[thing]) *thing { return e.Old },
		func(e kube.Event[thing]) *thing { return e.New },
	} {
		r := newRig(t, kube.Config{})
		watch := gadgets.Watch(func(_ *kube.Queue, e kube.Event[thing]) {
			if g := pick(e); g != nil {
				g.Spec.Height++
			}
		})
		r.start(kube.Controller{Watches: []kube.Watch{watch}}, nil)
		r.touch(gadgets, "a")
		r.remove(gadgets, "a")
		require.NoError(t, r.kernel.Run(s))
		assert.ErrorIs(t, r.server.CheckEdits(), kube.ErrEdited)
	}
}

func TestWritingAnEditedReadNamesTheController(t *testing.T) {
	r := newRig(t, kube.Config{})
	r.touch(gadgets, "a")
	r.inReconcile(func(ctx context.Context) {
		g := gadgets.Get(ctx, r.key("a"))
		g.Spec.Width = 9
		assert.NoError(t, gadgets.Update(ctx, g))
	}, gadgets)
	assert.ErrorContains(t, r.server.CheckEdits(), `written by controller "sizer"`)
}

func TestAReorderedListIsFound(t *testing.T) {
	for _, later := range [][]string{nil, {"a"}} {
		r := newRig(t, kube.Config{})
		r.touch(gadgets, "a", "b")
		list, err := gadgets.List(r.server.Outside(), r.scope)
		require.NoError(t, err)
		slices.Reverse(list)
		r.touch(gadgets, later...)
		assert.ErrorContains(t, r.server.CheckEdits(), "the gadget list of namespace was edited")
	}
}

func TestAnyNumberOfProcessesHaveTheirOwnCaches(t *testing.T) {
	r := newRig(t, kube.Config{Lag: sim.Fixed(s)})
	other := r.server.NewScope(nil, "other")
	// The processes' views differ between the namespaces, so one that watches both must look for a free one.
	watched := [][]*kube.Scope{{r.scope, other}, {other, r.scope}, {r.scope}}
	heard := make([][]string, 12)
	for i := range heard {
		r.server.NewProcess(fmt.Sprint("p", i), resync, watched[i%len(watched)]...).Start(kube.Controller{
			Watches: []kube.Watch{widgets.WatchSelf()},
			Reconcile: func(ctx context.Context, key kube.Key) error {
				list, err := widgets.List(ctx, key.Scope)
				heard[i] = append(heard[i], fmt.Sprint(len(list), widgets.Get(ctx, key) != nil))
				return err
			},
		})
	}
	r.touch(widgets, "a")
	r.kernel.At(5*s, func() { r.remove(widgets, "a") })
	require.NoError(t, r.kernel.Run(10*s))
	for i := range heard {
		assert.Equal(t, []string{"1 true", "0 false"}, heard[i], "process %d", i)
	}
	assert.NoError(t, r.server.CheckEdits())
}
