package clusterapi_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/scenarios"
)

// plan returns the pools by their own names, and the scenario and the plan as text.
func plan(t *testing.T, before, after string, options scenarios.ImportOptions) (pools map[string]scenarios.PoolPlan, all string) {
	t.Helper()
	save := func(content string) []string {
		file := filepath.Join(t.TempDir(), "dump.yaml")
		require.NoError(t, os.WriteFile(file, []byte(content), 0o600))
		return []string{file}
	}
	options.After = save(after)
	fleet, err := scenarios.Import(save(before), options)
	require.NoError(t, err)
	s, err := fleet.Scenario("fleet.toml", scenarios.LoadOptions{})
	require.NoError(t, err)
	_, err = scenarios.Parse("fleet.toml", fleet.Source, scenarios.LoadOptions{})
	require.NoError(t, err)
	r, err := scenarios.Run(t.Context(), []*scenarios.Scenario{s}, scenarios.RunOptions{Seeds: 1})
	require.NoError(t, err)
	p := fleet.Plan(s, r)
	pools = map[string]scenarios.PoolPlan{}
	for _, pool := range p.Variants[0].Pools {
		pools[filepath.Base(pool.Name)] = pool
	}
	encoded, err := json.Marshal(p)
	require.NoError(t, err)
	return pools, string(fleet.Source) + string(encoded)
}

func read(t *testing.T, pair, file string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "pairs", pair, file))
	require.NoError(t, err)
	return string(data)
}

var october = time.Date(2026, 10, 1, 0, 0, 0, 0, time.UTC)

func TestPairs(t *testing.T) {
	// Where a pause or an unfilled variable is the reason, the plan says more than the pair's yes or no.
	finer := map[string]string{
		"paused/by-field": "blocked", "paused/by-annotation": "blocked", "unfilled-variables/db": "unknown",
	}
	// These times lie after their dumps' newest timestamps, so only --now tells whether they have come.
	timed := map[string]bool{"rollout-after/due": true, "rollout-after/later": true, "second-restart/web": true}
	folders, err := os.ReadDir("testdata/pairs")
	require.NoError(t, err)
	require.Len(t, folders, 16)
	for _, folder := range folders {
		pair := folder.Name()
		t.Run(pair, func(t *testing.T) {
			var expect struct{ Pools map[string]string }
			require.NoError(t, json.Unmarshal([]byte(read(t, pair, "expect.json")), &expect))
			for _, options := range []scenarios.ImportOptions{{}, {Now: october}} {
				pools, all := plan(t, read(t, pair, "before.yaml"), read(t, pair, "after.yaml"), options)
				assert.Len(t, pools, len(expect.Pools))
				for name, want := range expect.Pools {
					if answer, ok := finer[pair+"/"+name]; ok {
						want = answer
					}
					if timed[pair+"/"+name] && options.Now.IsZero() {
						want = "unknown"
					}
					assert.Equal(t, want, string(pools[name].Rolls), "%s\n%s", name, all)
				}
			}
			_, all := plan(t, read(t, pair, "before.yaml"), read(t, pair, "after.yaml"), scenarios.ImportOptions{Redact: true})
			assert.NotRegexp(t, `shop|fleet[./]|\bweb\b|workers-\d|join-\d|standard|general|workerType|CLUSTER_NAME|checkout`, all)
		})
	}
}

// An edit replaces the first of each even string by the next. An empty one stands for a new object.
type edit []string

func (e edit) on(t *testing.T, s string) string {
	t.Helper()
	for i := 0; i < len(e); i += 2 {
		if e[i] == "" {
			s += "---\n" + e[i+1] + "\n"
			continue
		}
		require.Contains(t, s, e[i])
		s = strings.Replace(s, e[i], e[i+1], 1)
	}
	return s
}

func object(kind, metadata, rest string) edit {
	return edit{"", fmt.Sprintf("apiVersion: cluster.x-k8s.io/v1beta2\nkind: %s\nmetadata: {namespace: fleet, %s}\n%s", kind, metadata, rest)}
}

func machines(version string) string {
	return "{clusterName: shop, replicas: 3, template: {spec: {clusterName: shop, version: " + version + ", " +
		"bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: join-1}}, " +
		"infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachineTemplate, name: workers-1}}}}"
}

func set(name, deployment, version string) edit {
	return object("MachineSet", "name: "+name+", labels: {cluster.x-k8s.io/deployment-name: "+deployment+"}", "spec: "+machines(version))
}

func owned(entry, version string) edit {
	return object("MachineDeployment", "name: shop-"+entry+"-x, labels: {topology.cluster.x-k8s.io/deployment-name: "+entry+"}", "spec: "+machines(version))
}

