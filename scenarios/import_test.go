package scenarios

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/scenarios/internal/load"
	"github.com/rollsim/rollsim/sim"
)

func sampleDump(t testing.TB, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", "dumps", name))
	require.NoError(t, err)
	return string(data)
}

// importText imports a dump, and a second dump and a change file unless they are empty.
func importText(t testing.TB, dump, after, change string, options ImportOptions) (*Fleet, error) {
	save := func(name, content string) string {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	if after != "" {
		options.After = []string{save("after.yaml", after)}
	}
	if change != "" {
		options.Change = save("change.toml", change)
	}
	options.Stdin = strings.NewReader(dump)
	return Import([]string{"-"}, options)
}

// mustImport also reads the printed scenario, as its user would.
func mustImport(t *testing.T, dump string) (*Fleet, *Variant) {
	t.Helper()
	fleet, err := importText(t, dump, "", "", ImportOptions{})
	require.NoError(t, err)
	s, err := Parse("fleet.toml", fleet.Source, LoadOptions{})
	require.NoError(t, err)
	require.Empty(t, s.Warnings)
	return fleet, &s.Variants[0]
}

// smallDump is a cluster and its pool "p", to whose specs the arguments add keys.
func smallDump(cluster, pool string) string {
	return `
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {name: c, namespace: ns}
spec: {platform: {type: AWS}, release: {image: "r:4.20.8"}, ` + cluster + "}\n" + poolDump("p", pool)
}

func poolDump(name, spec string) string {
	for key, value := range map[string]string{"replicas": "2", "management": "{upgradeType: Replace}", "release": `{image: "r:4.20.8"}`} {
		if !strings.Contains(spec, key+":") {
			spec = key + ": " + value + ", " + spec
		}
	}
	return fmt.Sprintf("---\napiVersion: hypershift.openshift.io/v1beta1\nkind: NodePool\nmetadata: {name: %s, namespace: ns}\nspec: {clusterName: c, %s}\n", name, spec)
}

func dataDump(kind, name, data string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: %s\nmetadata: {name: %s, namespace: ns}\ndata: {%s}\n", kind, name, data)
}

func TestImportCounts(t *testing.T) {
	for file, want := range map[string][4]int{ // clusters, pools and sets, nodes, changes
		"fleet-list.yaml": {4, 10, 66, 1}, "fleet-list.json": {4, 10, 66, 1}, "fleet-multidoc.yaml": {4, 10, 51, 0},
		"fleet-after.yaml": {4, 10, 68, 3}, "windows.yaml": {0, 4, 11, 0},
	} {
		fleet, v := mustImport(t, sampleDump(t, file))
		nodes := 0
		for _, p := range v.Model.Pools() {
			nodes += int(p.Replicas)
		}
		assert.Equal(t, want, [4]int{len(v.World.Clusters), len(v.Model.Pools()), nodes, len(v.World.Changes)}, file)
		assert.Empty(t, fleet.Warnings, file)
	}
}

func TestImportSettings(t *testing.T) {
	_, v := mustImport(t, sampleDump(t, "fleet-list.yaml"))
	var got []string
	kubelet := map[string]string{}
	for _, c := range v.World.Clusters {
		for _, p := range c.Pools {
			got = append(got, fmt.Sprint(c.Name, "/", p.Name, " ", p.Upgrade, " ", p.MaxSurge, " ", p.MaxUnavailable, " ", p.DrainTimeout, " ", p.AutoRepair, " ", p.Paused))
			kubelet[c.Name+"/"+p.Name] = p.Inputs.Get(api.InputKubeletConfig)
		}
	}
	assert.Equal(t, []string{
		"clusters.prod/batch replace 25% 10% 0s false false",
		"clusters.prod/db in-place 1 2 1h30m0s false false",
		"clusters.prod/gpu on-delete 1 0 0s false false",
		"clusters.prod/workers replace 1 0 30m0s true false",
		"clusters.virt/vms replace 0 1 0s false true",
		"team-b.edge/rack-1 in-place 1 34% 0s false true",
		"team-b.edge/rack-2 in-place 1 0 0s false false",
		"team-b.shop/burst replace 1 0 0s false false",
		"team-b.shop/workers replace 3 0 0s true false",
	}, got)
	assert.Equal(t, kubelet["clusters.prod/db"], kubelet["clusters.prod/workers"])
	assert.NotEqual(t, kubelet["team-b.shop/workers"], kubelet["clusters.prod/workers"], "references are local to a namespace")
}

func TestEveryFormOfADumpGivesOneScenario(t *testing.T) {
	list := sampleDump(t, "fleet-list.yaml")
	crlf := strings.ReplaceAll(list, "\n", "\r\n")
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + crlf)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	split := strings.Index(list, "- apiVersion: v1\n")
	want, _ := mustImport(t, list)
	for name, form := range map[string]string{
		"JSON": sampleDump(t, "fleet-list.json"), "mark": "\ufeff" + list, "CRLF": crlf, "UTF-16": string(wide),
		"empty documents": "---\n# none\n---\n" + list + "---\n...\n",
		"twice":           list + "---\n" + list,
		"joined":          list[:split] + "kind: List\napiVersion: v1\nitems:\n" + list[split:],
		"indented":        " " + strings.ReplaceAll(list, "\n", "\n "),
		"spelling":        strings.NewReplacer("KubeVirt", "kubevirt", "InPlace", "inplace", "replicas: 12", `replicas: "12"`, "1h30m", "90m", ":4.20.8", ":v4.20.8").Replace(list),
		"aliases":         strings.Replace(strings.ReplaceAll(list, "clusterName: prod", "clusterName: *c"), "name: prod", "name: &c prod", 1),
	} {
		got, _ := mustImport(t, form)
		if name == "twice" { // the unused objects are counted again
			assert.Empty(t, got.Warnings)
			got.Source = []byte(strings.Replace(string(got.Source), "4 objects", "2 objects", 1))
		}
		assert.Equal(t, string(want.Source), string(got.Source), name)
	}
}

