package scenarios_test

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/reports"
	"github.com/rollsim/rollsim/scenarios"
	"github.com/rollsim/rollsim/sim/kube"
)

const engineRollout = `[[cluster]]
name = "c"
manager = "cluster-api"
release = "1.33.0"

[[cluster.pool]]
name = "workers"
replicas = 3

[[change]]
name = "upgrade"
at = "100h"
release = "1.33.1"
`

const bothEngines = engineRollout + `
[[variant]]
name = "modelled"

[[variant]]
name = "real"
engine = "fake"
`

func withFakes(options scenarios.LoadOptions, seen func(*fakeSession)) scenarios.LoadOptions {
	options.Registry = policies.Registry{}.WithEngines(fakeEngine("fake", false, seen), fakeEngine("hasty", true, nil))
	return options
}

func parseOnFakes(t *testing.T, source string, options scenarios.LoadOptions) *scenarios.Scenario {
	t.Helper()
	s, err := scenarios.Parse("x.toml", []byte(source), withFakes(options, nil))
	require.NoError(t, err)
	return s
}

func runFake(t *testing.T, source string) (*record.Outcome, *fakeSession) {
	t.Helper()
	var session *fakeSession
	s, err := scenarios.Parse("x.toml", []byte(source), withFakes(scenarios.LoadOptions{Engine: "fake"}, func(s *fakeSession) { session = s }))
	require.NoError(t, err)
	outcome, err := s.Variants[0].Model.Run(t.Context(), model.Options{Seed: 1, Policies: s.Variants[0].Policies})
	require.NoError(t, err)
	return outcome, session
}

func TestAnEngineMeetsTheModelsMachinesAndCheckers(t *testing.T) {
	s := parseOnFakes(t, bothEngines, scenarios.LoadOptions{})
	result, err := scenarios.Run(t.Context(), []*scenarios.Scenario{s}, scenarios.RunOptions{KeepRuns: true})
	require.NoError(t, err)
	modelled, fake := result.Scenarios[0].Variants[0], result.Scenarios[0].Variants[1]
	require.Equal(t, []int{3, 3}, []int{modelled.Seeds, fake.Seeds})
	for i, run := range fake.Runs {
		same := &modelled.Runs[i].Metrics
		assert.Empty(t, run.Findings)
		for _, m := range []record.Metric{record.Rollouts, record.NodesDisrupted, record.PeakSurge, record.PeakUnavailable} {
			assert.Equal(t, same[m], run.Metrics[m], m)
		}
		// The model looks at each of three drains every 20 s, and the fake hears of its end.
		assert.InDelta(t, same.Float(record.RolloutSeconds), run.Metrics.Float(record.RolloutSeconds), 70)
		assert.Greater(t, run.Metrics[record.APIWrites], int64(600), "the engine's work counts")
	}

	var stored, table, rows bytes.Buffer
	require.NoError(t, result.WriteJSON(&stored))
	assert.Equal(t, 1, bytes.Count(stored.Bytes(), []byte(`"engine":`)), "the model goes unnamed")
	require.NoError(t, reports.Write(&table, reports.Text, result, reports.Options{}))
	assert.Regexp(t, `engine +model +fake\n`, table.String())
	require.NoError(t, reports.Write(&rows, reports.CSV, result, reports.Options{}))
	assert.Regexp(t, `(?s),engine\n.*,model\n.*,fake\n`, rows.String())
}

func TestAnEnginesClockStopsWhileNothingHappens(t *testing.T) {
	outcome, session := runFake(t, engineRollout)
	assert.Greater(t, outcome.End, 124*time.Hour)
	rollout := time.Duration(outcome.Metrics.Float(record.RolloutSeconds) * float64(time.Second))
	assert.InDelta(t, (rollout + 21*time.Minute).Seconds(), session.clock.Seconds(), 5)
	assert.True(t, session.closed)
}

func TestAnEnginesClockRunsThroughATimeoutThatIsYetToBeSet(t *testing.T) {
	_, session := runFake(t, engineRollout+`
[[change]]
at = "200h"
drain_timeout = "5h"

[[fault]]
kind = "machine"
phase = "drain"
effect = "hang"
for = "forever"
`)
	assert.Greater(t, session.clock, 10*time.Hour, "5 h before the change, and 5 h after")
	assert.Less(t, session.clock, 12*time.Hour)
}