func join(edits ...edit) (all edit) {
	for _, e := range edits {
		all = append(all, e...)
	}
	return all
}

func TestRules(t *testing.T) {
	const plain, class, sequence = "version", "topology-variable", "topology-version"
	var (
		patch, minor = edit{"v1.34.2", "v1.34.3"}, edit{"v1.34.2", "v1.35.0"}
		larger       = edit{"value: m6i.xlarge", "value: m7i.xlarge"}
		field        = func(s string) edit { return edit{"  replicas: 3\n", "  replicas: 3\n  " + s + "\n"} }
		entry        = func(s string) edit { return edit{"name: web\n", "name: web\n        " + s + "\n"} }
		template     = func(s string) edit { return edit{"variable: workerType", "template: '" + s + "'"} }
		controlPlane = edit{
			"spec:\n", "spec:\n  controlPlaneRef: {kind: KubeadmControlPlane, name: cp}\n", "",
			"apiVersion: controlplane.cluster.x-k8s.io/v1beta2\nkind: KubeadmControlPlane\nmetadata: {name: cp, namespace: fleet}\nspec: {version: v1.34.9}",
		}
		dated = func(year string) edit {
			return edit{"metadata:\n", "metadata:\n  creationTimestamp: " + year + "-01-01T00:00:00Z\n"}
		}
		onDelete, rollingUpdate = field("strategy: {type: OnDelete}"), edit{"OnDelete", "RollingUpdate"}
		autoscaled              = func(least string) edit {
			const size = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-"
			return edit{"  replicas: 3\n", "", "name: web\n", "name: web\n  annotations: {" + size + "min-size: '" + least + "', " + size + "max-size: '9'}\n"}
		}
		deferral = edit{"topology.cluster.x-k8s.io/defer-upgrade", "other"}
	)
	for _, tc := range []struct {
		name, pair  string
		both, after edit
		now         time.Time
		want, shows string
		hides       string
	}{
		{name: "values of an edit", pair: plain, after: patch, want: "web=yes", shows: `"field":"spec.template.spec.version","from":"v1.34.2","to":"v1.34.3"`},
		{name: "build of a version", pair: plain, both: edit{"v1.34.2", "v1.34.2+rke2r1"}, after: edit{"rke2r1", "rke2r2"}, want: "web=yes"},
		{name: "version removed", pair: plain, after: edit{"      version: v1.34.2\n", ""}, want: "web=yes"},
		{name: "failure domain", pair: plain, after: edit{"      version:", "      failureDomain: b\n      version:"}, want: "web=yes"},
		{name: "drain timeout", pair: plain, after: edit{"      version:", "      nodeDrainTimeout: 10m\n      version:"}, want: "web=no", shows: `drain_timeout = "10m"`},
		{name: "limits", pair: plain, both: field("strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 2}}"), after: patch, want: "web=yes", shows: `"peak_unavailable":2,"extra_machines":0`},
		{name: "two zeros", pair: plain, after: join(patch, field("strategy: {rollingUpdate: {maxSurge: 0}}")), want: "web=refused"},
		{name: "on delete", pair: plain, both: field("strategy: {type: OnDelete}"), after: patch, want: "web=blocked"},
		{name: "end of OnDelete", pair: plain, both: onDelete, after: rollingUpdate, want: "web=unknown", shows: "no longer OnDelete"},
		{name: "end of OnDelete, up to date", pair: plain, both: join(onDelete, set("a", "web", "v1.34.2")), after: rollingUpdate, want: "web=no"},
		{name: "end of OnDelete, behind", pair: plain, both: join(onDelete, set("a", "web", "v1.34.1"), set("b", "web", "v1.34.2")), after: rollingUpdate, want: "web=yes"},
		{name: "autoscaled from zero", pair: plain, both: autoscaled("0"), after: patch, want: "web=unknown", shows: "minimum is 0"},
		{name: "autoscaled from zero, unchanged", pair: plain, both: autoscaled("0"), want: "web=no"},
		{name: "autoscaled from two", pair: plain, both: autoscaled("2"), after: patch, want: "web=yes", shows: "at its minimum size"},
		{name: "no replicas", pair: plain, both: edit{"replicas: 3", "replicas: 0"}, after: patch, want: "web=no"},
		{name: "other cluster", pair: plain, after: edit{"clusterName: shop", "clusterName: mall"}, want: "web=refused"},
		{name: "field with no rule", pair: plain, after: field("novelty: 1"), want: "web=unknown"},
		{name: "bad object", pair: "same-meaning", both: edit{"replicas: 3", "replicas: few"}, after: edit{" 1.34.2", " 1.34.3"}, want: "web=unknown db=yes"},
		{name: "missing template", pair: plain, after: edit{"name: workers-1", "name: typo"}, want: "web=blocked", shows: "fleet/typo is in neither dump"},
		{name: "bootstrap edited in place", pair: plain, after: edit{"'110'", "'s3cret'"}, want: "web=no", shows: "only later machines", hides: "s3cret"},
		{name: "machine template edited in place", pair: plain, after: edit{"m6i.xlarge", "m7i.xlarge"}, want: "web=no", shows: "provider refuses"},
		{name: "no namespace", pair: plain, after: join(patch, edit{"name: web\n  namespace: fleet", "name: web"}), want: "web=yes"},
		{name: "scaled while paused", pair: plain, both: field("paused: true"), after: edit{"replicas: 3", "replicas: 5"}, want: "web=no", shows: `"replicas_after":5`},
		{name: "unpaused with no sets", pair: plain, both: field("paused: true"), after: edit{"paused: true", "paused: false"}, want: "web=unknown"},
		{name: "annotation on the Cluster", pair: plain, both: edit{"metadata:\n", "metadata:\n  annotations: {cluster.x-k8s.io/paused: ''}\n"}, after: patch, want: "web=yes"},
		{name: "waiting edit taken back", pair: "cluster-unpaused", after: edit{"  paused: true\n", "", "v1.34.3", "v1.34.2"}, want: "behind=no current=no"},
		{name: "under way", pair: plain, both: join(set("a", "web", "v1.34.1"), set("b", "web", "v1.34.2")), want: "web=yes", shows: `"under_way":true`},
		{name: "restart with no time", pair: plain, after: field("rolloutAfter: 2026-06-01T00:00:00Z"), want: "web=unknown", shows: "--now"},
		{name: "restart that is due", pair: plain, after: field("rolloutAfter: 2026-06-01T00:00:00Z"), now: october, want: "web=yes", shows: `"field":"spec.rolloutAfter"`},
		{name: "restart to come", pair: plain, after: field("rolloutAfter: 2026-10-02T00:00:00Z"), now: october, want: "web=no"},
		{name: "restart years after the dump", pair: plain, both: dated("2023"), after: field("rolloutAfter: 2026-06-01T00:00:00Z"), want: "web=unknown", shows: "--now"},
		{name: "restart before the dump's newest timestamp", pair: plain, both: dated("2027"), after: field("rolloutAfter: 2026-06-01T00:00:00Z"), want: "web=yes"},
		{name: "checks of an unchanged pool", pair: plain, both: controlPlane, want: "web=no", shows: `preflight = "kubeadm"`},
		{name: "checks without kubeadm", pair: plain, both: join(controlPlane, edit{"kind: KubeadmConfigTemplate", "kind: TalosConfigTemplate"}), want: "web=no", shows: `preflight = "on"`},
		{name: "MachineSet with no owner", pair: plain, both: object("MachineSet", "name: lone", "spec: "+machines("v1.33.1")), after: edit{"v1.33.1", "v1.33.2"}, want: "web=no", shows: "fleet/lone changes", hides: "fleet/lone differs"},
		{name: "old restart", pair: plain, both: field("rolloutAfter: 2026-06-01T00:00:00Z"), now: october, want: "web=no"},
		{name: "within the control plane's minor", pair: plain, both: controlPlane, after: patch, want: "web=yes"},
		{name: "ahead of the control plane", pair: plain, both: controlPlane, after: minor, want: "web=blocked"},
		{name: "with the control plane", pair: plain, both: controlPlane, after: join(minor, edit{"v1.34.9", "v1.35.0"}), want: "web=yes"},
		{name: "other variable", pair: "unfilled-variables", after: edit{"KUBERNETES_VERSION", "NEXT"}, want: "web=unknown db=no"},
		{name: "new pool", pair: plain, after: object("MachineDeployment", "name: more", "spec: "+machines("v1.34.2")), want: "web=no more=no", shows: `"created":true`},
		{name: "HyperShift's", pair: plain, both: object("MachineDeployment", "name: h, annotations: {hypershift.openshift.io/nodePool: a/b}", "spec: "+machines("4.20.0")), want: "web=no"},
		{
			name: "health check", pair: plain, want: "web=no", shows: `unready_timeout = "7m"`,
			both: object("MachineHealthCheck", "name: c", "spec: {clusterName: shop, selector: {matchLabels: {cluster.x-k8s.io/deployment-name: web}}, "+
				"checks: {unhealthyNodeConditions: [{type: Ready, status: Unknown, timeoutSeconds: 420}]}}"),
		},

		{name: "variable", pair: class, after: larger, want: "web=yes db=no", shows: `"field":"spec.topology.variables[workerType]","from":"m6i.xlarge","to":"m7i.xlarge"`},
		{name: "Go template", pair: class, both: template(`{{ .workerType | replace "m7i" "m6i" }}`), after: larger, want: "web=no db=no"},
		{name: "function that we lack", pair: class, both: template(`{{ sha256sum .workerType }}`), after: larger, want: "web=unknown db=no"},
		{name: "patch that is off", pair: class, both: edit{"    definitions:", "    enabledIf: '{{ if .big }}true{{ end }}'\n    definitions:"}, after: larger, want: "web=no db=no"},
		{name: "external patch", pair: class, both: edit{"  patches:\n", "  patches:\n  - {name: x, external: {generateExtension: x}}\n"}, after: larger, want: "web=unknown db=no"},
		{name: "class's bootstrap", pair: class, after: edit{"'110'", "'s3cret'"}, want: "web=yes db=yes", hides: "s3cret"},
		{name: "class's machine template", pair: class, after: edit{"size: 80", "size: 90"}, want: "web=refused db=refused"},
		{name: "entry over class", pair: class, both: entry("failureDomain: a"), after: edit{"      template:\n", "      failureDomain: b\n      template:\n"}, want: "web=no db=yes"},
		{name: "entry's restart", pair: class, after: entry("rollout: {after: 2026-06-01T00:00:00Z}"), now: october, want: "web=yes db=no"},
		{name: "counted once", pair: class, both: join(owned("web", "v1.34.2"), owned("db", "v1.34.2")), after: minor, want: "web=yes db=yes", shows: "the control plane of Cluster fleet/shop may roll"},
		{name: "version and variable at once", pair: class, after: join(minor, edit{"r6i", "r7i"}), want: "web=yes db=yes", hides: `"nodes_disrupted":6`},
		{name: "class with no namespace", pair: class, both: edit{"name: standard\n  namespace: fleet", "name: standard"}, after: larger, want: "web=yes db=no"},
		{name: "template of a missing class", pair: class, both: edit{"class: standard", "class: other"}, after: edit{"'110'", "'120'"}, want: "web=unknown db=unknown"},
		{name: "lowered", pair: class, after: edit{"v1.34.2", "v1.34.1"}, want: "web=refused db=refused"},
		{name: "minor skipped", pair: class, after: edit{"v1.34.2", "v1.36.0"}, want: "web=refused db=refused"},
		{name: "upgrade unfinished", pair: class, both: owned("db", "v1.34.1"), after: minor, want: "web=refused db=refused"},
		{name: "behind an OnDelete pool", pair: class, both: entry("strategy: {type: OnDelete}"), after: minor, want: "web=blocked db=blocked"},
		{name: "paused topology", pair: class, both: edit{"spec:\n", "spec:\n  paused: true\n"}, after: minor, want: "web=blocked db=blocked"},
		{name: "deferral lifted", pair: sequence, both: owned("deferred", "v1.33.5"), after: deferral, want: "first=no deferred=yes second=no held=no behind-held=no"},
		{name: "deferral kept", pair: sequence, both: owned("deferred", "v1.33.5"), want: "first=no deferred=no second=no held=no behind-held=no", shows: "/defer-upgrade"},
		{
			name: "deferred in a rollout", pair: sequence, want: "first=no deferred=unknown second=no held=no behind-held=no", shows: "earlier rollout",
			both: join(owned("deferred", "v1.33.5"), set("a", "shop-deferred-x", "v1.33.4"), set("b", "shop-deferred-x", "v1.33.5")),
		},
		{name: "deferral named", pair: sequence, after: minor, want: "first=yes deferred=no second=yes held=no behind-held=no", shows: "/defer-upgrade"},
		{name: "hold named", pair: sequence, after: minor, want: "first=yes deferred=no second=yes held=no behind-held=no", shows: "/hold-upgrade-sequence"},
		{name: "hold kept", pair: sequence, both: owned("behind-held", "v1.33.5"), want: "first=no deferred=no second=no held=no behind-held=no", shows: "/hold-upgrade-sequence"},
		{name: "deferral lifted in Git", pair: sequence, after: deferral, want: "first=no deferred=unknown second=no held=no behind-held=no"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			before := tc.both.on(t, read(t, tc.pair, "before.yaml"))
			pools, all := plan(t, before, tc.after.on(t, before), scenarios.ImportOptions{Now: tc.now})
			var got []string
			for name, pool := range pools {
				got = append(got, name+"="+string(pool.Rolls))
			}
			assert.ElementsMatch(t, strings.Fields(tc.want), got, all)
			assert.Contains(t, all, tc.shows)
			if tc.hides != "" {
				assert.NotContains(t, all, tc.hides)
			}
		})
	}
}
