package document

import (
	"math"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
	"github.com/rollsim/rollsim/sim"
)

var registry = policies.Builtin()

// fleet takes five lines.
const fleet = "[[cluster]]\nname = \"c\"\n[[cluster.pool]]\nname = \"p\"\nreplicas = 3\n"

// plainKeys has the keys that only a plain Cluster API cluster takes.
const plainKeys = `
[[cluster]]
name = "plain"
manager = "cluster-api"
topology = true
upgrade_concurrency = 2
preflight = "kubeadm"
pool = [{ name = "md", replicas = 1, defer_upgrade = true, hold_upgrade_sequence = true }]

[[change]]
defer_upgrade = false
hold_upgrade_sequence = false
`

// campaignKeys has those of labels and campaigns.
const campaignKeys = `
[[cluster]]
name = "labelled"
labels = { ring = "canary" }
pool = [{ name = "p", replicas = 1, labels = { tier = "db" } }]

[[windows]]
name = "labelled-windows"
labels = { ring = "prod" }

[[change]]
after = "grow"
wait = "1h"
per = "cluster"
concurrency = "10%"
deadline = "6h"
max_failures = 0
window = { cron = "0 22 * * 6", for = "8h" }

[[change]]
staged = true
restart = true
`

func everything(t testing.TB) string {
	source, err := os.ReadFile("testdata/everything.toml")
	require.NoError(t, err)
	return string(source)
}

func load(source, variant string, flags Flags) (*Compiled, error) {
	d, err := Parse("s.toml", []byte(source))
	if err != nil {
		return nil, err
	}
	if variant == "" {
		variant = d.VariantNames()[0]
	}
	if d, err = d.Resolve(variant, flags); err != nil {
		return nil, err
	}
	return d.Compile(registry)
}

func mustLoad(t *testing.T, source, variant string, sets ...string) *Compiled {
	t.Helper()
	flags, err := ParseFlags("s.toml", "", nil, sets)
	require.NoError(t, err)
	out, err := load(source, variant, flags)
	require.NoError(t, err)
	return out
}

func TestSampleHasEveryKey(t *testing.T) {
	root, err := tree.Parse("", []byte("start = 2027-01-04T00:00:00Z\n"+everything(t)+plainKeys+campaignKeys+workloadKeys))
	require.NoError(t, err)
	seen := map[string]bool{}
	var walk func(*tree.Node)
	walk = func(n *tree.Node) {
		seen[n.Key] = true
		for _, item := range n.Items {
			walk(item)
		}
	}
	walk(root)
	for prefix, table := range map[string]any{
		"": Document{}, "timing.": Timing{}, "explore.": Explore{}, "input.": Input{}, "cluster.": Cluster{},
		"cluster.pool.": Pool{}, "windows.": Windows{}, "change.": Change{}, "fault.": Fault{}, "variant.": Variant{},
	} {
		for _, key := range keysOf(reflect.TypeOf(table)) {
			assert.True(t, seen[prefix+key] || prefix == "fault." && (key == "pools" || key == "where"), prefix+key)
		}
	}
}

func TestWriterKeepsEveryKey(t *testing.T) {
	d, err := Parse("s.toml", []byte(everything(t)))
	require.NoError(t, err)
	assert.Equal(t, everything(t), string(d.TOML()))
}

func TestWriterComments(t *testing.T) {
	d := Document{
		Table:    Table{Comment: "One.\n\nTwo\x1b\r[[fault]]"},
		Clusters: []Cluster{{Name: "c", Pools: []Pool{{Table: Table{Comment: "why"}, Name: "p"}}}},
	}
	assert.Equal(t, "# One.\n#\n# Two  [[fault]]\n\nformat = 1\n\n[[cluster]]\nname = \"c\"\n\n  # why\n  [[cluster.pool]]\n  name = \"p\"\n", string(d.TOML()))
}

