package reports_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/reports"
	"github.com/rollsim/rollsim/reports/internal/human"
	"github.com/rollsim/rollsim/reports/internal/safe"
	"github.com/rollsim/rollsim/scenarios"
)

func explanation(t *testing.T) *scenarios.Explanation {
	t.Helper()
	scenario, err := scenarios.Parse("smallest.toml", []byte(smallest), scenarios.LoadOptions{})
	require.NoError(t, err)
	e, err := scenarios.Explain(t.Context(), scenario, scenarios.ExplainOptions{Seed: 1, Object: "workers"})
	require.NoError(t, err)
	return e
}

func TestAnExplanationKeepsNamesAsTextWithin80Columns(t *testing.T) {
	e, name := explanation(t), strings.Join(awkward, "")
	e.Scenario.Name, e.Groups[0].Findings[0].Message, e.Groups[0].Removals[0].Mark.Label = name, name, name
	for i := range e.Outcome.Trace.Steps {
		e.Outcome.Trace.Steps[i].Name += name
	}
	var out bytes.Buffer
	require.NoError(t, reports.WriteExplanation(&out, e, reports.Options{}))
	assert.Contains(t, out.String(), "Confirmed")
	for line := range strings.SplitSeq(out.String(), "\n") {
		assert.Equal(t, safe.Line(line), line)
		assert.LessOrEqual(t, human.Width(line), 80, line)
	}
}

func TestTraceHoldsEveryStepOnANamedTrack(t *testing.T) {
	e := explanation(t)
	var out bytes.Buffer
	require.NoError(t, reports.WriteTrace(&out, e.Replay))
	var file struct {
		TraceEvents []struct {
			Name, Ph, Cat string
			Pid, Tid, ID  int
			TS, Dur       int64
			Args          struct{ Step int }
		}
	}
	require.NoError(t, json.Unmarshal(out.Bytes(), &file))
	named, busyUntil, flows := map[int]bool{}, map[int]int64{}, map[int]string{}
	var steps, latest int
	for _, event := range file.TraceEvents {
		switch event.Ph {
		case "M":
			named[event.Tid] = true
		case "s", "f":
			flows[event.ID] += event.Ph
			// Perfetto ties an arrow to the slice that it read last.
			reconcile := e.Outcome.Trace.Steps[event.ID]
			ends := []int{event.ID}
			if event.Ph == "s" {
				ends = []int{int(reconcile.Cause), int(e.Outcome.Trace.Steps[reconcile.Cause].Cause)}
			}
			require.Contains(t, ends, latest)
		}
		require.True(t, named[event.Tid], event.Name)
		if event.Args.Step > 0 {
			steps, latest = steps+1, event.Args.Step
		}
		if event.Cat == "reconcile" { // a viewer drops slices that overlap without nesting
			require.GreaterOrEqual(t, event.TS, busyUntil[event.Tid], event.Name)
			busyUntil[event.Tid] = event.TS + event.Dur
		}
	}
	assert.Len(t, e.Outcome.Trace.Steps[1:], steps)
	require.NotEmpty(t, flows)
	for _, ends := range flows {
		assert.Equal(t, "sf", ends)
	}
}
