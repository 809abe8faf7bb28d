package scenarios

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A planCase is two dumps and a change file, and the lines of their plan.
type planCase struct{ dump, after, change, want string }

func checkPlans(t *testing.T, cases map[string]planCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			lines, _ := planLines(t, c.dump, c.after, c.change, ImportOptions{})
			assert.Equal(t, c.want, strings.Join(lines, "; "))
		})
	}
}

func assumed(t *testing.T, dump, after, change string) string {
	_, plan := planLines(t, dump, after, change, ImportOptions{})
	return strings.Join(plan.Assumed, "\n")
}

// annotated gives one of HyperShift's annotations to the object of a name.
func annotated(dump, object, name, value string) string {
	start := "metadata: {name: " + object + ", "
	return strings.Replace(dump, start, fmt.Sprintf("%sannotations: {hypershift.openshift.io/%s: %q}, ", start, name, value), 1)
}

func poolAt(image string) string { return smallDump("", fmt.Sprintf("release: {image: %q}", image)) }

func TestPlanOfAnnotations(t *testing.T) {
	plain := smallDump("", "")
	skips := func(dump string) string { return annotated(dump, "c", "skip-release-image-validation", "") }
	checkPlans(t, map[string]planCase{
		"of a cluster":       {plain, annotated(plain, "c", "aws-machine-public-ips", "true"), "", "p yes [platform_config] 2"},
		"of a pool":          {annotated(plain, "p", "of-a-later-release", "[]"), plain, "", "p unknown [] 0"},
		"with no value":      {plain, annotated(plain, "p", "of-a-later-release", ""), "", "p unknown [] 0"},
		"unchanged":          {annotated(plain, "p", "enable-spot", ""), annotated(plain, "p", "enable-spot", ""), "", "p no [] 0"},
		"control plane only": {plain, annotated(plain, "c", "restart-date", "now"), "", "p no [] 0"},
		"the operator's":     {annotated(plain, "p", "nodePoolCurrentConfigVersion", "a"), plain, "", "p no [] 0"},
		"modelled":           {plain, annotated(plain, "p", "haproxy-image", "a"), "", "p yes [haproxy_image_annotation] 2!"},
		"downgrade":          {plain, poolAt("r:4.19.3"), "", "p blocked [release] 0"},
		"skipped, downgrade": {plain, skips(poolAt("r:4.19.3")), "", "p unknown [release] 0"},
		"skipped, allowed":   {plain, skips(poolAt("r:4.20.7")), "", "p yes [release] 2"},
		"skipped, no edit":   {skips(plain), "", "", "p no [] 0"},
		"skipped, ahead":     {skips(poolAt("r:4.21.0")) + poolDump("q", ""), "", "", "q no [] 0; p unknown [] 0"},
	})
	_, plan := planLines(t, plain, skips(poolAt("r:4.19.3")), "", ImportOptions{})
	assert.Empty(t, plan.Variants[0].Pools[0].Blocked)
}

func TestImportInheritsStartupTimeout(t *testing.T) {
	const name = "machine-health-check-node-startup-timeout"
	cluster := annotated(smallDump("", ""), "c", name, "40m")
	for dump, want := range map[string]time.Duration{
		cluster: 40 * time.Minute, annotated(cluster, "p", name, "30m"): 30 * time.Minute, annotated(cluster, "p", name, "soon"): 20 * time.Minute,
	} {
		_, v := mustImport(t, dump)
		assert.Equal(t, want, v.World.Clusters[0].Pools[0].StartupTimeout)
	}
}

func TestImportReadsTheHealthCheck(t *testing.T) {
	const timeout, limit = "machine-health-check-timeout", "machine-health-check-max-unhealthy"
	plain := smallDump("", "")
	cluster := annotated(plain, "c", timeout, "1h")
	for dump, want := range map[string]time.Duration{
		plain: 0, cluster: time.Hour, annotated(cluster, "p", timeout, "15m"): 15 * time.Minute,
		annotated(cluster, "p", timeout, "1d"): 0, annotated(cluster, "p", timeout, "0s"): time.Nanosecond,
	} {
		_, v := mustImport(t, dump)
		assert.Equal(t, want, v.World.Clusters[0].Pools[0].UnreadyTimeout)
	}
	for written, want := range map[string]string{"3": "3", "40%": "40%", "0": "0%", "-1": "0%", "150%": "100%", "many": "2"} {
		_, v := mustImport(t, annotated(annotated(plain, "c", limit, "5"), "p", limit, written))
		assert.Equal(t, want, v.World.Clusters[0].Pools[0].MaxUnhealthy.String(), written)
	}
}

