package scenarios

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestPlanOfPausesAndBudgets(t *testing.T) {
	const (
		inPlace = "management: {upgradeType: InPlace}, "
		zeros   = "management: {upgradeType: Replace, replace: {strategy: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 0}}}, "
		upgrade = `release: {image: "r:4.20.9"}`
		paused  = `pausedUntil: "true"`
		timed   = `pausedUntil: "2020-01-01T00:00:00Z", `
	)
	dated := func(year string) string {
		return strings.Replace(smallDump("", timed), "{name: c, ", "{name: c, creationTimestamp: '"+year+"-01-01T00:00:00Z', ", 1)
	}
	checkPlans(t, map[string]planCase{
		"paused cluster, in place": {smallDump(paused, inPlace), smallDump(paused, inPlace+upgrade), "", "p yes [release] 2"},
		"paused cluster, replace":  {smallDump(paused, ""), smallDump(paused, upgrade), "", "p blocked [release] 0"},
		"no surge, none down":      {smallDump("", zeros), smallDump("", zeros+upgrade), "", "p yes [release] 2"},
		"no time":                  {smallDump("", timed), smallDump("", timed+upgrade), "", "p unknown [release] 0"},
		"no time, no edit":         {smallDump("", timed), smallDump("", timed), "", "p no [] 0"},
		"dumped later":             {dated("2021"), smallDump("", timed+upgrade), "", "p yes [release] 2"},
		"dumped earlier":           {dated("2019"), smallDump("", timed+upgrade), "", "p blocked [release] 0"},
	})
	lines, _ := planLines(t, dated("2019"), smallDump("", timed+upgrade), "", ImportOptions{Now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)})
	assert.Equal(t, []string{"p yes [release] 2"}, lines)
}

func TestOneBadPoolCostsNoOther(t *testing.T) {
	good, edited := smallDump("", ""), smallDump("", "platform: {aws: {instanceType: big}}")
	oldCluster := strings.NewReplacer("name: c,", "name: d,", "clusterName: c", "clusterName: d", "name: p", "name: q", "4.20.8", "4.12.1").Replace("---" + good)
	for name, bad := range map[string]string{
		"too old":       poolDump("q", `release: {image: "r:4.13.9"}`),
		"version 3":     poolDump("q", `release: {image: "r:3.11.0"}`),
		"ahead":         poolDump("q", `release: {image: "r:4.22.0"}`),
		"old cluster":   oldCluster,
		"long drain":    poolDump("q", "nodeDrainTimeout: 2000000h"),
		"drain below 0": poolDump("q", "nodeDrainTimeout: -5m"),
		"odd platform":  poolDump("q", "platform: {type: Mainframe, aws: 3, kubevirt: [a]}"),
	} {
		t.Run(name, func(t *testing.T) {
			// It is there all along, is new, or is made so by an edit.
			for _, was := range []string{bad, "", poolDump("q", "")} {
				lines, _ := planLines(t, good+was, edited+bad, "", ImportOptions{})
				assert.Len(t, lines, 2)
				assert.Contains(t, lines, "p yes [instance_type] 2")
			}
		})
	}
}

func TestPlanRemarksOnSkew(t *testing.T) {
	for pool, want := range map[string]string{"4.16.8": "more than three minor versions behind", "4.20.9": "ahead of", "4.17.0": ""} {
		lines, plan := planLines(t, poolAt("r:"+pool), "", "", ImportOptions{})
		assert.Equal(t, []string{"p no [] 0"}, lines)
		notes := strings.Join(plan.Variants[0].Pools[0].Notes, "\n")
		assert.Contains(t, notes, want)
		assert.Equal(t, want != "", strings.Contains(notes, "SupportedVersionSkew=False"))
	}
}

func TestPlanOfSpellings(t *testing.T) {
	config := func(kind, spec string) string {
		return smallDump("", "config: [{name: a}]") + dataDump("ConfigMap", "a", strings.Replace(machineConfig(spec), "MachineConfig", kind, 1))
	}
	pods := func(n string) string { return config("KubeletConfig", "{kubeletConfig: {maxPods: "+n+"}}") }
	on := func(platform, block string) string {
		dump := smallDump("", fmt.Sprintf("platform: {type: %s, %s: {%s}}", platform, strings.ToLower(platform), block))
		return strings.Replace(dump, "AWS", platform, 1)
	}
	checkPlans(t, map[string]planCase{
		"true":              {config("MachineConfig", "{fips: true}"), config("MachineConfig", "{fips: True}"), "", "p no [] 0"},
		"120.0":             {pods("120"), pods("120.0"), "", "p no [] 0"},
		"0x78":              {pods("120"), pods("0x78"), "", "p no [] 0"},
		"a string":          {pods("120"), pods("'120'"), "", "p yes [kubelet_config] 2"},
		"GCP's defaults":    {on("GCP", "zone: a"), on("GCP", "zone: a, bootDisk: {}, onHostMaintenance: MIGRATE, resourceLabels: [{key: a}]"), "", "p no [] 0"},
		"GCP's zone":        {on("GCP", "zone: a"), on("GCP", "zone: b"), "", "p yes [platform_config] 2"},
		"PowerVS's storage": {on("PowerVS", "memoryGiB: 32"), on("PowerVS", "storageType: tier3"), "", "p no [] 0"},
		"PowerVS's memory":  {on("PowerVS", ""), on("PowerVS", "memoryGiB: 64"), "", "p yes [platform_config] 2"},
		"an unknown field":  {on("GCP", "zone: a"), on("GCP", "zone: a, novelty: 1"), "", "p unknown [] 0"},
	})
}

func TestPlanNamesEdits(t *testing.T) {
	before := smallDump("", "platform: {aws: {instanceType: small}}")
	after := smallDump("configuration: {proxy: {httpProxy: 'http://u:hunter2@a'}}", "platform: {aws: {instanceType: big}}")
	_, plan := planLines(t, before, after, "", ImportOptions{})
	assert.Equal(t, "[{instance_type NodePool ns/p spec.platform.aws.instanceType small big} {http_proxy HostedCluster ns/c spec.configuration.proxy.httpProxy  }]",
		editFields(plan))
	_, plan = planLines(t, before, after, "", ImportOptions{Redact: true})
	assert.NotRegexp(t, "ns/|small|big|hunter2", editFields(plan))

	lines, plan := planLines(t, before, smallDump("", "arch: arm64"), "", ImportOptions{})
	assert.Equal(t, []string{"p refused [] 0"}, lines)
	assert.Equal(t, "NodePool ns/p: spec.arch is immutable", plan.Variants[0].Pools[0].Refused)
}

func editFields(plan *Plan) string {
	var all []string
	for _, e := range plan.Variants[0].Pools[0].Edits {
		all = append(all, "{"+strings.Join([]string{e.Cause, e.Object, e.Field, e.From, e.To}, " ")+"}")
	}
	return fmt.Sprint(all)
}