func TestAnEngineIsToldWhatTheWorldDoes(t *testing.T) {
	replacement := []engine.InputKind{engine.Provisioned, engine.SetNode, engine.Drained, engine.Terminated}
	rollout := slices.Concat([]engine.InputKind{engine.ApplyPool}, replacement, replacement, replacement)
	for name, c := range map[string]struct {
		more    string
		want    []engine.InputKind
		strikes []int
	}{
		"a rollout": {"", rollout, []int{}},
		"a deleted machine": {
			"[[change]]\nat = '200h'\ndelete_machines = 1",
			slices.Concat(rollout, []engine.InputKind{engine.Delete, engine.Drained, engine.Terminated, engine.Provisioned, engine.SetNode}), []int{},
		},
		"a restart": {
			"[[fault]]\nkind = 'restart'\nat = '1h'",
			slices.Concat([]engine.InputKind{engine.StopManager, engine.StartManager}, rollout), []int{1},
		},
		"a crash after a write": {
			"[[fault]]\nkind = 'restart'\nafter_writes = 1",
			slices.Concat([]engine.InputKind{engine.BeginFault, engine.ApplyPool, engine.StopManager, engine.StartManager}, rollout[1:], []engine.InputKind{engine.EndFault}),
			[]int{1},
		},
		"one failed call, which the provider does not meet too": {
			"[[fault]]\nkind = 'api-error'\ncount = 1",
			slices.Concat([]engine.InputKind{engine.BeginFault}, rollout, []engine.InputKind{engine.EndFault}), []int{1},
		},
		"a failed call of the provider's": {"[[fault]]\nkind = 'api-error'\ncontroller = 'provider'\ncount = 1", rollout, []int{1}},
	} {
		t.Run(name, func(t *testing.T) {
			outcome, session := runFake(t, "duration = '300h'\n"+engineRollout+c.more)
			var kinds []engine.InputKind
			for _, input := range session.inputs {
				kinds = append(kinds, input.Kind)
			}
			assert.Equal(t, c.want, kinds)
			assert.Equal(t, c.strikes, outcome.Strikes)
			assert.Empty(t, outcome.Findings)
		})
	}
}

func TestAnEnginesDefectIsExplainedAndFoundAgain(t *testing.T) {
	s := parseOnFakes(t, "[explore]\nseek = ['undrained_nodes']\nchanges = ['edit']\nfaults = []\n"+engineRollout, scenarios.LoadOptions{Engine: "hasty"})
	e, err := scenarios.Explain(t.Context(), s, scenarios.ExplainOptions{Seed: 1})
	require.NoError(t, err)
	require.NotEmpty(t, e.Groups)
	g := e.Groups[0]
	assert.Equal(t, record.UndrainedNodes, g.Findings[0].Metric)
	assert.Equal(t, "upgrade", e.Outcome.Trace.Steps[g.Chain[0].Step].Name)
	assert.True(t, g.Removals[0].Gone)
	for _, step := range e.Outcome.Trace.Steps {
		if by := e.Outcome.Trace.Steps[step.Cause]; step.Kind == kube.StepWrite && step.Controller == "machine" && step.Resource != "machineset" {
			assert.Equal(t, step.Name, by.Name, "a machine's reconcile writes only its own objects")
		}
	}

	found, err := scenarios.Explore(t.Context(), s, &s.Variants[0], scenarios.ExploreOptions{})
	require.NoError(t, err)
	assert.Equal(t, "hasty", found.Search.Engine)
	assert.Equal(t, 100, found.Runs)
	require.NotEmpty(t, found.Discoveries)
	assert.Contains(t, found.Discoveries[0].Source, `engine = "hasty"`)
}

func TestAnEngineCanBeSweptAndIsKeptByBaselines(t *testing.T) {
	run := func(options scenarios.LoadOptions, jobs int) *scenarios.Result {
		s := parseOnFakes(t, engineRollout, options)
		result, err := scenarios.Run(t.Context(), []*scenarios.Scenario{s}, scenarios.RunOptions{Seeds: 3, Jobs: jobs, KeepRuns: true})
		require.NoError(t, err)
		return result
	}
	sweep := scenarios.LoadOptions{Sweeps: []string{"engine=model,fake"}}
	swept := run(sweep, 1)
	assert.Equal(t, swept, run(sweep, 3))
	replays, err := scenarios.Replays(t.Context(), []*scenarios.Scenario{parseOnFakes(t, engineRollout, sweep)}, swept)
	require.NoError(t, err)
	assert.Len(t, replays, 2, "both are plotted")
	assert.Equal(t, "fake", swept.Scenarios[0].Variants[1].Engine)
	assert.Equal(t, []string{`x, variant upstream: ran on the engine "fake", but the baseline on "model"`},
		scenarios.Compare(run(scenarios.LoadOptions{}, 1), run(scenarios.LoadOptions{Engine: "fake"}, 1)))
}