func TestImportGoesBackToTheDefaultUnreadyTimeout(t *testing.T) {
	plain := smallDump("", "")
	fleet, err := importText(t, annotated(plain, "p", "machine-health-check-timeout", "1h"), plain, "", ImportOptions{})
	require.NoError(t, err)
	assert.Contains(t, string(fleet.Source), `unready_timeout = "8m"`)
}

func TestImportListsWhatItDoesNotSimulate(t *testing.T) {
	for dump, want := range map[string]string{
		smallDump("", "platform: {aws: {imageType: Windows}}"):                  "a NodePool with a Windows image",
		annotated(smallDump("", ""), "c", "machine-health-check-timeout", "1d"): "the annotation machine-health-check-timeout",
	} {
		fleet, _ := mustImport(t, dump)
		assert.Contains(t, string(fleet.Source), want)
	}
}

func TestPlanOfRoutesToTheAPIServer(t *testing.T) {
	const (
		upgrade      = "[[change]]\ncontrol_plane = \"4.20.9\""
		haproxy      = "[[change]]\noperator = \"v2\"\nset.haproxy_image = \"b\""
		proxy        = "configuration: {proxy: {httpsProxy: 'http://a'}}"
		rolls, stays = "p yes [cpo_image] 2!", "p no [] 0"
	)
	on := func(platform, cluster string) string {
		return strings.Replace(smallDump(cluster, ""), "type: AWS", platform, 1)
	}
	private := func(cluster string) string { return on("type: AWS, aws: {endpointAccess: PublicAndPrivate}", cluster) }
	azure := func(keys string) string { return on("type: Azure, azure: {"+keys+"}", "") }
	identities := func(kind string) string {
		return "azureAuthenticationConfig: {azureAuthenticationConfigType: " + kind + "}"
	}
	except := func(noProxy, host string) string {
		dump := smallDump("networking: {serviceNetwork: [{cidr: 10.1.0.0/16}]}, configuration: {proxy: {httpsProxy: 'http://a', noProxy: '"+noProxy+"'}}", "")
		return strings.Replace(dump, "---", "status: {controlPlaneEndpoint: {host: '"+host+"'}}\n---", 1)
	}
	public := smallDump(proxy, "")
	checkPlans(t, map[string]planCase{
		"public":               {public, "", upgrade, rolls},
		"private AWS":          {private(proxy), "", upgrade, stays},
		"private Azure":        {on("type: Azure, azure: {topology: Private}", proxy), "", upgrade, stays},
		"pinned image":         {annotated(public, "c", "control-plane-operator-image", "a"), "", upgrade, stays},
		"pinned release":       {smallDump(proxy+", controlPlaneRelease: {image: a}", ""), "", upgrade, stays},
		"pinned anew":          {public, annotated(public, "c", "control-plane-operator-image", "a"), "", rolls},
		"noProxy, other":       {except(".other.test, 10.0.0.0/8", "api.c.test"), "", upgrade, rolls},
		"noProxy, domain":      {except("a, .c.test", "api.c.test"), "", upgrade, stays},
		"noProxy, address":     {except("172.16.0.0/12", ""), "", upgrade, stays},
		"noProxy, services":    {except("10.1.0.0/16", ""), "", upgrade, stays},
		"noProxy, no status":   {except(".c.test", ""), "", upgrade, "p unknown [cpo_image] 2!"},
		"proxy added":          {smallDump("", ""), public, "", "p yes [proxy] 2"},
		"proxy added, private": {private(""), private(proxy), "", "p yes [http_proxy] 2"},
		"managed identities":   {azure(identities("ManagedIdentities")), "", haproxy, "p yes [haproxy_image] 2!"},
		"workload identities":  {azure(identities("WorkloadIdentities")), "", haproxy, stays},
		"private topology":     {azure(identities("ManagedIdentities") + ", topology: Private"), "", haproxy, stays},
		"identities not shown": {azure("topology: Public"), "", haproxy, "p unknown [] 0"},
	})
}

