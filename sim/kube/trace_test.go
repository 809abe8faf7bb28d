package kube_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/sim/kube"
)

func TestATraceLeadsFromAWriteBackToItsCauseAndShowsStaleReads(t *testing.T) {
	r := newRig(t, lagging)
	r.server.Trace()
	r.touch(gadgets, "g")
	r.start(kube.Controller{Watches: []kube.Watch{gadgets.Watch(nil)}}, func(ctx context.Context, _ kube.Key) error {
		old := gadgets.Get(ctx, r.key("g"))
		g := *old
		g.Spec.Height = 4
		return gadgets.Patch(ctx, old, &g)
	})
	r.server.Note(kube.Step{Kind: kube.StepChange})
	r.touch(widgets, "a")
	r.touchAt(3*s, gadgets, "g")
	r.run(time.Hour)

	steps := r.server.Steps()
	write := steps[slices.IndexFunc(steps, func(step kube.Step) bool { return step.Verb == kube.Patch })]
	assert.Equal(t, "sizer", write.Controller)
	assert.Equal(t, "Spec.Height 0 → 4", write.Detail)
	var chain []kube.StepKind
	for id := write.Cause; id != 0; id = steps[id].Cause {
		chain = append(chain, steps[id].Kind)
	}
	require.Equal(t, []kube.StepKind{kube.StepReconcile, kube.StepEvent, kube.StepWrite, kube.StepChange}, chain)

	reads := steps[write.Cause].Reads
	require.Len(t, reads, 1)
	assert.Equal(t, 2*s, reads[0].Stale)
	assert.Equal(t, "Spec.Width 1 → 2", steps[reads[0].Missed].Detail)
}
