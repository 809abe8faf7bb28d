package explain

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/reports"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/explore"
	"github.com/rollsim/rollsim/scenarios/internal/load"
	"github.com/rollsim/rollsim/scenarios/result"
	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

// littleRoom sends even a small run's steps to the file, and splits its pages.
const littleRoom = 3000

func parse(t *testing.T, source string) *result.Scenario {
	t.Helper()
	s, err := load.Parse("s.toml", []byte(source), load.Options{})
	require.NoError(t, err)
	return s
}

func builtin(t *testing.T, name string) string {
	t.Helper()
	source, err := os.ReadFile(filepath.Join("..", "..", name+".toml"))
	require.NoError(t, err)
	return string(source)
}

// manyScenarios returns random fleets with random changes and faults, and what such fleets lack.
func manyScenarios(t *testing.T, random uint64) (all []*result.Scenario) {
	base, err := document.Parse("s.toml", []byte("cluster = [{ name = \"empty\" }]\nexplore = { random_fleets = true }"))
	require.NoError(t, err)
	base, err = base.Resolve(base.VariantNames()[0], document.Flags{Registry: policies.Builtin()})
	require.NoError(t, err)
	for seed := range random {
		history := explore.FleetGenerator{Base: base, Registry: policies.Builtin()}.History(seed)
		all = append(all, parse(t, string(history.Scenario().TOML())))
	}
	for _, name := range []string{"version-skew", "topology-upgrade", "talm-run", "disruption-budget", "repair-limit", "stale-status", "windows-cached-reads"} {
		all = append(all, parse(t, builtin(t, name)))
	}
	return all
}

func told(t *testing.T, e *result.Explanation, err error) string {
	t.Helper()
	if err != nil {
		return err.Error()
	}
	var out strings.Builder
	require.NoError(t, reports.WriteExplanation(&out, e, reports.Options{Width: 120}))
	return out.String()
}

func TestANarrowExplanationReadsAsTheWholeOne(t *testing.T) {
	var all strings.Builder
	for i, s := range manyScenarios(t, 25) {
		dice, variant := sim.Seed(i).Stream(), &s.Variants[0]
		first, err := Explain(t.Context(), s, Options{Variant: variant.Name, Seed: 1})
		require.NoError(t, err)
		o := first.Outcome
		pool := o.Pools[dice.IntN(len(o.Pools))].Name
		cluster, _, _ := strings.Cut(pool, "/")
		names := []string{"", pool, cluster, o.Trace.Steps[dice.IntN(len(o.Trace.Steps))].Name}
		if spans := o.Trace.Spans; len(spans) > 0 {
			names = append(names, spans[dice.IntN(len(spans))].Object)
		}
		if len(o.Findings) > 0 {
			names = append(names, o.Findings[dice.IntN(len(o.Findings))].Object)
		}
		for _, name := range names {
			whole, err := Explain(t.Context(), s, Options{Variant: variant.Name, Seed: 1, Object: name})
			want := told(t, whole, err)
			narrow, err := explainNarrowly(t.Context(), result.Replay{Scenario: s, Variant: variant, Seed: 1}, name, littleRoom)
			require.Equal(t, want, told(t, narrow, err), "scenario %d, object %q", i, name)
			all.WriteString(want)
		}
	}
	for _, words := range []string{"Confirmed", "more steps by", "it writes nothing", "its cache still", "Why it was", "fails to", "has no pool"} {
		assert.Contains(t, all.String(), words, "no case came to this")
	}
}

func TestASpoolGivesBackEveryStep(t *testing.T) {
	for i, s := range manyScenarios(t, 10) {
		v, steps := &s.Variants[0], newSpool(littleRoom)
		options := load.RunOptions(v, 1)
		options.Trace = true
		whole, err := v.Model.Run(t.Context(), options)
		require.NoError(t, err)
		options.OnStep = steps.add
		streamed, err := v.Model.Run(t.Context(), options)
		require.NoError(t, err)
		require.Equal(t, whole.Findings, streamed.Findings)
		require.Len(t, whole.Trace.Steps, int(steps.End()))
		require.Len(t, steps.Origins(), len(whole.Trace.Marks))
		for id, want := range whole.Trace.Steps {
			if got := detached(steps, kube.StepID(id)); !assert.ObjectsAreEqual(want, got) {
				require.Equal(t, want, got, "scenario %d, step %d", i, id)
			}
		}
		require.NoError(t, steps.failure())
		steps.close()
	}
}

func TestOnlyALargeRunNeedsATemporaryFileAndItLeavesNone(t *testing.T) {
	s, dir := parse(t, builtin(t, "blocked-drain")), t.TempDir()
	replay := result.Replay{Scenario: s, Variant: &s.Variants[0], Seed: 1}
	t.Setenv("TMPDIR", dir)
	_, err := explainNarrowly(t.Context(), replay, "", littleRoom)
	require.NoError(t, err)
	require.NoError(t, os.Remove(dir), "it should be empty")

	_, err = explainNarrowly(t.Context(), replay, "", littleRoom)
	require.ErrorIs(t, err, os.ErrNotExist)
	require.ErrorContains(t, err, "TMPDIR")
	_, err = explainNarrowly(t.Context(), replay, "", spoolMemory)
	require.NoError(t, err)
}

func TestANarrowTraceDoesNotGrowWithTheRun(t *testing.T) {
	s := parse(t, `cluster = [{ name = "c", pool = [{ name = "p", replicas = 100 }] }]
change = [{ at = "1h", set = { config = "b" } }]`)
	e, err := Explain(t.Context(), s, Options{Seed: 1, Object: "p", Narrow: true})
	require.NoError(t, err)
	assert.Less(t, len(e.Outcome.Trace.Steps), 3*mostEvents)
	assert.Empty(t, e.Outcome.Trace.Spans)
}

func TestAPoolInWhichNothingCameOrWentStillHasAStory(t *testing.T) {
	const pool = "cluster = [{ name = \"c\", pool = [{ name = \"workers\", replicas = 2 }] }]\n"
	for want, source := range map[string]string{
		"autoscaler controller updates machinedeployment workers: Spec.Replicas 3 → 5": builtin(t, "version-skew"),
		"fault 1: running nodes": pool + `fault = [{ kind = "node-down", at = "1h", for = "10m", count = 1 }]`,
		"change 1: reboot": `windows = [{ name = "win", machine_sets = [{ name = "workers", replicas = 1 }] }]
change = [{ at = "1h", reboot = 1 }]`,
		"Nothing happened": pool + `duration = "72h"`,
	} {
		e, err := Explain(t.Context(), parse(t, source), Options{Seed: 1, Object: "workers"})
		require.NoError(t, err)
		e.Groups = nil
		assert.Contains(t, told(t, e, nil), want)
	}
}