func TestPlanOfStatus(t *testing.T) {
	with := func(dump, version, condition string) string {
		return dump + fmt.Sprintf("status: {version: %s, conditions: [{%s}]}\n", version, condition)
	}
	const (
		settled  = "type: UpdatingVersion, status: 'False'"
		config   = "type: UpdatingConfig, status: 'True'"
		upgrade  = "type: UpdatingVersion, status: 'True', message: 'Target version: 4.20.8'"
		invalid  = "type: ValidMachineConfig, status: 'False'"
		newImage = "[[change]]\nrelease = \"4.20.7\""
	)
	plain, floating := smallDump("", ""), poolAt("r:4.20")
	calm := with(plain, "4.20.8", settled)
	hash := func(value string) string { return annotated(calm, "p", "nodePoolCurrentConfigVersion", value) }
	checkPlans(t, map[string]planCase{
		"floating tag":           {with(floating, "4.20.7", settled), "", "", "p no [] 0"},
		"floating, no condition": {with(floating, "4.20.7", ""), "", "", "p no [] 0"},
		"floating, moved":        {with(floating, "4.20.7", settled), with(floating, "4.20.7", upgrade), "", "p yes [release] 2"},
		"floating, new":          {calm, floating, "", "p unknown [release] 2"},
		"custom tag":             {with(poolAt("r:4.20.8-multi-patched"), "4.20.8", settled), "", "", "p no [] 0"},
		"custom tag, new":        {calm, poolAt("r:4.20.8-acme"), "", "p unknown [release] 2"},
		"tag against status":     {with(plain, "4.20.7", settled), "", "", "p unknown [release] 2"},
		"later config":           {calm, with(plain, "4.20.8", config), "", "p yes [config] 2"},
		"later, explained":       {calm, with(smallDump("pullSecret: {name: a}", ""), "4.20.8", config), "", "p yes [pull_secret_name] 2"},
		"later upgrade":          {plain, with(plain, "4.20.7", upgrade), "", "p yes [release] 2"},
		"later hash":             {hash("a"), hash("b"), "", "p unknown [] 0"},
		"later, settled":         {plain, hash("b"), "", "p no [] 0"},
		"halted":                 {with(plain, "4.20.8", invalid), "", newImage, "p unknown [release] 2"},
		"halted, then mended":    {with(plain, "4.20.8", invalid), calm, newImage, "p yes [release] 2"},
		"failed in place":        {with(plain, "4.20.7", settled+", reason: InplaceUpgradeFailed"), "", "", "p unknown [release] 2"},
	})
}

func TestPlanOfOperatorChanges(t *testing.T) {
	const (
		first    = "[[change]]\noperator = \"v2\"\nset.haproxy_image = \"b\"\n"
		second   = "[[change]]\nat = \"2h\"\noperator = \"v3\"\n"
		override = "[[change]]\nset.registry_override = \"b\"\n"
	)
	plain := smallDump("", "")
	canonical := annotated(plain, "p", "canonical-data-plane-images", "true")
	shared := strings.Replace(plain, "type: AWS", "type: Azure, azure: {managedIdentities: {a: b}}", 1)
	checkPlans(t, map[string]planCase{
		"second build unstated":    {plain, "", first + second, "p unknown [] 0"},
		"both stated":              {plain, "", first + second + "set.manifest_rendering = false", "p no [] 0"},
		"stated at the same time":  {plain, "", second + "[[change]]\nat = \"2h\"\nset.manifest_rendering = false", "p no [] 0"},
		"no word of rendering":     {plain, "", second + "set.immutable_sources = false", "p unknown [] 0"},
		"override":                 {canonical + poolDump("q", ""), "", override, "p no [] 0; q yes [registry_override] 2!"},
		"override, shared ingress": {shared, "", override, "p no [] 0"},
		"override, redefined":      {canonical, "", override + "[[input]]\nname = \"registry_override\"", "p yes [registry_override] 2!"},
	})
	assert.Contains(t, assumed(t, plain, "", override), "the registry override matches")
	assert.Contains(t, assumed(t, plain, "", "[[cluster]]\nname = \"ns.c\"\ninputs.shared_ingress = true"), "only on Azure")
}

func TestPlanOfWindowsEdits(t *testing.T) {
	set := func(size string) string {
		return "apiVersion: machine.openshift.io/v1beta1\nkind: MachineSet\nmetadata: {name: w, namespace: ns}\n" +
			"spec: {replicas: 2, template: {metadata: {labels: {machine.openshift.io/os-id: Windows}}, spec: {size: " + size + "}}}\n"
	}
	secrets := func(key, userData string) string {
		return set("s") + dataDump("Secret", "cloud-private-key", "k: "+key) + dataDump("Secret", "windows-user-data", "u: "+userData)
	}
	checkPlans(t, map[string]planCase{
		"same":      {secrets("a", "a"), secrets("a", "a"), "", "w no [] 0"},
		"key":       {secrets("a", "a"), secrets("b", "b"), "", "w yes [windows_key] 2"},
		"user data": {secrets("a", "a"), secrets("a", "b"), "", "w yes [windows_user_data] 2"},
		"template":  {set("s"), set("l"), "", "w no [] 0"},
	})
	notes := assumed(t, secrets("a", "a"), set("l"), "")
	assert.Contains(t, notes, "cloud-private-key is not in both dumps")
	assert.Contains(t, notes, "reaches only new machines")
}
