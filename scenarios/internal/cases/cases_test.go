package cases

import (
	"flag"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios"
)

var seeds = flag.Int("case-seeds", 3, "how many seeds each case runs")

// clockwork fixes every duration, so that a test can work out its figures by hand.
const clockwork = `timing = { provision = "1m", boot = "5m", drain = "2m", terminate = "1m", update = "1m", reboot = "3m", ` +
	`configure = "8m", render = "30s", api_latency = 0, cache_lag = 0 }`

// The fleets and changes that most cases start from.
var (
	replacePool  = azurePool(``)
	inPlacePool  = azurePool(`upgrade = "in-place"`)
	onDeletePool = azurePool(`upgrade = "on-delete"`)
	repairedPool = azurePool(`auto_repair = true`)
	kubeletPool  = azurePool(`inputs = { kubelet_config = "a" }`)
)

const (
	windowsPair = `windows = [{ name = "w", machine_sets = [{ name = "a", replicas = 2 }] }]`
	windowsSets = `windows = [{ name = "w", machine_sets = [{ name = "a", replicas = 2 }, { name = "b", replicas = 1 }], byoh = 1 }]`

	editConfig = `{ at = "1h", set = { config = "b" } }`
	rotateKey  = `{ at = "1h", set = { windows_key = "b" } }`
)

// azurePool returns the pool c/p, of three replicas, with more keys.
func azurePool(keys string) string {
	return `cluster = [{ name = "c", platform = "azure", pool = [{ ` + strings.TrimSuffix(`name = "p", replicas = 3, `+keys, ", ") + ` }] }]`
}

// figures holds metrics by name, or by "CLUSTER/POOL name" for one pool's.
type figures map[string]float64

// A simCase is a small scenario, and what must come of it in every seed.
type simCase struct {
	name            string
	fleet           string // and any other top-level keys
	changes, faults string // inline tables
	variant         string // its keys; with none, both presets run

	// want holds exact figures. A metric with findings that it leaves out must be zero, as must excused_acts.
	want figures
	// about holds times that polls and rate limits may lengthen by up to a minute.
	about figures
	// mayLose lets a fault cost nodes, and all that follows from that, as auto-repair does after an outage.
	mayLose bool
	says    string // a pattern for one of the findings
}

func (c simCase) source() string {
	variants := `{ name = "upstream" }, { name = "recommended", preset = "recommended" }`
	if c.variant != "" {
		variants = `{ name = "only", ` + c.variant + ` }`
	}
	lines := []string{c.fleet, "change = [" + c.changes + "]", "fault = [" + c.faults + "]", "variant = [" + variants + "]"}
	if !strings.Contains(c.fleet, "timing") {
		lines = append(lines, clockwork)
	}
	return strings.Join(lines, "\n")
}

// run fails if the scenario draws a warning, as a fault that never strikes does.
func (c simCase) run(t *testing.T) []scenarios.VariantResult {
	t.Helper()
	s, err := scenarios.Parse("case.toml", []byte(c.source()), scenarios.LoadOptions{Registry: withWrongPolicies()})
	require.NoError(t, err)
	require.Empty(t, s.Warnings)
	result, err := scenarios.Run(t.Context(), []*scenarios.Scenario{s}, scenarios.RunOptions{Seeds: *seeds, KeepRuns: true})
	require.NoError(t, err)
	require.Empty(t, result.Scenarios[0].Warnings)
	return result.Scenarios[0].Variants
}

func (c simCase) check(t *testing.T, v scenarios.VariantResult) {
	t.Helper()
	var findings []string
	for _, f := range v.Runs[0].Findings {
		findings = append(findings, f.Message)
	}
	said := strings.Join(findings, "\n")
	within := func(key string, least, most float64) {
		got := figure(t, v, key)
		assert.Truef(t, least <= got.Min && got.Max <= most, "%s: %s is %v..%v, not %v..%v\n%s", v.Name, key, got.Min, got.Max, least, most, said)
	}
	violations, all := 0.0, 0.0
	for _, m := range record.Metrics() {
		want, named := c.want[m.String()]
		switch {
		case !m.HasFindings():
			continue
		case c.mayLose && !m.IsViolation() && m != record.Blocked:
			want = v.Runs[0].Metrics.Float(m)
		case !named:
			within(m.String(), 0, 0)
		case m.IsViolation():
			violations += want
		}
		all += want
	}
	within("violations", violations, violations)
	if _, named := c.want["excused_acts"]; !named && !c.mayLose {
		within("excused_acts", 0, 0)
	}
	for key, want := range c.want {
		within(key, want, want)
	}
	for key, want := range c.about {
		within(key, want, want+60)
	}
	assert.Len(t, findings, int(all), "each is a finding")
	assert.Regexp(t, c.says, said)
}

func figure(t *testing.T, v scenarios.VariantResult, key string) scenarios.Range {
	t.Helper()
	words := strings.Fields(key)
	metric, ok := record.ParseMetric(words[len(words)-1])
	require.True(t, ok, key)
	for _, p := range v.Pools {
		if p.Name == words[0] {
			return p.Metrics[metric]
		}
	}
	require.Len(t, words, 1, "no such pool")
	return v.Metrics[metric].Range
}

func checkCases(t *testing.T, cases []simCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			for _, v := range c.run(t) {
				c.check(t, v)
			}
		})
	}
}
