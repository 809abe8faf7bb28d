package hypershift

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// A Template is what a pool's machine template and failure domain are built from,
// in a form in which two spellings of one template are equal.
type Template struct {
	// Spec holds platform and arch, and is the caller's to take apart.
	Spec *tree.Node
	// Outside is what the HostedCluster and annotations add, and is empty if they add nothing.
	Outside string
}

// A templateRule reduces a copy of a platform's block to what is hashed, and returns what comes from outside it.
type templateRule func(block *tree.Node, pool, cluster Object) (outside []string)

// templateRules has the platforms whose pools cannot do without their block, and so not Agent.
var templateRules = map[string]templateRule{
	"aws": awsTemplate, "azure": azureTemplate, "gcp": gcpTemplate,
	"kubevirt": kubevirtTemplate, "openstack": openstackTemplate, "powervs": powervsTemplate,
}

// MachineTemplate returns the template of a pool.
func MachineTemplate(pool, cluster Object) Template {
	t := Template{Spec: table()}
	if arch := pool.Text("arch"); arch != "amd64" {
		put(t.Spec, "arch", scalar(arch))
	}
	put(t.Spec, "platform", table())
	platform := cmp.Or(pool.platform(), cluster.platform())
	blocks := manifest.Items(pool.spec, "platform")
	if !pool.has("platform." + platform) { // a manifest that was cut down for a plan
		blocks = append(slices.Clip(blocks), &tree.Node{Kind: tree.Table, Name: platform})
	}
	for _, given := range blocks {
		if given.Kind != tree.Table || given.Name != cmp.Or(pool.platform(), given.Name) {
			continue // the block of another platform is never read
		}
		block := given.Clone()
		block.Items = slices.DeleteFunc(block.Items, func(field *tree.Node) bool {
			return !slices.Contains(PlatformFields, "platform."+block.Name+"."+field.Name)
		})
		if rule := templateRules[block.Name]; rule != nil {
			t.Outside += strings.TrimRight(strings.Join(rule(block, pool, cluster), "\n"), "\n")
		}
		if block.Name == "agent" {
			t.Outside += agentTemplate(block)
		}
		if len(block.Items) > 0 {
			put(t.Spec, "platform."+block.Name, block)
		}
	}
	return t
}

// agentTemplate follows agentMachineTemplate, which copies the selector as it is, even an empty one.
func agentTemplate(agent *tree.Node) string {
	keepEmptyLabels(agent, "agentLabelSelector.matchLabels")
	return wordIf("an empty selector", agent.Get("agentLabelSelector") != nil && manifest.Digest(agent) == "")
}

// keepEmpty spells out an empty string that upstream tells from an absent one, since a digest would pass it over.
func keepEmpty(n *tree.Node) {
	if n != nil && n.Text == "" {
		n.Text = `""`
	}
}

func keepEmptyLabels(block *tree.Node, path string) {
	for _, label := range manifest.Items(block, path) {
		keepEmpty(label)
	}
}

// awsTemplate follows awsMachineTemplateSpec. Tags stay, as an input that feeds no hash.
func awsTemplate(aws *tree.Node, pool, cluster Object) []string {
	if manifest.Text(aws, "ami") != "" { // resolveAWSAMI
		aws.Remove("imageType")
	}
	drop(aws, "imageType", "Linux")
	drop(aws, "instanceProfile", cluster.Text("infraID")+"-worker-profile")

	drop(aws, "rootVolume.iops", "0") // buildAWSRootVolume
	drop(aws, "rootVolume.type", "")
	fill(aws, "rootVolume.type", scalar("gp3"))

	placement := aws.Get("placement") // applyAWSPlacementOptions
	market := cmp.Or(manifest.Text(placement, "marketType"), manifest.TextOf(manifest.At(placement, "capacityReservation.marketType")))
	if market == "" && manifest.Text(placement, "tenancy") != "host" && manifest.At(placement, "capacityReservation.id") != nil {
		market = "CapacityBlocks"
	}
	manifest.Take(placement, "capacityReservation.marketType")
	put(placement, "marketType", scalar(market))
	if market != "Spot" {
		placement.Remove("spot")
	}
	return []string{
		wordIf("tokens", pool.annotated("ec2-instance-metadata-http-tokens", "required")),
		wordIf("public", cluster.annotated("aws-machine-public-ips", "true")),
	}
}

// AMIRegion is the region whose AMI the pool takes from its release. It is empty if the pool names an AMI.
func AMIRegion(pool, cluster Object) string {
	return wordIf(cluster.Text("platform.aws.region"), pool.Text("platform.aws.ami") == "")
}

func wordIf(word string, condition bool) string {
	if condition {
		return word
	}
	return ""
}

// azureTemplate follows azureMachineTemplateSpec and defaultAzureNodePoolImage.
func azureTemplate(azure *tree.Node, _, cluster Object) []string {
	if namesAzureImage(azure) {
		manifest.Take(azure, "image.azureMarketplace.imageGeneration")
	} else { // the release has an image for each generation
		generation := manifest.Text(azure, "image.azureMarketplace.imageGeneration")
		put(azure, "image", scalar(strings.TrimPrefix(generation, "Gen2")))
	}
	drop(azure, "encryptionAtHost", "Enabled")
	drop(azure, "osDisk.persistence", "Persistent")
	drop(azure, "osDisk.sizeGiB", "0")
	return []string{cluster.Text("platform.azure.containerRegistry.credentials.managedIdentity.resourceID")}
}

