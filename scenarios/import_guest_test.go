package scenarios

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const ringedFleet = `
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {name: shop, namespace: ns, labels: {example.com/ring: canary, empty: "", "no good": x}}
spec: {release: {image: "ocp:4.20.8"}, platform: {type: AWS}}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: web, namespace: ns, labels: {tier: front}}
spec: {clusterName: shop, replicas: 3, release: {image: "ocp:4.20.8"}, management: {upgradeType: Replace}, nodeLabels: {role: web}}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: db, namespace: ns}
spec: {clusterName: shop, replicas: 3, release: {image: "ocp:4.20.8"}, management: {upgradeType: Replace}, nodeLabels: {role: db}}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: gpu, namespace: ns}
spec: {clusterName: shop, replicas: 1, release: {image: "ocp:4.20.8"}, management: {upgradeType: Replace}, taints: [{key: gpu, effect: NoSchedule}]}
`

// guestApp has pods with the labels app: NAME and team: a.
func guestApp(name string, replicas int, pod string) string {
	return fmt.Sprintf("---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: %s, namespace: app}\n"+
		"spec: {replicas: %d, template: {metadata: {labels: {app: %[1]s, team: a}}, spec: {%[3]s}}}\n", name, replicas, pod)
}

func guestBudget(name, spec string) string {
	return fmt.Sprintf("---\napiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: %s, namespace: app}\nspec: {%s}\n", name, spec)
}

func guestOptions(t *testing.T, cluster, objects string) ImportOptions {
	file := filepath.Join(t.TempDir(), "guest.yaml")
	require.NoError(t, os.WriteFile(file, []byte(objects), 0o600))
	return ImportOptions{Guests: []string{cluster + "=" + file}}
}

