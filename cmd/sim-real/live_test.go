package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/record"
)

var allLive = flag.Bool("all-live", false, "replay every live rollout on the real controllers, and not just the small ones")

const liveFolder = "../../model/internal/oracle/testdata/live"

var smallLiveCases = []string{"drain-timeout", "lag-deployment-cache", "lag-machine-cache", "one-replica", "slow-drain"}

// A liveCase is one rollout, recorded twice from a live Cluster API. The folder's README explains the fields.
type liveCase struct {
	Case  string
	Scale float64
	Runs  [2]struct {
		liveCounts
		PhaseSeconds   float64  `json:"phase_seconds"`
		WallSeconds    float64  `json:"wall_seconds"`
		LookedComplete []string `json:"looked_complete"`
		Pairs          [][2]int32
	}
}

type liveCounts struct {
	Created, Deleted int
	PeakSurge        int64 `json:"peak_surge"`
	PeakUnavailable  int64 `json:"peak_unavailable"`
	Finished         bool
}

// unstable is true if machines join in the same instant, so that the live order and duration vary.
func (c *liveCase) unstable() bool { return strings.HasPrefix(c.Case, "together-") }

// source makes the case's hosted cluster a plain one, as it was live.
func (c *liveCase) source(t *testing.T) string {
	t.Helper()
	const hosted = `release = "4.20.8"`
	source, err := os.ReadFile(filepath.Join(liveFolder, c.Case+".toml"))
	require.NoError(t, err)
	require.Contains(t, string(source), hosted)
	return strings.Replace(string(source), hosted, `manager = "cluster-api"`, 1)
}

func TestBothEnginesPassTheLiveRollouts(t *testing.T) {
	recorded, err := os.ReadFile(filepath.Join(liveFolder, "runs.jsonl"))
	require.NoError(t, err)
	for line := range bytes.Lines(recorded) {
		var c liveCase
		require.NoError(t, json.Unmarshal(line, &c))
		// Real controllers poll for as long as a pool is held up, so a day of that is cut short.
		v := parseVariant(t, c.source(t), "settle=4h")
		t.Run(c.Case+"/model", func(t *testing.T) { c.check(t, observe(t, v, 1)) })
		if !*allLive && !slices.Contains(smallLiveCases, c.Case) {
			continue
		}
		t.Run(c.Case+"/real", func(t *testing.T) {
			v, tap := onRealControllers(t, v)
			c.check(t, observe(t, v, 1))
			for _, live := range c.Runs {
				if !c.unstable() {
					assert.Equal(t, live.Pairs, tap.pairs)
				}
				assert.Equal(t, slices.Contains(live.LookedComplete, "native"), tap.bothEarly, "a reader of both families is misled")
			}
			t.Logf("the legacy counters were early: %t; live: %q, %q", tap.legacyEarly, c.Runs[0].LookedComplete, c.Runs[1].LookedComplete)
		})
	}
}

func (c *liveCase) check(t *testing.T, o observation) {
	t.Helper()
	m, a, b := &o.Metrics, c.Runs[0], c.Runs[1]
	got := liveCounts{o.Created, o.Deleted, m[record.PeakSurge], m[record.PeakUnavailable], m[record.Blocked]+m[record.Stuck] == 0}
	assert.Equal(t, a.liveCounts, got)
	assert.Equal(t, b.liveCounts, got)
	assert.Zero(t, m[record.Stuck])

	least, most := min(a.PhaseSeconds, b.PhaseSeconds)-1, max(a.PhaseSeconds, b.PhaseSeconds)+1
	if c.Scale == 1 { // reactions then count, and the live ones were slower
		least, most = 0.85*min(a.WallSeconds, b.WallSeconds), max(a.WallSeconds, b.WallSeconds)
	}
	seconds := m.Float(record.RolloutSeconds) / c.Scale
	t.Logf("took %.1f live seconds; allowed %.1f to %.1f", seconds, least, most)
	if got.Finished && !c.unstable() {
		assert.GreaterOrEqual(t, seconds, least)
		assert.LessOrEqual(t, seconds, most)
	}
}