func TestOneBadPoolLosesNothingElse(t *testing.T) {
	rolling := func(keys string) string {
		return "management: {upgradeType: Replace, replace: {strategy: RollingUpdate, rollingUpdate: {" + keys + "}}}"
	}
	for _, c := range []struct {
		spec, want string
		kept       bool
	}{
		{rolling("maxSurge: abc"), `left out: maxSurge is "abc"`, false},
		{rolling("maxSurge: -1"), `left out: maxSurge is "-1"`, false},
		{rolling(`maxUnavailable: "150%"`), "the scenario has 100%", true},
		{"replicas: many", "no count", false},
		{"autoScaling: {min: 1, max: 2}", "both replicas and autoScaling", false},
		{"management: {upgradeType: Rolling}", "not Replace or InPlace", false},
		{"management: {upgradeType: Replace, replace: {}}", "names no strategy", true},
		{"nodeDrainTimeout: soon", "is no duration such as 90m", true},
		{"nodeDrainTimeout: -5m", "negative", true},
		{`pausedUntil: "2027-13-45T99:00:00"`, "does not pause it", true},
		{"platform: {type: Azure}", "its cluster's is aws", true},
	} {
		fleet, v := mustImport(t, smallDump("", "")+poolDump("bad", c.spec))
		require.Len(t, fleet.Warnings, 1, c.spec)
		assert.Contains(t, fleet.Warnings[0], "stdin:12: NodePool ns/bad: ")
		assert.Contains(t, fleet.Warnings[0], c.want)
		assert.Equal(t, c.kept, len(v.Model.Pools()) == 2, c.spec)
	}
}