func TestImportOfWorkloads(t *testing.T) {
	const (
		anywhere = `tolerations: [{operator: Exists}]`
		ofX      = `, selector: {matchLabels: {app: x}}`
		ofTeam   = `, selector: {matchExpressions: [{key: team, operator: In, values: [a, b]}]}`
		apart    = anywhere + `, affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: ` +
			`[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: %s}}}]}}`
	)
	x, y := guestApp("x", 3, anywhere), guestApp("y", 2, anywhere)
	for name, c := range map[string]struct{ objects, want, warning string }{
		"no budget":  {x, `name = "app.x" replicas = 3`, ""},
		"twice":      {x + x, `name = "app.x" replicas = 3`, ""},
		"percentage": {x + guestBudget("b", "maxUnavailable: 10%"+ofX), `name = "app.x" replicas = 3 max_unavailable = "10%"`, ""},
		"rounds up to all": {
			x + guestBudget("b", "minAvailable: 90%"+ofX), `name = "app.x" replicas = 3 min_available = "90%"`,
			"PodDisruptionBudget app/b: can never allow an eviction: it needs 3 Ready of 3 pods",
		},
		"neither key":    {x + guestBudget("b", ofX[2:]), `name = "app.x" replicas = 3 max_unavailable = 0`, "neither minAvailable"},
		"shared":         {x + y + guestBudget("b", "minAvailable: 4"+ofTeam), `name = "app.b" replicas = 5 min_available = 4`, ""},
		"empty selector": {x + guestBudget("b", "minAvailable: 1, selector: {}"), `name = "app.x" replicas = 3 min_available = 1`, ""},
		"no selector":    {x + guestBudget("b", "maxUnavailable: 0"), `name = "app.x" replicas = 3`, ""},
		"two budgets": {
			x + y + guestBudget("b", "minAvailable: 3"+ofTeam) + guestBudget("c", "maxUnavailable: 1"+ofX),
			`name = "app.x" replicas = 3 max_unavailable = 0 name = "app.y" replicas = 2 max_unavailable = 2`,
			"app/b and app/c can never allow an eviction",
		},
		"matches nothing": {y + guestBudget("b", "maxUnavailable: 0"+ofX), `name = "app.y" replicas = 2`, "selects no Deployment"},
		"other pods":      {guestBudget("b", "minAvailable: 1"+ofX) + "status: {expectedPods: 2}", `name = "app.b" replicas = 2 min_available = 1`, ""},
		"scaled to zero":  {guestApp("x", 0, "") + guestBudget("b", "minAvailable: 1"+ofX), "", ""},
		"taint":           {guestApp("x", 1, ""), `name = "app.x" replicas = 1 pools = ["db", "web"]`, ""},
		"no such nodes":   {guestApp("x", 1, "nodeSelector: {role: none}"), "", ""},
		"unknown label":   {guestApp("x", 1, anywhere+", nodeSelector: {zone: a}"), `name = "app.x" replicas = 1`, ""},
		"node affinity": {
			guestApp("x", 1, anywhere+`, affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: `+
				`{nodeSelectorTerms: [{matchExpressions: [{key: role, operator: NotIn, values: [db]}]}]}}}`),
			`name = "app.x" replicas = 1 pools = ["gpu", "web"]`, "",
		},
		"one per node":      {guestApp("x", 2, fmt.Sprintf(apart, "x")), `name = "app.x" replicas = 2 one_per_node = true`, ""},
		"apart from others": {guestApp("x", 2, fmt.Sprintf(apart, "y")), `name = "app.x" replicas = 2`, ""},
		"probes": {
			guestApp("x", 1, anywhere+", containers: [{startupProbe: {initialDelaySeconds: 90}, readinessProbe: {initialDelaySeconds: 5}}]"),
			`name = "app.x" replicas = 1 startup = "2m"`, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			fleet, err := importText(t, ringedFleet, "", "", guestOptions(t, "shop", c.objects))
			require.NoError(t, err)
			_, tables, _ := strings.Cut(string(fleet.Source), "[[cluster.workload]]")
			var keys []string
			for line := range strings.Lines(tables) {
				if strings.Contains(line, " = ") {
					keys = append(keys, strings.TrimSpace(line))
				}
			}
			assert.Equal(t, c.want, strings.Join(keys, " "))
			assert.Contains(t, fmt.Sprint(fleet.Warnings), c.warning)
			assert.Equal(t, c.warning == "", len(fleet.Warnings) == 0)
		})
	}
}

func TestImportRefusesBadGuests(t *testing.T) {
	x := guestApp("x", 1, "")
	for _, c := range []struct{ cluster, objects, want string }{
		{"", x, "want CLUSTER=DUMP"},
		{"[", x, "want CLUSTER=DUMP"},
		{"ns.shoq", x, `did you mean "ns.shop"`},
		{"*", ringedFleet, "found no Deployment"},
		{"ns/shop", guestBudget("b", "minAvailable: 1, maxUnavailable: 1"), "guest.yaml:5: PodDisruptionBudget app/b has both"},
		{"shop", guestBudget("b", "minAvailable: 101%"), "up to 100%"},
		{"shop", guestBudget("b", "selector: {app: x}"), "labels go under matchLabels"},
		{"shop", guestBudget("b", "selector: {matchExpressions: [{key: a, operator: Is}]}"), `the operator is "Is"`},
		{"shop", guestApp("x", -1, ""), `replicas is "-1"`},
		{"shop", x + guestApp("x", 2, ""), "Deployment app/x is there twice"},
	} {
		_, err := importText(t, ringedFleet, "", "", guestOptions(t, c.cluster, c.objects))
		assert.ErrorContains(t, err, c.want)
	}
}

