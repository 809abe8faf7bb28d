package scenarios

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPlanOfEmptyValues(t *testing.T) {
	on := func(platform, block string) string {
		return strings.Replace(smallDump("", "platform: {type: "+platform+", "+strings.ToLower(platform)+": {"+block+"}}"), "AWS", platform, 1)
	}
	labels := func(s string) string { return on("Agent", "agentLabelSelector: {matchLabels: {"+s+"}}") }
	checkPlans(t, map[string]planCase{
		"a label added":   {labels("a: b"), labels("a: b, c: ''"), "", "p yes [platform_config] 2"},
		"a label renamed": {labels("a: ''"), labels("c: ''"), "", "p yes [platform_config] 2"},
		"a disk image":    {on("KubeVirt", ""), on("KubeVirt", "rootVolume: {persistent: {}, diskImage: {containerDiskImage: ''}}"), "", "p yes [boot_image] 2"},
	})
}

func TestPlanOfRemovedIDs(t *testing.T) {
	stored := func(spec string) string {
		return strings.Replace(smallDump(spec, ""), "{name: c, ", "{name: c, uid: u, ", 1)
	}
	checkPlans(t, map[string]planCase{
		"infraID":      {stored("infraID: a"), stored(""), "", "p refused [] 0"},
		"clusterID":    {stored("clusterID: a"), stored(""), "", "p refused [] 0"},
		"never stored": {stored("infraID: a, clusterID: a"), smallDump("", ""), "", "p no [] 0"},
	})
}

func TestPlanBehindAProxy(t *testing.T) {
	behind := func(proxy, noProxy, release string) string {
		dump := smallDump("configuration: {proxy: {httpsProxy: '"+proxy+"', noProxy: '"+noProxy+"'}}", "")
		return strings.Replace(dump, "4.20.8", release, 1)
	}
	const url = "http://a:3128"
	checkPlans(t, map[string]planCase{
		"another build":           {behind(url, "", "4.20.8-multi"), behind(url, "", "4.20.8-x86_64"), "", "p unknown [] 0"},
		"another build, bypassed": {behind(url, "*", "4.20.8-multi"), behind(url, "*", "4.20.8-x86_64"), "", "p no [] 0"},
	})
	for noProxy, bypassed := range map[string]bool{"172.20.0.1:6443": true, "172.20.0.1:443": false} {
		lines, _ := planLines(t, behind(url, noProxy, "4.20.8"), behind(url, noProxy, "4.20.9"), "", ImportOptions{})
		assert.Equal(t, bypassed, lines[0] == "p no [] 0", noProxy)
	}
	lines, _ := planLines(t, behind(url, "*", "4.20.8"), behind("10.0.0.5:3128", "*", "4.20.8"), "", ImportOptions{})
	assert.Contains(t, lines[0], "p blocked")
}