func TestDefaults(t *testing.T) {
	out := mustLoad(t, fleet, "upstream")
	pool := spec.DefaultPool("p")
	pool.Replicas = 3
	assert.Equal(t, &spec.World{
		Settle: 24 * time.Hour, Patience: 30 * time.Minute, Inputs: spec.BuiltinInputs(), Timing: spec.DefaultTiming(),
		Clusters: []spec.Cluster{{Name: "c", Platform: api.AWS, Release: api.Release{Major: 4, Minor: 20}, Pools: []spec.Pool{pool}}},
	}, out.World)
	assert.Equal(t, 20, out.Seeds)
	assert.Equal(t, []string{"provision", "boot", "drain", "terminate"}, out.GuessedTiming)
}

func TestFleet(t *testing.T) {
	out := mustLoad(t, everything(t), "ours")
	w := out.World
	assert.Empty(t, out.Warnings)
	assert.Empty(t, out.GuessedTiming)
	require.Len(t, w.Clusters, 2)
	assert.Equal(t, "aro-2", w.Clusters[1].Name)
	assert.Equal(t, "{audit_profile=7, shared_ingress=true}", w.Clusters[1].Inputs.String())

	timing := w.Timing
	timing.Boot, timing.Drain = sim.Fixed(7*time.Minute), sim.Fixed(9*time.Minute)
	got := w.Clusters[1].Pools[1]
	assert.Equal(t, spec.Pool{
		Name: "workers-2", Replicas: 6, Autoscale: api.Autoscale{Min: 3, Max: 40}, Upgrade: api.Replace,
		MaxSurge: api.Amount{N: 2}, MaxUnavailable: api.Amount{N: 25, Percent: true}, DrainTimeout: 30 * time.Minute,
		UnreadyTimeout: 15 * time.Minute, MaxUnhealthy: api.Amount{N: 40, Percent: true},
		AutoRepair: true, Paused: true, Release: api.Release{Major: 4, Minor: 19, Patch: 3}, Inputs: got.Inputs, Timing: &timing,
	}, got)
	assert.Equal(t, "win-1", w.Windows[0].Name)
	assert.Equal(t, sim.Fixed(3*time.Minute), w.Windows[0].Timing.Configure)

	for _, input := range w.Inputs {
		switch input.Name {
		case "ssh_key":
			assert.Equal(t, []any{api.Feeds(0), spec.Must, spec.ClusterScope}, []any{input.Feeds, input.MustRoll, input.Scope})
		case "audit_profile":
			assert.Equal(t, []any{api.FullHash | api.RolloutHash, spec.Either}, []any{input.Feeds, input.MustRoll})
		}
	}
	assert.Equal(t, spec.BuiltinInputs(), builtinInputs(), "an override must not reach other scenarios")
}

func TestTimeline(t *testing.T) {
	ours, today := mustLoad(t, everything(t), "ours").World, mustLoad(t, everything(t), "today").World
	assert.Equal(t, []int{6, 6, 5, 7}, []int{len(ours.Changes), len(ours.Faults), len(today.Changes), len(today.Faults)})

	edit := ours.Changes[0]
	assert.Equal(t, []spec.Value{{Name: "haproxy_image", Value: "b"}, {Name: "proxy"}, {Name: "release", Value: "4.20.0"}, {Name: "config"}}, edit.Set)
	assert.Equal(t, spec.PoolEdit{
		Replicas: new(int32(8)), Upgrade: new(api.OnDelete), MaxSurge: &api.Amount{N: 50, Percent: true}, MaxUnavailable: &api.Amount{},
		DrainTimeout: new(time.Duration(0)), AutoRepair: new(false), StartupTimeout: new(15 * time.Minute), Paused: new(false),
	}, edit.Edit)
	assert.Equal(t, []string{"new-1", "new-2"}, []string{ours.Changes[2].Create.Name, ours.Changes[3].Create.Name})
	assert.Zero(t, ours.Changes[3].ControlPlane, "the rest of a change happens once")
	assert.Equal(t, sim.Fixed(7*time.Minute), ours.Changes[3].Create.Timing.Boot, "a created pool takes its cluster's timing")

	assert.Equal(t, spec.Fault{
		Name: "flaky", Kind: spec.APIErrors, At: time.Hour, For: 10 * time.Minute, Selector: spec.Selector{Clusters: "aro-1"},
		Rate: 0.2, Count: 3, Skip: 1, Controller: "nodepool", Process: spec.Operator, Resource: "token", Verb: "update", Error: spec.Timeout, Applied: true,
	}, today.Faults[0])
	assert.Equal(t, sim.Never, ours.Faults[1].For)
	assert.Equal(t, []any{2.5, time.Duration(0), []spec.Value{{Name: "release", Value: "4.20.0"}}}, []any{ours.Faults[3].Factor, ours.Faults[3].By, ours.Faults[3].With})
	assert.Equal(t, []any{0.0, 10 * time.Minute}, []any{today.Faults[4].Factor, today.Faults[4].By})
}