func TestImportCarriesLabels(t *testing.T) {
	const change = "[[change]]\nwhere.labels = { 'example.com/ring' = 'canary', tier = 'front', empty = '' }\nrestart = true"
	lines, _ := planLines(t, ringedFleet, "", change, ImportOptions{})
	assert.Equal(t, []string{"db no [] 0", "gpu no [] 0", "web yes [restart] 3"}, lines)

	options := guestOptions(t, "ns/shop", guestApp("x", 2, "nodeSelector: {role: web}")+guestBudget("keep", "minAvailable: 1, selector: {}"))
	options.Redact = true
	lines, _ = planLines(t, ringedFleet, "", change, options)
	assert.Equal(t, []string{"nodepool-1 yes [restart] 3", "nodepool-2 no [] 0", "nodepool-3 no [] 0"}, lines)
	fleet, err := importText(t, ringedFleet, "", change, options)
	require.NoError(t, err)
	assert.NotRegexp(t, `example|canary|front|shop|\bapp\b|keep\b|web`, string(fleet.Source))
}

// windowsFleet has two sets of two nodes, and WMCO's key.
func windowsFleet(key string) string {
	const set = `apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata: {name: %s, namespace: ns, labels: {machine.openshift.io/cluster-api-cluster: win}}
spec:
  replicas: 2
  template:
    metadata: {labels: {machine.openshift.io/os-id: Windows}}
    spec: {metadata: {labels: {node-role.kubernetes.io/worker: ""}}}
---
`
	return fmt.Sprintf(set, "a") + fmt.Sprintf(set, "b") + "apiVersion: v1\nkind: Secret\n" +
		"metadata: {name: cloud-private-key, namespace: wmco}\nstringData: {private-key.pem: " + key + "}\n"
}

func TestOnlyWindowsPodsHoldUpWindowsSets(t *testing.T) {
	const chooses, tolerates = "nodeSelector: {kubernetes.io/os: windows}", ", tolerations: [{key: os, value: Windows, effect: NoSchedule}]"
	for pod, holdsUp := range map[string]bool{
		chooses + tolerates:                        true,
		chooses + ", runtimeClassName: win":        true,
		"os: {name: windows}, runtimeClassName: w": true,
		chooses: false,
		"":      false,
		"nodeSelector: {node-role.kubernetes.io/worker: ''}":                            false,
		"nodeSelector: {node-role.kubernetes.io/infra: ''}, runtimeClassName: kata":     false,
		"os: {name: linux}, nodeSelector: {zone: a}, tolerations: [{operator: Exists}]": false,
	} {
		objects := guestApp("x", 1, pod) + guestBudget("keep", "maxUnavailable: 0, selector: {}")
		_, plan := planLines(t, windowsFleet("old"), windowsFleet("new"), "", guestOptions(t, "win", objects))
		pools := plan.Variants[0].Pools
		assert.Equal(t, holdsUp, strings.Contains(pools[0].Blocked+pools[1].Blocked, "app/keep"), pod)
	}
}

func TestBudgetHoldsUpOnlyTheMachineDeploymentThatItsPodsChoose(t *testing.T) {
	fleet := func(version string) (dump string) {
		for _, name := range []string{"db", "web"} {
			dump += fmt.Sprintf("---\napiVersion: cluster.x-k8s.io/v1beta2\nkind: MachineDeployment\nmetadata: {name: %s, namespace: ns}\n"+
				"spec: {clusterName: shop, replicas: 2, template: {metadata: {labels: {node-role.kubernetes.io/%[1]s: ''}}, spec: {version: %s}}}\n",
				name, version)
		}
		return dump
	}
	objects := guestApp("x", 1, "nodeSelector: {node-role.kubernetes.io/db: ''}") + guestBudget("keep", "maxUnavailable: 0, selector: {}")
	_, plan := planLines(t, fleet("v1.34.2"), fleet("v1.34.3"), "", guestOptions(t, "shop", objects))
	pools := plan.Variants[0].Pools
	assert.Contains(t, pools[0].Blocked, "PodDisruptionBudget app/keep")
	assert.Empty(t, pools[1].Blocked)
	assert.Equal(t, 2, pools[1].Nodes)
}