func TestBadDumps(t *testing.T) {
	list := sampleDump(t, "fleet-list.yaml")
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 10; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	for _, c := range []struct{ dump, want string }{
		{"", "found no HostedCluster"},
		{"NAMESPACE   NAME   CLUSTER\nclusters    db     prod\n", "with -o yaml"},
		{"Name:  db\nNamespace:  clusters\n", "with -o yaml"},
		{onePool, "this is a scenario"},
		{list[:strings.Index(list, "- apiVersion: v1\n")], "cut short"},
		{sampleDump(t, "fleet-list.json")[:30000], "cut short"},
		{strings.Replace(list, "    name: edge", "\tname: edge", 1), "not valid YAML"},
		{strings.Replace(list, "    replicas: 7\n", "    replicas: 7\n    replicas: 8\n", 1), `stdin:732: the key "replicas" is there twice`},
		{"```yaml\n" + list, "remove the Markdown fence"},
		{"a:\n\tb: c", "indent with spaces"},
		{"a:\u00a0b\nc: d", "no-break space"},
		{bomb, "aliases expand to more than the limit"},
		{"a: &a [*a]", "nested deeper"},
		{strings.Repeat("[", 1e5), "nested deeper"},
		{strings.Repeat(`{"a":`, 1e5), "nested deeper"},
		{smallDump("", "replicas: 2000000000"), "more than the limit of 1000000"},
	} {
		_, err := importText(t, c.dump, "", "", ImportOptions{})
		require.ErrorContains(t, err, c.want)
		assert.Contains(t, err.Error(), "stdin")
	}
}

func TestOversizedDumpIsRefusedUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "big.yaml")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, os.Truncate(path, 513<<20)) // sparse
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Import([]string{path}, ImportOptions{})
	runtime.ReadMemStats(&after)
	assert.ErrorContains(t, err, "larger than the limit of 512 MiB")
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(64<<20), "it was read")
}

func TestImportCopiesNoContents(t *testing.T) {
	dump := sampleDump(t, "fleet-list.yaml") + "---" + smallDump("sshKey: {name: key}, configuration: {proxy: {httpsProxy: 'https://u:hunter2@proxy'}}", "") +
		dataDump("Secret", "key", "id: aHVudGVyMg==") + "---\napiVersion: acme.example/v1\nkind: Widget\n"
	after := sampleDump(t, "fleet-after.yaml")
	fleet, err := importText(t, dump, after, "", ImportOptions{})
	require.NoError(t, err)
	assert.NotRegexp(t, `hunter2|aHVudGVy|maxPods|chrony|ntp\.|dirty_ratio|111122223333|subnet-0`, string(fleet.Source))

	redacted, err := importText(t, dump, after, "", ImportOptions{Redact: true})
	require.NoError(t, err)
	assert.NotRegexp(t, `prod|shop|team-b|clusters[./]|workers|rack|gpu|mgmt|7xk2p|machine-api|max-pods|example|acme|Widget`, string(redacted.Source))
	assert.Equal(t, strings.Count(string(fleet.Source), "[["), strings.Count(string(redacted.Source), "[["))
}