func TestWhatAnEngineCannotRunIsRefused(t *testing.T) {
	for name, c := range map[string]struct{ engine, source, want string }{
		"a lacking engine":  {"cluster-api", engineRollout, `x.toml: --engine: this program lacks .* go -C cmd/sim-real run \. run SCENARIO`},
		"a misspelt engine": {"", engineRollout + "[[variant]]\nname = 'v'\nengine = 'fak'", `x.toml:16:.*unknown engine "fak".*"fake"`},
		"HyperShift":        {"fake", "\n[[cluster]]\nname = 'c'\n[[cluster.pool]]\nname = 'p'\nreplicas = 1", `x.toml:2:.*only plain Cluster API.*HyperShift`},
		"Windows":           {"fake", engineRollout + "[[windows]]\nname = 'w'\nbyoh = 1", `x.toml:14:.*Windows`},
		"a planner":         {"fake", engineRollout + "[[variant]]\nname = 'v'\npolicies.planner = 'legacy'", `x.toml:16:.*planner "legacy"`},
		"stale status":      {"fake", engineRollout + "[[fault]]\nkind = 'stale-status'", `x.toml:15:.*assumption stale-status`},
		"failing caches":    {"fake", "assume = ['cached-reads-fail']\n" + engineRollout, `x.toml:1:.*assumption cached-reads-fail`},
		"a large pool":      {"fake", "[[cluster]]\nname='c'\nmanager='cluster-api'\n[[cluster.pool]]\nname='p'\nreplicas=11", `x.toml:6:.*11 machines.*at most 10`},
		"a large scale-up":  {"fake", engineRollout + "replicas = 11", `x.toml:14:.*11 machines.*at most 10`},
		"a large demand":    {"fake", engineRollout + "autoscale = { min = 1, max = 12 }\ndemand = 50", `x.toml:15:.*12 machines`},
		"its own check":     {"fake", engineRollout + "[[cluster.pool]]\nname = 'more'\nreplicas = 1", `x.toml:14:.*the fake has one pool`},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := scenarios.Parse("x.toml", []byte(c.source), withFakes(scenarios.LoadOptions{Engine: c.engine}, nil))
			require.Error(t, err)
			assert.Regexp(t, c.want, err.Error())
		})
	}
}

// A brokenSession spoils the reports of another after the first.
type brokenSession struct {
	engine.Session
	spoil func(*engine.Report) error
}

func (s brokenSession) Advance(inputs []engine.Input, limit time.Duration) (engine.Report, error) {
	report, err := s.Session.Advance(inputs, limit)
	if len(inputs) > 0 {
		err = s.spoil(&report)
	}
	return report, err
}

func TestAnEngineThatBreaksItsContractFailsTheRun(t *testing.T) {
	add := func(e engine.Event) func(*engine.Report) error {
		return func(r *engine.Report) error { r.Events = append(r.Events, e); return nil }
	}
	for want, spoil := range map[string]func(*engine.Report) error{
		"it died":                   func(*engine.Report) error { return errors.New("it died") },
		"reported 0 events":         func(r *engine.Report) error { *r = engine.Report{}; return nil },
		"of pool 7":                 add(engine.Event{Kind: engine.SetWritten, Pool: 7}),
		"unknown kind":              add(engine.Event{Kind: "sneeze"}),
		"by fault 0":                add(engine.Event{Kind: engine.Crashed}),
		"never had":                 add(engine.Event{Kind: engine.SetWritten, Name: "new"}),
		"which it has not reported": add(engine.Event{Kind: engine.MachineWritten, Name: "new"}),
	} {
		fake := fakeEngine("fake", false, nil)
		broken := engine.Engine{Name: "broken", Start: func(ctx context.Context, setup engine.Setup) (engine.Session, error) {
			session, err := fake.Start(ctx, setup)
			return brokenSession{session, spoil}, err
		}}
		v := parseOnFakes(t, engineRollout, scenarios.LoadOptions{}).Variants[0]
		m, err := v.Model.On(&broken)
		require.NoError(t, err)
		_, err = m.Run(t.Context(), model.Options{Seed: 1, Policies: v.Policies})
		assert.Regexp(t, "^engine broken: .*"+want, err)
	}
}
