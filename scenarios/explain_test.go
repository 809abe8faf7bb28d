package scenarios

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/sim/kube"
)

// The bounds that the manual states.
const mostRemovals, fleetEvents = 32, 250_000

// smallBuiltins calls test for each variant of each built-in scenario that is quick to run.
func smallBuiltins(t *testing.T, test func(*testing.T, *Scenario, *Variant)) {
	for _, name := range Builtin() {
		s, err := LoadBuiltin(name, LoadOptions{})
		require.NoError(t, err)
		for i := range s.Variants {
			if v := &s.Variants[i]; len(v.Model.Pools()) <= 20 {
				t.Run(name+"/"+v.Name, func(t *testing.T) { test(t, s, v) })
			}
		}
	}
}

func TestTracingChangesNothing(t *testing.T) {
	smallBuiltins(t, func(t *testing.T, _ *Scenario, v *Variant) {
		plain, err := v.Model.Run(t.Context(), model.Options{Seed: 3, Policies: v.Policies})
		require.NoError(t, err)
		traced, err := v.Model.Run(t.Context(), model.Options{Seed: 3, Policies: v.Policies, Trace: true})
		require.NoError(t, err)
		require.Nil(t, plain.Trace)
		require.NotEmpty(t, traced.Trace.Steps)
		traced.Trace = nil
		for i := range traced.Findings {
			traced.Findings[i].Cause = 0
		}
		for i := range traced.Excused {
			traced.Excused[i].Cause = 0
		}
		assert.Equal(t, plain, traced)
	})
}

func TestEveryBuiltinFindingLeadsBackToAChangeOrFault(t *testing.T) {
	smallBuiltins(t, func(t *testing.T, s *Scenario, v *Variant) {
		e, err := Explain(t.Context(), s, ExplainOptions{Variant: v.Name, Seed: 1})
		require.NoError(t, err)
		var explained int
		for _, g := range e.Groups {
			explained += len(g.Findings)
			assert.Less(t, len(g.Chain), 14, g.Findings[0].Message)
			assert.True(t, slices.ContainsFunc(g.Chain, func(link Link) bool {
				kind := e.Outcome.Trace.Steps[link.Step].Kind
				return kind == kube.StepChange || kind == kube.StepFault
			}), g.Findings[0].Message)
		}
		assert.Len(t, e.Outcome.Findings, explained)
	})
}

// leaky leaks a user-data Secret in each rollout, and its second variant does not.
const leaky = `
[[cluster]]
name = "c"
platform = "kubevirt"
pool = [{ name = "p", replicas = 2 }]
[[variant]]
name = "ours"
preset = "recommended"
[[variant]]
name = "today"
`

func change(name, at, rest string) string {
	return fmt.Sprintf("[[change]]\nname = %q\nat = %q\n%s\n", name, at, rest)
}

func parseText(t *testing.T, source string) *Scenario {
	t.Helper()
	s, err := Parse("s.toml", []byte(source), LoadOptions{})
	require.NoError(t, err)
	return s
}

func TestRemovalsTellCausesFromBystanders(t *testing.T) {
	s := parseText(t, leaky+change("first", "1h", `set = { config = "b" }`)+change("second", "5h", `set = { config = "c" }`)+
		change("create", "7h", `create = { name = "new", replicas = 1 }`)+change("grow", "8h", "pools = \"c/new\"\nreplicas = 2")+
		"[[fault]]\nname = \"noise\"\nkind = \"cache-lag\"\nlag = \"1s\"\nat = \"1h\"\nfor = \"1h\"\n")
	e, err := Explain(t.Context(), s, ExplainOptions{Seed: 1})
	require.NoError(t, err)
	assert.Equal(t, "today", e.Variant.Name, "the first variant with a finding")
	require.Len(t, e.Groups, 1)
	got := map[string]string{}
	for _, r := range e.Groups[0].Removals {
		if got[r.Mark.Label] = fmt.Sprintf("gone %t, %d of %d left", r.Gone, r.Left, r.Before); r.Err != nil {
			got[r.Mark.Label] = "inconclusive"
		}
	}
	assert.Equal(t, map[string]string{
		"first": "gone true, 1 of 2 left", "second": "gone false, 1 of 2 left", "create": "inconclusive",
		"grow": "gone false, 2 of 2 left", "noise": "gone false, 2 of 2 left",
	}, got)
	assert.Len(t, s.Variants[1].World.Changes, 4, "the scenario itself was edited")
}

func TestRemovalsAreBoundedAndBeginWithTheChain(t *testing.T) {
	source := leaky
	for i := range mostRemovals + 5 {
		source += change(fmt.Sprint("noise-", i), fmt.Sprint(i+1, "m"), fmt.Sprintf("set = { node_labels = \"%d\" }", i))
	}
	e, err := Explain(t.Context(), parseText(t, source+change("edit", "2h", `set = { config = "b" }`)), ExplainOptions{Variant: "today", Seed: 1})
	require.NoError(t, err)
	g := e.Groups[0]
	require.Len(t, g.Removals, mostRemovals)
	assert.Equal(t, 6, g.Untried)
	last := g.Removals[mostRemovals-1]
	assert.Equal(t, "edit", last.Mark.Label)
	assert.True(t, last.Gone)
}

func TestReplaysRepeatTheFirstViolation(t *testing.T) {
	loaded := []*Scenario{parseText(t, leaky+change("edit", "1h", `set = { config = "b" }`))}
	result, err := Run(t.Context(), loaded, RunOptions{Seed: new(uint64(7)), Seeds: 2, KeepRuns: true})
	require.NoError(t, err)
	replays, err := Replays(t.Context(), loaded, result)
	require.NoError(t, err)
	require.Len(t, replays, 2)
	for i, r := range replays {
		assert.Equal(t, result.Scenarios[0].Variants[i].Runs[0].Metrics, r.Outcome.Metrics)
		assert.False(t, r.Excerpt)
		assert.NotEmpty(t, r.Outcome.Trace.Spans)
	}

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	replays, err = Replays(cancelled, loaded, result)
	require.NoError(t, err)
	assert.Empty(t, replays)
}

func TestOnePoolStandsForAFleetTooLargeToTrace(t *testing.T) {
	loaded := []*Scenario{parseText(t, strings.Replace(leaky, "platform", "count = 30\nplatform", 1)+
		change("other", "1h", "clusters = \"c-2\"\nreplicas = 3")+change("edit", "2h", "clusters = \"c-9\"\nset = { config = \"b\" }"))}
	result, err := Run(t.Context(), loaded, RunOptions{Seeds: 1})
	require.NoError(t, err)
	metrics := result.Scenarios[0].Variants[1].Metrics
	metrics[record.Events] = Summary{Range: Range{Max: fleetEvents + 1}}
	replays, err := Replays(t.Context(), loaded, result)
	require.NoError(t, err)
	require.NotEmpty(t, replays)
	r := replays[len(replays)-1]
	assert.True(t, r.Excerpt)
	assert.Equal(t, []model.Pool{{Name: "c-9/p", Replicas: 2}}, r.Variant.Model.Pools())
	assert.Len(t, r.Outcome.Findings, 1)

	metrics[record.Events] = Summary{Range: Range{Max: 1e12}}
	replays, err = Replays(t.Context(), loaded, result)
	require.NoError(t, err)
	require.Len(t, replays, 1, "the other variants of so large a pool would take too long")
	assert.Equal(t, "today", replays[0].Variant.Name)
}
