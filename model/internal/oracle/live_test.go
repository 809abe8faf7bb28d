package oracle

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/api"
	scripts "github.com/rollsim/rollsim/model/internal/script"
	"github.com/rollsim/rollsim/model/internal/world"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios"
	"github.com/rollsim/rollsim/sim/kube"
)

const (
	liveFolder = "testdata/live"
	liveSeeds  = 20
)

// A liveCase is one rollout, recorded twice from a live Cluster API.
type liveCase struct {
	Case   string          `json:"case"`
	Scale  float64         `json:"scale"`  // the scenario's seconds for each live second
	Params json.RawMessage `json:"params"` // what the scenario of that name says
	Runs   []liveRun       `json:"runs"`
}

type liveRun struct {
	liveCounts
	PhaseSeconds   float64    `json:"phase_seconds"`
	WallSeconds    float64    `json:"wall_seconds"`
	LookedComplete []string   `json:"looked_complete"`
	Pairs          [][2]int32 `json:"pairs"`
}

type liveCounts struct {
	Created         int  `json:"created"`
	Deleted         int  `json:"deleted"`
	PeakSurge       int  `json:"peak_surge"`
	PeakUnavailable int  `json:"peak_unavailable"`
	Finished        bool `json:"finished"`
}

func liveCases(t *testing.T) (cases []liveCase) {
	t.Helper()
	for _, line := range lines(t, filepath.Join(liveFolder, "runs.jsonl")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		decoder := json.NewDecoder(bytes.NewReader(line))
		decoder.DisallowUnknownFields()
		var c liveCase
		require.NoError(t, decoder.Decode(&c))
		cases = append(cases, c)
	}
	files, err := filepath.Glob(filepath.Join(liveFolder, "*.toml"))
	require.NoError(t, err)
	require.Len(t, cases, len(files))
	require.NotEmpty(t, cases)
	return cases
}

func (c liveCase) load(t *testing.T) *scenarios.Scenario {
	t.Helper()
	loaded, err := scenarios.Load(filepath.Join(liveFolder, c.Case+".toml"), scenarios.LoadOptions{})
	require.NoError(t, err)
	return loaded[0]
}

// together is true if machines join in the same instant, so that the live order and duration vary.
func (c liveCase) together() bool { return strings.HasPrefix(c.Case, "together-") }

// play runs a scenario's seeds, and records each as the live runs were. Only one duration is known: WallSeconds.
func (c liveCase) play(t *testing.T, v scenarios.Variant, seeds uint64) (runs []liveRun) {
	t.Helper()
	s, err := scripts.New(v.World)
	require.NoError(t, err)
	for seed := range seeds {
		w := world.New(s, world.Options{Seed: seed + 1, Policies: v.Policies})
		require.NoError(t, w.Start())
		r := watchRollout(w)
		outcome, err := w.Finish()
		require.NoError(t, err)
		m := &outcome.Metrics
		r.PeakSurge, r.PeakUnavailable = int(m[record.PeakSurge]), int(m[record.PeakUnavailable])
		r.Finished = m[record.Blocked] == 0 && m[record.Stuck] == 0
		r.WallSeconds = m.Float(record.RolloutSeconds) / c.Scale
		runs = append(runs, r.liveRun)
		w.Close()
	}
	return runs
}

// A recorder watches a world's only pool.
type recorder struct {
	liveRun
	world *world.World
	pool  *kube.Scope
}

func watchRollout(w *world.World) *recorder {
	r := &recorder{world: w, pool: w.Server.Scopes()[0].Children()[0]}
	counters := map[string]policy.Completion{
		"legacy": choices{policies.Completion: "legacy-counters"}.set().Completion(),
		"native": choices{policies.Completion: "native-counters"}.set().Completion(),
	}
	r.notePair()
	api.MachineSets.Observe(w.Server, func(kube.Event[api.MachineSet]) { r.notePair() })
	api.MachineDeployments.Observe(w.Server, func(e kube.Event[api.MachineDeployment]) {
		r.notePair()
		for name, completion := range counters {
			done, err := completion.Complete(w.Outside, policy.Progress{Deployment: e.New})
			must(err)
			if done && r.hasOldMachine(e.New) && !slices.Contains(r.LookedComplete, name) {
				r.LookedComplete = append(r.LookedComplete, name)
			}
		}
	})
	api.Machines.Observe(w.Server, func(e kube.Event[api.Machine]) {
		r.Created += count(e.Old == nil)
		r.Deleted += count(e.Old != nil && e.New != nil && e.New.Deleting && !e.Old.Deleting)
	})
	return r
}

func (r *recorder) notePair() {
	d := api.MachineDeployments.Get(r.world.Outside, r.pool.Key())
	sets, err := api.MachineSets.List(r.world.Outside, r.pool)
	must(err)
	var pair [2]int32
	for _, set := range sets {
		pair[count(set.Spec.Template.Matches(&d.Spec.Template))] += set.Spec.Replicas
	}
	if len(r.Pairs) == 0 || r.Pairs[len(r.Pairs)-1] != pair {
		r.Pairs = append(r.Pairs, pair)
	}
}

func (r *recorder) hasOldMachine(d *api.MachineDeployment) bool {
	machines, err := api.Machines.List(r.world.Outside, r.pool)
	must(err)
	return slices.ContainsFunc(machines, func(m *api.Machine) bool { return !m.Spec.Template.Matches(&d.Spec.Template) })
}

func TestOracleLiveRollouts(t *testing.T) {
	for _, c := range liveCases(t) {
		t.Run(c.Case, func(t *testing.T) {
			require.Len(t, c.Runs, 2)
			for _, got := range c.play(t, c.load(t).Variants[0], liveSeeds) {
				for _, live := range c.Runs {
					assert.Equal(t, live.liveCounts, got.liveCounts)
					if !c.together() {
						assert.Equal(t, live.Pairs, got.Pairs)
					}
					// The legacy counters differ between the two live runs of a case.
					assert.Equal(t, slices.Contains(live.LookedComplete, "native"), slices.Contains(got.LookedComplete, "native"))
				}
				if got.Finished {
					c.checkDuration(t, got.WallSeconds)
				}
			}
		})
	}
}

func (c liveCase) checkDuration(t *testing.T, seconds float64) {
	t.Helper()
	a, b := c.Runs[0], c.Runs[1]
	least, most := min(a.PhaseSeconds, b.PhaseSeconds)-1, max(a.PhaseSeconds, b.PhaseSeconds)+1
	if c.Scale == 1 { // reactions then count, and the live ones were slower
		least, most = 0.85*min(a.WallSeconds, b.WallSeconds), max(a.WallSeconds, b.WallSeconds)
	}
	assert.LessOrEqual(t, seconds, most)
	if c.Case != "together-surge-and-unavailable" { // a rare order of events is quicker than both live runs
		assert.GreaterOrEqual(t, seconds, least)
	}
}

func TestLiveScenariosMeetTheirExpectations(t *testing.T) {
	for _, c := range liveCases(t) {
		result, err := scenarios.Run(t.Context(), []*scenarios.Scenario{c.load(t)}, scenarios.RunOptions{Seeds: 3})
		require.NoError(t, err)
		unmet := 0
		for _, e := range result.Scenarios[0].Variants[0].Expectations {
			unmet += count(!e.Passed)
		}
		assert.Zero(t, unmet, c.Case)
	}
}
