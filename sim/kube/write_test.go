package kube_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/sim/kube"
)

// The server's other answers are held to a real one's, in model/internal/oracle.

func TestPatchesFromOneBaseMergeFieldByField(t *testing.T) {
	r := newRig(t, kube.Config{})
	ctx, base := r.server.Outside(), r.fresh("g")
	base.Annotations = kube.Map{}.With("dropped", "0").With("kept", "0")
	require.NoError(t, gadgets.Create(ctx, base))

	first, second := *base, *base
	first.Spec.Width, first.Marks, first.Finalizers = 1, "first", kube.Finalizers{}.With("first")
	first.Annotations = first.Annotations.With("first", "1")
	second.Spec.Height, second.Marks, second.Finalizers = 2, "second", kube.Finalizers{}.With("second")
	second.Annotations = second.Annotations.With("second", "2").With("dropped", "")
	require.NoError(t, gadgets.Patch(ctx, base, &first))
	require.NoError(t, gadgets.Patch(ctx, base, &second))

	got := r.stored(gadgets, "g")
	assert.Equal(t, size{1, 2}, got.Spec)
	assert.Equal(t, "second", got.Marks, "the last writer wins")
	assert.Equal(t, second.Finalizers, got.Finalizers, "a list is replaced whole")
	assert.Equal(t, "{first=1, kept=0, second=2}", got.Annotations.String())
}

func TestAnEmptyPatchIsNoCall(t *testing.T) {
	r := newRig(t, kube.Config{})
	missing := r.fresh("missing")
	assert.NoError(t, gadgets.Patch(r.server.Outside(), missing, missing))
	assert.NoError(t, gadgets.PatchStatus(r.server.Outside(), missing, missing))
}

func TestAStoredObjectIsNeverChanged(t *testing.T) {
	r := newRig(t, kube.Config{})
	g := r.fresh("g")
	require.NoError(t, gadgets.Create(r.server.Outside(), g))
	read, was := r.stored(gadgets, "g"), *g
	g.Spec.Width = 7
	require.NoError(t, gadgets.Update(r.server.Outside(), g))
	g.Spec.Width = 8
	assert.Equal(t, was, *read)
	assert.Equal(t, "7", width(r.stored(gadgets, "g")))
}

func TestTheDigestFollowsEachStoredWriteAndItsTime(t *testing.T) {
	digest := func(at time.Duration, edit func(*thing)) uint64 {
		r := newRig(t, kube.Config{})
		r.touch(gadgets, "g")
		r.run(at)
		g := *r.stored(gadgets, "g")
		edit(&g)
		require.NoError(t, gadgets.Update(r.server.Outside(), &g))
		return r.server.Digest()
	}
	seen := map[uint64]bool{}
	for _, edit := range []func(*thing){
		func(g *thing) { g.Spec.Width = 5 },
		func(g *thing) { g.Spec.Width = 6 },
		func(g *thing) { g.Spec.Height = 5 },
		func(g *thing) { g.Marks = "a" },
		func(g *thing) { g.Annotations = g.Annotations.With("a", "b") },
	} {
		assert.Equal(t, digest(s, edit), digest(s, edit))
		seen[digest(s, edit)], seen[digest(s+1, edit)] = true, true
	}
	assert.Len(t, seen, 10)
	assert.Equal(t, digest(s, func(*thing) {}), digest(2*s, func(*thing) {}), "a write that changes nothing is not stored")
}

func TestAKindRefusesFieldsThatCouldBeShared(t *testing.T) {
	assert.PanicsWithValue(t, "kube: an object cannot hold a *int", func() { kube.NewKind[*int, kube.None, kube.None](kube.KindOptions{}) })
}
