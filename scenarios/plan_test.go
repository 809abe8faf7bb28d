package scenarios

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// planLines words each pool's plan as "NAME ROLLS CAUSES NODES", with "!" for a spurious rollout.
func planLines(t *testing.T, dump, after, change string, options ImportOptions) (lines []string, plan *Plan) {
	t.Helper()
	fleet, err := importText(t, dump, after, change, options)
	require.NoError(t, err)
	_, err = Parse("fleet.toml", fleet.Source, LoadOptions{})
	require.NoError(t, err)
	s, err := fleet.Scenario("fleet.toml", LoadOptions{})
	require.NoError(t, err)
	result, err := Run(t.Context(), []*Scenario{s}, RunOptions{Seeds: 1})
	require.NoError(t, err)
	plan = fleet.Plan(s, result)
	for _, p := range plan.Variants[0].Pools {
		_, name, _ := strings.Cut(p.Name, "/")
		lines = append(lines, fmt.Sprint(name, " ", p.Rolls, " ", p.Causes, " ", p.Nodes, strings.Repeat("!", p.Spurious)))
		assert.Equal(t, p.Rolls == RollsUnknown, len(p.Unknown) > 0, "an unknown answer says how to settle it")
	}
	return lines, plan
}

func TestPlanOfSampleFleet(t *testing.T) {
	lines, plan := planLines(t, sampleDump(t, "fleet-list.yaml"), sampleDump(t, "fleet-after.yaml"), "", ImportOptions{})
	assert.Equal(t, []string{
		"batch yes [instance_type] 18", "db no [] 0", "gpu no [] 0", "workers yes [release] 12", "vms no [] 0",
		"rack-1 no [] 0", "rack-2 yes [kubelet_config] 3", "burst no [] 0", "workers yes [release] 9",
		"mgmt-7xk2p-winworker-us-east-1a no [] 0",
	}, lines)
	pools := plan.Variants[0].Pools
	assert.True(t, plan.Known())
	assert.EqualValues(t, 6, pools[2].ReplicasAfter)
	assert.Equal(t, []int{5, 1}, []int{pools[0].ExtraMachines, pools[0].PeakUnavailable})
	assert.True(t, pools[8].Underway)
}

func TestManifestsEqualTheirStoredForm(t *testing.T) {
	fleet, err := importText(t, sampleDump(t, "fleet-list.yaml"), sampleDump(t, "fleet-multidoc.yaml"), "", ImportOptions{})
	require.NoError(t, err)
	assert.Equal(t, 1, strings.Count(string(fleet.Source), "[[change]]"), "only the rollout under way")
	assert.NotContains(t, string(fleet.Source), "Unknown")
}

func machineConfig(spec string) string {
	return `config: "{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfig, spec: ` + spec + `}"`
}

