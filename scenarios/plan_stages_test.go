package scenarios

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/record"
)

// exactTiming makes a node take 10m, and the controllers some seconds more.
const exactTiming = "timing = { provision = '4m', boot = '4m', drain = '1m', terminate = '1m' }\n"

// upgraded moves all of ringedFleet to the next minor version, which its pools cannot have before their control plane.
var upgraded = strings.ReplaceAll(ringedFleet, "4.20.8", "4.21.2")

func TestStagesCarryTheEditsOfEachPool(t *testing.T) {
	patched := strings.ReplaceAll(ringedFleet, "4.20.8", "4.20.9")
	created := patched + "---\n" + strings.ReplaceAll(strings.Split(patched, "---\n")[1], "web", "new")
	for name, c := range map[string]struct {
		after, change string
		rolling       int
		hours         float64 // to the finish
		warning       string
	}{
		"no stage":       {patched, "", 3, 0.5, ""},
		"one at a time":  {patched, "[[change]]\nconcurrency = 1", 1, 7.0 / 6, ""},
		"by cluster":     {patched, "[[change]]\nconcurrency = 1\nper = 'cluster'", 3, 0.5, ""},
		"by the clock":   {patched, "[[change]]\nbatch = 1\nstagger = '1d'", 1, 48.5, ""},
		"with a new one": {created, "[[change]]\nconcurrency = 1", 1, 7.0 / 6, ""},
		"first stage takes it": {
			patched, "[[change]]\nat = '5h'\nwhere.labels.tier = 'front'\n[[change]]\nat = '1h'", 2, 5.5, "",
		},
		"control plane goes first": {
			upgraded, "[[change]]\nafter = 'front'\nwait = '2h'\npools = '*/[dg]*'\n[[change]]\nname = 'front'\npools = '*/web'", 2, 3, "",
		},
		"window":     {patched, "start = 2027-01-08T12:00:00Z\n[[change]]\nwindow = { cron = '0 22 * * 6', for = '8h' }", 3, 34.5, ""},
		"unselected": {patched, "[[change]]\nat = '3h'\npools = '*/web'", 2, 3.5, "no stage selects happen at time 0 (ns.shop/db, ns.shop/gpu)"},
	} {
		t.Run(name, func(t *testing.T) {
			fleet, err := importText(t, ringedFleet, c.after, exactTiming+c.change, ImportOptions{})
			require.NoError(t, err)
			assert.Contains(t, fmt.Sprint(fleet.Warnings), c.warning)
			assert.Equal(t, c.warning == "", len(fleet.Warnings) == 0)

			s, err := Parse("fleet.toml", fleet.Source, LoadOptions{}) // what is printed runs by itself
			require.NoError(t, err)
			assert.Empty(t, s.Warnings)
			r, err := Run(t.Context(), []*Scenario{s}, RunOptions{Seeds: 1})
			require.NoError(t, err)
			metrics := r.Scenarios[0].Variants[0].Metrics
			assert.EqualValues(t, 7, metrics[record.NodesDisrupted].Max)
			assert.EqualValues(t, c.rolling, metrics[record.PeakRollingPools].Max)
			assert.InDelta(t, c.hours, metrics[record.FinishSeconds].Max/3600, 0.2)
		})
	}
}

func TestPoolsBehindABudgetAreBlocked(t *testing.T) {
	objects := guestApp("x", 3, "nodeSelector: {role: db}") + guestBudget("keep", "maxUnavailable: 0, selector: {}")
	for keys, why := range map[string]string{"": "never done", "deadline = '2h'\nmax_failures = 0": "halted"} {
		_, plan := planLines(t, ringedFleet, upgraded, "[[change]]\nconcurrency = 1\n"+keys, guestOptions(t, "shop", objects))
		pools := plan.Variants[0].Pools
		assert.Contains(t, pools[0].Blocked, "PodDisruptionBudget app/keep")
		assert.Contains(t, fmt.Sprint(pools[0].Notes), "app/keep can never allow an eviction")
		for _, p := range pools[1:] {
			assert.Equal(t, RollsBlocked, p.Rolls)
			assert.Equal(t, []string{"release"}, p.Causes)
			assert.Contains(t, p.Blocked, why)
			assert.Empty(t, p.Notes)
		}
	}
}

func TestSharedConfigMapCannotBeStaged(t *testing.T) {
	fleetWith := func(kernel string) string {
		return strings.ReplaceAll(ringedFleet, "nodeLabels:", "config: [{name: both}], nodeLabels:") +
			"---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: both, namespace: ns}\ndata: {" + machineConfig("{kernelType: "+kernel+"}") + "}\n"
	}
	for change, split := range map[string]bool{
		"at = '1h'": false, "per = 'cluster'\nconcurrency = 1": false, "concurrency = 1": true, "pools = '*/db'\n[[change]]\nat = '1d'": true,
	} {
		_, plan := planLines(t, fleetWith("a"), fleetWith("b"), "[[change]]\n"+change, ImportOptions{})
		assert.Equal(t, split, strings.Contains(fmt.Sprint(plan.Assumed), "ConfigMap ns/both cannot be staged"), change)
	}
}

func TestBadStagesAreRefused(t *testing.T) {
	for change, want := range map[string]string{
		"where.labels.tier = 'back'":                                         "matches no pool",
		"staged = true\nat = '1h'\nrestart = true":                           "no time of its own",
		"staged = true\noperator = 'v2'":                                     "cannot be staged",
		"staged = true\nname = 'a'\nrestart = true\n[[change]]\nafter = 'a'": "wait for the one that carries it",
	} {
		_, err := importText(t, ringedFleet, upgraded, "[[change]]\n"+change, ImportOptions{})
		assert.ErrorContains(t, err, want)
	}
}

func TestWindowsKeyIsStagedByCluster(t *testing.T) {
	for keys, warns := range map[string]bool{"concurrency = 1": true, "pools = '*/b'": true, "per = 'cluster'": false} {
		fleet, err := importText(t, windowsFleet("old"), windowsFleet("new"), "[[change]]\nat = '5h'\n"+keys, ImportOptions{})
		require.NoError(t, err)
		assert.Equal(t, warns, strings.Contains(fmt.Sprint(fleet.Warnings), "all the sets of a cluster at once"), keys)

		s, err := Parse("fleet.toml", fleet.Source, LoadOptions{})
		require.NoError(t, err)
		r, err := Run(t.Context(), []*Scenario{s}, RunOptions{Seeds: 1})
		require.NoError(t, err)
		metrics := r.Scenarios[0].Variants[0].Metrics
		assert.EqualValues(t, 4, metrics[record.NodesDisrupted].Max, keys)
		assert.EqualValues(t, 2, metrics[record.PeakRollingPools].Max, keys)
		assert.InDelta(t, 5, (metrics[record.FinishSeconds].Max-metrics[record.RolloutSeconds].Max)/3600, 0.1, keys)
	}
}