func TestBadDumpEchoesNoValue(t *testing.T) {
	for _, value := range []string{"*hunter2", "[*hunter2]", "@hunter2", "!hunter2! x", `"\hunter2"`} {
		_, err := importText(t, smallDump("", "")+dataDump("Secret", "key", "id: "+value), "", "", ImportOptions{})
		require.ErrorContains(t, err, "not valid YAML", value)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestTimingIsFittedToMachines(t *testing.T) {
	machine := func(name, provisioned, joined string) string {
		return fmt.Sprintf(`---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: %s, namespace: ns-c, creationTimestamp: "2026-01-01T00:00:00Z"}
status:
  conditions:
  - {type: InfrastructureReady, status: "True", lastTransitionTime: "2026-01-01T%s:00Z"}
  - {type: NodeHealthy, status: "True", lastTransitionTime: "2026-01-01T%s:00Z"}
`, name, provisioned, joined)
	}
	_, v := mustImport(t, smallDump("", "")+machine("a", "00:02", "00:10")+machine("b", "00:02", "00:11")+machine("c", "00:02", "00:22")+
		machine("flapped", "00:02", "09:00"))
	assert.Equal(t, sim.Fixed(2*time.Minute), v.World.Timing.Provision)
	assert.Equal(t, sim.LogNormal(9*time.Minute, 20*time.Minute), v.World.Timing.Boot)
	assert.Equal(t, []string{"drain", "terminate"}, load.OriginOf(v).GuessedTiming)

	list, slow := sampleDump(t, "fleet-list.yaml"), machine("a", "00:02", "00:27")
	fleet, v := mustImport(t, list+annotated(slow, "a", "nodePool", "clusters/workers"))
	for _, c := range v.World.Clusters {
		assert.Equal(t, c.Platform == api.AWS, c.Pools[0].Timing != nil && c.Pools[0].Timing.Boot == sim.Fixed(25*time.Minute), c.Name)
	}
	assert.NotEqual(t, sim.Fixed(25*time.Minute), v.World.Timing.Boot)
	assert.Contains(t, load.OriginOf(v).GuessedTiming, "boot")
	assert.Contains(t, string(fleet.Source), "fitted to 1 Machine on aws")

	fleet, v = mustImport(t, list+slow)
	assert.Equal(t, sim.Fixed(25*time.Minute), v.World.Timing.Boot)
	assert.Contains(t, string(fleet.Source), "hold on every platform")
}

func TestPauses(t *testing.T) {
	dated := dataDump("ConfigMap", `x, creationTimestamp: "2026-06-01T00:00:00Z"`, "")
	for dump, want := range map[string]bool{
		smallDump("", `pausedUntil: "True"`):                         true,
		smallDump("", `pausedUntil: "false"`):                        false,
		smallDump(`pausedUntil: "true"`, ""):                         true,
		smallDump("", `pausedUntil: "2026-07-01T00:00:00Z"`) + dated: true,
		smallDump("", `pausedUntil: "2026-05-01T00:00:00Z"`) + dated: false,
	} {
		_, v := mustImport(t, dump)
		assert.Equal(t, want, v.World.Clusters[0].Pools[0].Paused, dump)
	}
}

func TestReleaseTags(t *testing.T) {
	for image, want := range map[string]string{
		"host:5000/r:4.19.3-x86_64": "4.19.3", "r:v4.19.1": "4.19.1", "r:4.19.0-rc.1-multi": "4.19.0-rc.1", "r:4.19.3@sha256:ab": "4.19.3",
		"r:4.19.0-0.nightly-2026-01-02-030405": "4.19.0-0.nightly-2026-01-02-030405",
	} {
		_, v := mustImport(t, smallDump("", fmt.Sprintf("release: {image: %q}", image)))
		assert.Equal(t, want, v.World.Clusters[0].Pools[0].Release.String())
	}
}

// FuzzImport checks that any two dumps give an error, or a scenario that loads.
func FuzzImport(f *testing.F) {
	status := "status: {version: 4.19.1, conditions: [{type: UpdatingConfig, status: 'True'}]}\n"
	f.Add(smallDump("sshKey: {name: k}", "config: [{name: a}], pausedUntil: 'true'")+status+dataDump("ConfigMap", "a", `config: "kind: KubeletConfig"`),
		smallDump("", "replicas: 3, release: {image: r@sha256:1}")+poolDump("q", "management: {upgradeType: InPlace, inPlace: {maxUnavailable: 9%}}"))
	f.Add(`{"kind":"List","items":[{"apiVersion":"hypershift.openshift.io/v1","kind":"NodePool","metadata":{"name":"p"},`+
		`"spec":{"clusterName":"c","autoScaling":{"min":1,"max":2},"management":{"upgradeType":"Replace"}}}]}`, "")
	f.Add("items:\n- apiVersion: machine.openshift.io/v1\n  kind: MachineSet\n  metadata: &m {name: w}\n"+
		"  spec: {template: {metadata: {<<: *m, labels: {machine.openshift.io/os-id: Windows}}}}\nkind: List\n", smallDump("", ""))
	path := filepath.Join(f.TempDir(), "after.yaml")
	f.Fuzz(func(t *testing.T, dump, after string) {
		options := ImportOptions{Stdin: strings.NewReader(dump)}
		if after != "" {
			require.NoError(t, os.WriteFile(path, []byte(after), 0o600))
			options.After = []string{path}
		}
		fleet, err := Import([]string{"-"}, options)
		if err != nil {
			require.Regexp(t, `YAML|JSON|limit|found no|twice|cut short|this (is|file)`, err.Error(), "only the files as a whole may fail")
			return
		}
		_, err = Parse("fleet.toml", fleet.Source, LoadOptions{})
		require.NoError(t, err, string(fleet.Source))
	})
}