func TestPlanOfEachKindOfEdit(t *testing.T) {
	var (
		plain   = smallDump("", "")
		a, b    = machineConfig("{kernelType: a}"), machineConfig("{kernelType: b}")
		maps    = dataDump("ConfigMap", "a", a) + dataDump("ConfigMap", "b", b) + dataDump("ConfigMap", "a2", a)
		refers  = func(names string) string { return smallDump("", "config: ["+names+"]") }
		inPlace = "management: {upgradeType: InPlace}, "
		digest  = smallDump("", `release: {image: "r@sha256:0123456789abcdef"}`)
		key     = func(name string) string { return smallDump("sshKey: {name: "+name+"}", "") }
		azure   = strings.Replace(plain, "AWS", "Azure", 1)
		haproxy = "[[change]]\noperator = \"v2\"\nset.haproxy_image = \"b\"\n"
		ingress = func(on string) string { return "[[cluster]]\nname = \"ns.c\"\ninputs.shared_ingress = " + on }
	)
	checkPlans(t, map[string]planCase{
		"config content":      {refers("{name: a}") + maps, refers("{name: a}") + dataDump("ConfigMap", "a", b), "", "p yes [config] 2"},
		"config order":        {refers("{name: a}, {name: b}") + maps, refers("{name: b}, {name: a}") + maps, "", "p no [] 0"},
		"config name":         {refers("{name: a}") + maps, refers("{name: a2}") + maps, "", "p no [] 0"},
		"config layout":       {refers("{name: a}") + maps, refers("{name: a}") + dataDump("ConfigMap", "a", machineConfig(`{fips: no,\n kernelType: 'a'}`)), "", "p no [] 0"},
		"unresolved":          {refers("{name: a}"), "", "", "p no [] 0"},
		"unresolved, renamed": {refers("{name: a}"), refers("{name: b}"), "", "p unknown [config] 2"},
		"unresolved, added":   {plain, refers("{name: b}"), "", "p unknown [config] 2"},
		"unresolved in one":   {refers("{name: a}") + maps, refers("{name: a}"), "", "p unknown [] 0"},
		"unresolved, and a known cause": {
			refers("{name: a}"), smallDump("", "config: [{name: a}], platform: {aws: {instanceType: big}}"), "", "p yes [instance_type] 2",
		},
		"labels":             {plain, smallDump("channel: fast", "nodeLabels: {a: b}, taints: [{key: k}]"), "", "p no [] 0"},
		"disk":               {plain, smallDump("", "platform: {aws: {rootVolume: {size: 200}}}"), "", "p yes [platform_config] 2"},
		"template, in place": {smallDump("", inPlace), smallDump("", inPlace+"platform: {aws: {instanceType: big}}"), "", "p no [instance_type] 0"},
		"pull secret name":   {smallDump("pullSecret: {name: a}", ""), smallDump("pullSecret: {name: b}", ""), "", "p yes [pull_secret_name] 2"},
		"OAuth":              {plain, smallDump("configuration: {oauth: {a: b}}", ""), "", "p no [] 0"},
		"SSH key":            {key("k") + dataDump("Secret", "k", "id_rsa.pub: a"), key("k") + dataDump("Secret", "k", "id_rsa.pub: b"), "", "p yes [ssh_key] 2"},
		"SSH key's name":     {key("k"), key("l"), "", "p unknown [ssh_key] 2"},
		"unmodelled field":   {plain, smallDump("", "novelty: 1"), "", "p unknown [] 0"},
		"digest":             {plain, digest, "", "p unknown [release] 2"},
		"digest, changed":    {digest, "", "[[change]]\nrelease = \"4.20.9\"", "p unknown [release] 2"},
		"paused":             {plain, smallDump("", `pausedUntil: "true", platform: {aws: {ami: new}}`), "", "p blocked [boot_image] 0"},
		"bad edit":           {plain, smallDump("", "replicas: -1"), "", "p unknown [] 0"},
		"left out":           {plain + poolDump("q", "replicas: -1"), "", "", "p no [] 0; q unknown [] 0"},
		"created, deleted":   {plain, strings.Replace(plain, "name: p", "name: q", 1), "", "p no [] 0; q no [] 0"},
		"no cluster":         {poolDump("p", ""), poolDump("p", ""), "", "p unknown [] 0"},
		"config under way":   {plain + "status: {conditions: [{type: UpdatingConfig, status: 'True'}]}\n", "", "", "p yes [config] 2"},
		"operator":           {plain, "", "[[change]]\noperator = \"v2\"", "p unknown [] 0"},
		"operator, no news":  {plain, "", "[[change]]\noperator = \"v2\"\nset.manifest_rendering = false", "p no [] 0"},
		"operator, news":     {plain, "", "[[change]]\noperator = \"v2\"\nset.manifest_rendering = 2", "p yes [manifest_rendering] 2!"},
		"HAProxy, AWS":       {plain, "", haproxy, "p no [] 0"},
		"HAProxy, Azure":     {azure, "", haproxy, "p unknown [] 0"},
		"HAProxy, shared":    {azure, "", haproxy + ingress("true"), "p yes [haproxy_image] 2!"},
		"HAProxy, not so":    {azure, "", haproxy + ingress("false"), "p no [] 0"},
	})

	_, plan := planLines(t, plain, digest, "", ImportOptions{})
	assert.Equal(t, "give --release sha256:0123456789ab=VERSION", plan.Variants[0].Pools[0].Unknown[0].Supply)
	for version, want := range map[string]string{"4.20.8": "p no [] 0", "4.20.9": "p yes [release] 2"} {
		lines, _ := planLines(t, plain, digest, "", ImportOptions{Releases: []string{"sha256:0123456789ab=" + version}})
		assert.Equal(t, []string{want}, lines)
	}
}

func TestErrorsOfAChangeFileNameItsLines(t *testing.T) {
	for change, want := range map[string]string{
		"[[change]]\npools = \"ns.c/pp\"\nreplicas = 1":      `change.toml:2: change.pools: `,
		"[[cluster]]\nname = \"ns/c\"":                       "change.toml:2: cluster.name: ",
		"[[cluster]]\nname = \"ns.d\"":                       `change.toml:2: cluster.name: unknown cluster of the dump "ns.d"; did you mean "ns.c"?`,
		"[[cluster]]\nname = \"ns.c\"\ninputs.ssh_kye = 1":   `change.toml:3: cluster.inputs.ssh_kye: unknown input`,
		"[[variant]]\nname = \"v\"\npolicies.rollout = \"\"": "change.toml:3: ",
	} {
		_, err := importText(t, smallDump("", ""), "", change, ImportOptions{})
		assert.ErrorContains(t, err, want)
	}
}

// The model reads a zero rate or count as "all", so this holds the loader to the model.
func TestZeroRateAndCountNeverStrike(t *testing.T) {
	digest := func(fault string) string {
		s, err := Parse("s.toml", []byte("duration = \"2h\"\n"+onePool+"auto_repair = true\n[[change]]\nat = \"1m\"\nset.config = \"b\"\n"+fault), LoadOptions{})
		require.NoError(t, err)
		result, err := Run(t.Context(), []*Scenario{s}, RunOptions{Seeds: 1, KeepRuns: true})
		require.NoError(t, err)
		return result.Scenarios[0].Variants[0].Runs[0].Digest
	}
	calm := digest("")
	for _, kind := range []string{
		`"api-error"`, `"restart"`, "\"restart\"\ndown = \"9m\"", "\"restart\"\nafter_writes = 1", `"stale-status"`, `"node-down"`,
		"\"delete\"\nresource = \"token\"", "\"machine\"\nphase = \"boot\"\neffect = \"hang\"",
	} {
		fault := "[[fault]]\nat = \"30s\"\nfor = \"30m\"\nkind = " + kind
		assert.NotEqual(t, calm, digest(fault), kind)
		assert.Equal(t, calm, digest(fault+"\nrate = 0"), kind)
		assert.Equal(t, calm, digest(fault+"\ncount = 0"), kind)
	}
}
