package scenarios

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/sim/kube"
)

// These hold what some incidents' files say, and no metric can.

func explainBuiltin(t *testing.T, name, variant string, seed uint64) *Explanation {
	t.Helper()
	s, err := LoadBuiltin(name, LoadOptions{})
	require.NoError(t, err)
	e, err := Explain(t.Context(), s, ExplainOptions{Variant: variant, Seed: seed})
	require.NoError(t, err)
	return e
}

// writeTimes returns when a controller made each call of one kind.
func writeTimes(e *Explanation, controller string, verb kube.Verb, resource string) (times []time.Duration) {
	for _, step := range e.Outcome.Trace.Steps {
		if step.Kind == kube.StepWrite && step.Controller == controller && step.Verb == verb && step.Resource == resource {
			times = append(times, step.At)
		}
	}
	return times
}

func TestNodesGoOnlyInTheMaintenanceWindow(t *testing.T) {
	const day, opens, closes = 24 * time.Hour, 22 * time.Hour, 23*time.Hour + time.Second // a pause takes some calls to arrive
	for seed := range uint64(5) {
		e := explainBuiltin(t, "maintenance-window", "nightly", seed+1)
		deletions := writeTimes(e, "machineset", kube.Delete, "machine")
		assert.Len(t, deletions, 12)
		for _, at := range deletions {
			assert.True(t, opens <= at%day && at%day < closes, "a machine was deleted at %s", at)
		}
	}
}

func TestARestartMakesOneMachineSet(t *testing.T) {
	for variant, sets := range map[string]int{"once": 1, "four-sets": 4} {
		e := explainBuiltin(t, "restart-on-request", variant, 1)
		assert.Len(t, writeTimes(e, "machinedeployment", kube.Create, "machineset"), sets, variant)
	}
}

func TestAnExplanationShowsTheControllerThatDecided(t *testing.T) {
	for _, c := range []struct{ scenario, variant, controller string }{
		{"autoscaler-loses-nodes", "min-1", "autoscaler"},
		{"repair-limit", "limit-2", "health-check"},
	} {
		e := explainBuiltin(t, c.scenario, c.variant, 1)
		wrote := func(link Link) bool {
			step := e.Outcome.Trace.Steps[link.Step]
			return step.Kind == kube.StepWrite && step.Controller == c.controller
		}
		assert.True(t, slices.ContainsFunc(e.Groups[0].Chain, wrote), c.scenario)
	}
}