func namesAzureImage(azure *tree.Node) bool {
	absent := func(field string) bool { return manifest.Text(azure, "image.azureMarketplace."+field) == "" }
	return manifest.At(azure, "image.imageID") != nil || !slices.ContainsFunc([]string{"publisher", "offer", "sku", "version"}, absent)
}

// gcpTemplate follows gcpMachineTemplateSpec. Labels are left out of the hash.
func gcpTemplate(gcp *tree.Node, _, _ Object) []string {
	gcp.Remove("resourceLabels")
	drop(gcp, "bootDisk.diskSizeGB", "64") // configureGCPBootDisk
	drop(gcp, "bootDisk.diskType", "pd-balanced")
	maintenance := "TERMINATE" // configureGCPMaintenanceBehavior
	if manifest.Text(gcp, "provisioningModel") == "Standard" {
		maintenance = "MIGRATE"
	}
	drop(gcp, "onHostMaintenance", maintenance)
	drop(gcp, "provisioningModel", "Standard")
	return []string{wordIf("scopes", gcp.Get("serviceAccount") != nil)} // even an empty one brings scopes
}

// TopologySpread is the annotation by which a KubeVirt pool spreads its machines with constraints.
const TopologySpread = "nodepool-supports-kubevirt-topology-spread-constraints"

// kubevirtTemplate follows virtualMachineTemplateBase and GetImage. See [Patches] for the rest of MachineTemplateSpec.
func kubevirtTemplate(kubevirt *tree.Node, _, _ Object) []string {
	for _, path := range []string{"compute.memory", "rootVolume.persistent.size"} {
		if n := manifest.At(kubevirt, path); n != nil {
			n.Text = quantity(n.Text)
		}
	}
	fill(kubevirt, "compute.cores", scalar("0")) // only a missing compute block gets two
	if manifest.At(kubevirt, "rootVolume.diskImage.containerDiskImage") != nil {
		manifest.Take(kubevirt, "rootVolume.cacheStrategy")
	}
	keepEmpty(manifest.At(kubevirt, "rootVolume.diskImage.containerDiskImage"))
	keepEmpty(manifest.At(kubevirt, "rootVolume.persistent.storageClass"))
	for _, d := range poolDefaults { // so that a pool with nothing but defaults has no input
		if path, ok := strings.CutPrefix(d.path, "platform.kubevirt."); ok && d.value.Kind != tree.Table {
			drop(kubevirt, path, d.value.Text)
		}
	}
	// Devices are listed one by one, so two entries for one device equal one with their sum.
	var runs []*tree.Node
	total := 0
	for _, device := range manifest.Items(kubevirt, "hostDevices") {
		count, _ := strconv.Atoi(cmp.Or(manifest.Text(device, "count"), "1")) // the server refuses what is no number
		if len(runs) == 0 || manifest.Text(runs[len(runs)-1], "deviceName") != manifest.Text(device, "deviceName") {
			runs, total = append(runs, device), 0
		}
		total += count
		put(runs[len(runs)-1], "count", scalar(strconv.Itoa(total)))
	}
	put(kubevirt, "hostDevices", &tree.Node{Kind: tree.Array, Items: runs})
	if selector := kubevirt.Get("nodeSelector"); selector != nil && len(selector.Items) > 0 {
		put(kubevirt, "nodeSelector", scalar(render(selector))) // a label's value may be empty
	}
	return nil
}

// openstackTemplate follows openstack.MachineTemplateSpec.
func openstackTemplate(openstack *tree.Node, _, cluster Object) []string {
	if len(manifest.Items(cluster.spec, "platform.openstack.subnets")) > 0 {
		openstack.Remove("additionalPorts")
	}
	for _, port := range manifest.Items(openstack, "additionalPorts") {
		put(port, "description", scalar("the pool's"))
		if pairs := port.Get("allowedAddressPairs"); pairs != nil && len(pairs.Items) > 0 {
			pairs.Items = pairs.Items[len(pairs.Items)-1:] // each pair overwrites the one before
		}
	}
	return nil
}

// powervsTemplate follows ibmPowerVSMachineTemplateSpec. The fields that it drops go to the image's own object.
func powervsTemplate(powervs *tree.Node, _, cluster Object) []string {
	powervs.Remove("imageDeletePolicy")
	powervs.Remove("storageType")
	return []string{cluster.Text("platform.powervs.serviceInstanceID"), render(cluster.at("platform.powervs.subnet"))}
}

// PinsBootImage reports whether a pool names an image in a field that HyperShift would otherwise
// fill from the release, so that only the release tells whether taking it out changes anything.
func PinsBootImage(pool Object) bool {
	return pool.Text("platform.aws.ami") != "" || pool.Text("platform.gcp.image") != "" ||
		namesAzureImage(pool.at("platform.azure")) && !pool.has("platform.azure.image.imageID")
}

// SpreadsByConstraints reports whether a KubeVirt pool has the annotation [TopologySpread], with any value.
func SpreadsByConstraints(pool Object) bool {
	return pool.platform() == "kubevirt" && pool.annotation(TopologySpread) != nil
}