func TestExpectationsOfVariantWinOverShared(t *testing.T) {
	got := mustLoad(t, everything(t), "today").Expect
	for i := range got {
		got[i].place = tree.Place{}
	}
	assert.Equal(t, Expect{
		{Metric: record.Violations, Min: 1, Max: math.Inf(1), Share: 0.5},
		{Metric: record.RolloutSeconds, Pools: "*/db", Min: 1, Max: 7200, Share: 1},
		{Metric: record.Blocked, Max: 1, Share: 1},
	}, got)
}

func TestSpellingsGiveOneWorld(t *testing.T) {
	for _, c := range [][2]string{
		{`platform = "azure"`, `platform = " Azure "`},
		{`upgrade = "in-place"`, `upgrade = "InPlace"`},
		{`upgrade = "on-delete"`, `upgrade = "OnDelete"`},
		{`update = "1m30s"`, `update = "1 min 30 sec"`},
		{`duration = "12h"`, `duration = "0.5d"`},
		{`provision = "1m..2m"`, `provision = "1M .. 120s"`},
		{`replicas = 6`, `replicas = "6"`},
		{`replicas = 6`, `replicas = 6.0`},
		{`max_surge = 2`, `max_surge = "2"`},
		{`"25%"`, `"25 %"`},
		{`rate = 0.2`, `rate = "20%"`},
		{`release = "4.20.8"`, `release = "v4.20.8"`},
		{`release = "4.20.0"`, `release = "v4.20"`},
		{`paused = true`, `paused = "True"`},
		{`proxy = false`, `proxy = ""`},
		{`proxy = false`, `proxy = "false"`},
		{`audit_profile = "7"`, `audit_profile = 7`},
		{`by = "2.5x"`, `by = 2.5`},
		{`startup_timeout = "0s"`, `startup_timeout = 0`},
		{`unset = ["config"]`, `unset = "config"`},
		{`for = "forever"`, `for = "Forever"`},
		{`use = "ledger"`, `use = "Ledger"`},
		{"release = \"4.19.3\"\n  inputs = { ", `inputs = { release = "4.19.3", `},
		{"release = \"4.20.0\"\nset = { haproxy_image = \"b\", proxy = false", `set = { haproxy_image = "b", proxy = false, release = "4.20"`},
		{`{ "pool.max_surge" = 3, "fault.slow.by" = "10m" }`, `{ pool.max_surge = 3, fault.slow.by = "10m" }`},
		{"format", "\ufeffformat"},
		{"\n", "\r\n"},
		{"\n", "  \n\t"},
	} {
		t.Run(c[1], func(t *testing.T) {
			require.Contains(t, everything(t), c[0])
			for _, variant := range []string{"today", "ours"} {
				want, got := mustLoad(t, everything(t), variant), mustLoad(t, strings.ReplaceAll(everything(t), c[0], c[1]), variant)
				assert.Equal(t, want.World, got.World)
				assert.Equal(t, want.Selection, got.Selection)
			}
		})
	}
}

