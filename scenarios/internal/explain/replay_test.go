package explain

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/internal/load"
	"github.com/rollsim/rollsim/scenarios/result"
	"github.com/rollsim/rollsim/sim/kube"
)

// bothTraces returns a run's whole trace, and its timeline.
func bothTraces(t *testing.T, v *result.Variant) (whole, timeline *record.Trace) {
	options := load.RunOptions(v, 1)
	options.Timeline = true
	drawn, err := v.Model.Run(t.Context(), options)
	require.NoError(t, err)
	options.Trace = true
	traced, err := v.Model.Run(t.Context(), options)
	require.NoError(t, err)
	require.Equal(t, traced.Digest, drawn.Digest)
	return traced.Trace, drawn.Trace
}

func TestATimelineIsATraceWithOnlyItsChangesAndFaults(t *testing.T) {
	for _, s := range manyScenarios(t, 10) {
		want, got := bothTraces(t, &s.Variants[0])
		want.Steps = slices.DeleteFunc(want.Steps[1:], func(step kube.Step) bool { return step.Kind > kube.StepFault })
		assert.Equal(t, want, got)
	}
}

func TestAFleetWithAChangeForEachPoolIsReplayedWhole(t *testing.T) {
	source := "[[cluster]]\nname = \"c\"\ncount = 120\npool = [{ name = \"p\", replicas = 1 }]\n"
	for i := range 120 {
		source += fmt.Sprintf("[[change]]\nclusters = \"c-%d\"\nset = { config = \"b\" }\n", i+1)
	}
	s := parse(t, source)
	shown := result.VariantResult{Name: s.Variants[0].Name, Seeds: 1, Pools: []result.PoolResult{{Name: "c-1/p"}, {Name: "c-2/p"}}}
	shown.Metrics = map[record.Metric]result.Summary{record.Events: {Range: result.Range{Max: fleetEvents + 1}}}
	replays := chooseReplays(s, &result.ScenarioResult{Variants: []result.VariantResult{shown}})
	require.Len(t, replays, 1)
	assert.False(t, replays[0].Excerpt)
	assert.Same(t, &s.Variants[0], replays[0].Variant)
}
