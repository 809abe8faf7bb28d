package observe

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim"
)

func newSketch() *timeline {
	return &timeline{trace: &record.Trace{}, thinned: make([]thinning, 2), open: []map[string]int{{}, {}}}
}

func (t *timeline) offer(pool int, object string, state record.State) {
	if t.thinned[pool].sampleOf(state).holds(object) {
		span := record.Span{Pool: fmt.Sprint(pool), Object: object, State: state}
		t.open[pool][object] = len(t.trace.Spans)
		t.trace.Spans = append(t.trace.Spans, span)
		t.countSpan(pool, span)
	}
}

func TestASampleKeepsWholeLivesAndSparesOtherPoolsAndSecrets(t *testing.T) {
	line := newSketch()
	for _, state := range []record.State{record.Outdated, record.Deleting} {
		for i := range 5 * mostEntries {
			line.offer(0, fmt.Sprint("machine-", i), state)
		}
		line.offer(0, "token", record.InUse)
		line.offer(1, "other", state)
	}
	assert.Equal(t, []string{"0"}, line.trace.Thinned)
	assert.InDelta(t, mostEntries*3/4, len(line.trace.Spans), mostEntries/3)
	spans := map[string]int{}
	for _, span := range line.trace.Spans {
		spans[span.Object]++
	}
	assert.Len(t, line.trace.Spans, 2*len(spans), "each object has both its spans")
	assert.Equal(t, []int{2, 2}, []int{spans["token"], spans["other"]})
	for _, open := range line.open {
		for object, i := range open {
			require.Equal(t, object, line.trace.Spans[i].Object)
		}
	}
}

func TestASampleKeepsItsLastObject(t *testing.T) {
	line := newSketch()
	for range 5 * mostEntries {
		line.offer(0, "machine", record.Down)
	}
	assert.Len(t, line.trace.Spans, 5*mostEntries)
}

func TestThinnedLevelsKeepTheExtremesAndTheEndOfEachGrain(t *testing.T) {
	line, dice := newSketch(), sim.Seed(1).Stream()
	var all []record.Level
	var now time.Duration
	for range 4 * mostEntries {
		now += []time.Duration{time.Millisecond, time.Second, time.Hour}[dice.IntN(3)]
		level := record.Level{At: now, Pool: "p", Available: int32(dice.IntN(1000)), Surge: int32(dice.IntN(1000))}
		all, line.trace.Levels = append(all, level), append(line.trace.Levels, level)
		line.countLevel(0, "p")
	}
	assert.Less(t, len(line.trace.Levels), mostEntries)
	summarize := func(levels []record.Level) map[time.Duration][3]int32 {
		grains := map[time.Duration][3]int32{}
		for _, l := range levels {
			g := grains[l.At/line.thinned[0].grain]
			grains[l.At/line.thinned[0].grain] = [3]int32{min(g[0], l.Available-1000), max(g[1], l.Surge), l.Available}
		}
		return grains
	}
	assert.Equal(t, summarize(all), summarize(line.trace.Levels))
	assert.True(t, slices.IsSortedFunc(line.trace.Levels, func(a, b record.Level) int { return int((a.At - b.At) / time.Millisecond) }))
}