func TestOverrides(t *testing.T) {
	w := mustLoad(t, everything(t), "today", "pool.max_surge=4", "settle=1d", "timing.boot.p99=20m", `timing.drain={median="1m", p99="2m"}`,
		"cluster.count=3", "cluster.platform=Azure", "pool.inputs.release=4.19", "change.edit.1.at=90m", "change.edit.1.set.config=",
		"fault.flaky.rate=1", "inputs.haproxy_image=z", "windows.byoh=4", "assume=[]").World
	assert.Equal(t, api.Amount{N: 4}, w.Clusters[2].Pools[0].MaxSurge, "--set comes after the variant's override")
	assert.Equal(t, api.Release{Major: 4, Minor: 19}, w.Clusters[0].Pools[0].Release)
	assert.Equal(t, 24*time.Hour, w.Settle)
	assert.Equal(t, sim.LogNormal(5*time.Minute, 20*time.Minute), w.Timing.Boot)
	assert.Equal(t, sim.LogNormal(time.Minute, 2*time.Minute), w.Timing.Drain)
	assert.Equal(t, 90*time.Minute, w.Changes[0].At)
	assert.InDelta(t, 1, w.Faults[0].Rate, 0)
	assert.Equal(t, "{haproxy_image=z, immutable_sources=true}", w.Operator.String())
	assert.EqualValues(t, 4, w.Windows[0].BYOH)
	assert.Empty(t, w.Assume)
}

func TestOverridesLeaveTheDocumentAlone(t *testing.T) {
	d, err := Parse("s.toml", []byte(everything(t)))
	require.NoError(t, err)
	flags, err := ParseFlags("s.toml", "", []string{"secrets=delete-eagerly"}, []string{"pool.inputs.config=b"})
	require.NoError(t, err)
	for _, name := range d.VariantNames() {
		_, err = d.Resolve(name, flags)
		require.NoError(t, err)
	}
	assert.Equal(t, everything(t), string(d.TOML()))
}

func TestFlagsWinInEveryLayer(t *testing.T) {
	names := func(preset string, choices ...string) (got []string) {
		flags, err := ParseFlags("s.toml", preset, choices, nil)
		require.NoError(t, err)
		out, err := load(everything(t), "ours", flags)
		require.NoError(t, err)
		assert.Len(t, out.Expect, 2)
		operator := out.Selection.Choices(policy.Build{Operator: []string{"v1", "v2"}})
		guest := out.Selection.Choices(policy.Build{Release: api.Release{Major: 4, Minor: 21}})
		return []string{operator[0].Name, operator[1].Name, operator[1].Params.Janitor, guest[3].Name}
	}
	assert.Equal(t, []string{"versioned-hash", "keep-by-platform", "off", "classic"}, names(""))
	assert.Equal(t, []string{"full-hash", "keep-by-platform", "", "guarded"}, names("upstream"))
	assert.Equal(t, []string{"split-hash", "keep-by-platform", "off", "guarded"}, names("", "rollout=split-hash", "planner=guarded"))
	assert.Equal(t, []string{"versioned-hash", "delete-eagerly", "unguarded", "guarded"},
		names("Recommended", `secrets={ use = "delete-eagerly", janitor = "unguarded" }`))
}

func TestWarnings(t *testing.T) {
	for source, want := range map[string]string{
		"[[variant]]\nname = \"v\"\noperator.v2.preset = \"recommended\"": `s.toml:8: variant.operator.v2: no change has operator = "v2"`,
		"[[change]]\nat = \"1h\"":                                       "s.toml:6: change: this change does nothing",
		"[[change]]\nreplicas = 1\nstagger = \"1h\"":                    "s.toml:8: change.stagger: without batch",
		"[[change]]\nclusters = \"c\"\nset = { haproxy_image = \"b\" }": "s.toml:6: change: one operator serves every cluster",
		"[[change]]\noperator = \"v2\"\nbatch = 1\nstagger = \"1h\"":    "no selector or batch narrows this change",
		"[[input]]\nname = \"ssh_kye\"":                                 `did you mean the built-in "ssh_key"?`,
		"[[cluster]]\nname = \"d\"\nplatform = \"vsphere\"":             `no platform "vsphere"`,
	} {
		warnings := mustLoad(t, fleet+source, "").Warnings
		require.Len(t, warnings, 1, source)
		assert.Contains(t, warnings[0], want)
	}
}

func BenchmarkCompile(b *testing.B) {
	d, err := Parse("s.toml", []byte(fleet+"[[change]]\nset = { config = \"b\" }\n[[fault]]\nkind = \"api-error\"\nrate = 0.1"))
	require.NoError(b, err)
	for b.Loop() {
		if _, err := d.Compile(registry); err != nil {
			b.Fatal(err)
		}
	}
}
