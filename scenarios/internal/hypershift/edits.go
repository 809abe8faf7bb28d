package hypershift

import (
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// An Edit is a field or annotation that differs between two objects.
type Edit struct {
	Field string
	// Inputs names those of a scenario that the field may feed, the likeliest first.
	Inputs []string
	// From and To are empty for a field that is absent, and both are if the values may be secret or are long.
	From, To string
}

// A feed gives the inputs of some fields. The first feed with a field's path, or a parent's, counts.
type feed struct {
	inputs, paths []string
	secret        bool
}

func feeds(inputs, paths string) feed {
	return feed{strings.Fields(inputs), strings.Fields(paths), false}
}

func secretFeeds(inputs, paths string) feed {
	return feed{strings.Fields(inputs), strings.Fields(paths), true}
}

var fieldFeeds = map[string][]feed{
	"NodePool": {
		feeds(api.InputRelease, "release"),
		feeds(api.InputInstanceType, `platform.aws.instanceType platform.azure.vmSize platform.gcp.machineType platform.openstack.flavor
			platform.kubevirt.compute.cores platform.kubevirt.compute.memory`),
		feeds("subnet", "platform.aws.subnet platform.azure.subnetID platform.gcp.subnet"),
		feeds("boot_image", `platform.aws.ami platform.azure.image platform.gcp.image platform.kubevirt.rootVolume.diskImage
			platform.openstack.imageName platform.powervs.image`),
		secretFeeds("resource_tags", "platform.aws.resourceTags platform.gcp.resourceLabels"),
		feeds("platform_config", "platform arch ec2-instance-metadata-http-tokens "+TopologySpread),
		secretFeeds("platform_config", patchAnnotation),
		feeds("config "+api.InputKubeletConfig, "config"),
		feeds(api.InputTuningConfig, "tuningConfig"),
		feeds("os_stream", "osImageStream"),
		feeds("node_labels", "nodeLabels"),
		feeds("taints", "taints"),
		feeds(api.InputHAProxyAnnotation, "haproxy-image"),
		feeds("", "autoScaling clusterName management nodeDrainTimeout nodeVolumeDetachTimeout pausedUntil replicas"),
	},
	"HostedCluster": {
		feeds(api.InputCPOImage, "release controlPlaneRelease control-plane-operator-image"),
		secretFeeds(api.InputProxy+" "+api.InputHTTPProxy, "configuration.proxy"), // a proxy's URL may hold a password
		feeds("image_config", "configuration.image"),
		feeds("tls_profile", "configuration.apiServer.tlsSecurityProfile"),
		secretFeeds("cluster_config", "configuration"),
		feeds(api.InputImageSources, "imageContentSources"),
		feeds(api.InputSSHKey, "sshKey"),
		feeds("pull_secret_name", "pullSecret"),
		feeds("trust_bundle_name", "additionalTrustBundle"),
		feeds(api.InputCoreRendering, "fips"),
		feeds(api.InputAPIAddress, "networking.apiServer.advertiseAddress networking.apiServer.port"),
		feeds(api.InputMachineNetwork, "networking.machineNetwork"),
		feeds(api.InputEndpointAccess, "platform.aws.endpointAccess"),
		feeds("boot_image "+api.InputMachineNetwork, "platform.aws.region"),
		feeds("platform_config", `aws-machine-public-ips platform.azure.containerRegistry platform.openstack.subnets
			platform.powervs.serviceInstanceID platform.powervs.subnet`),
		secretFeeds("platform_config", patchAnnotation),
		feeds("", "capabilities controllerAvailabilityPolicy dns networking olmCatalogPlacement pausedUntil platform.type platform.azure.location"),
	},
}

// userKeyed holds the maps whose keys are the user's own, and so are compared as a whole.
var userKeyed = []string{"labels", "matchLabels", "nodeLabels", "nodeSelector"}

const longestValue = 100

// Edits lists the differences between two objects of a kind.
func Edits(kind string, old, updated Object) (all []Edit) {
	add := func(field, path string, from, to *tree.Node) {
		e := Edit{Field: field}
		i := slices.IndexFunc(fieldFeeds[kind], func(f feed) bool {
			return slices.ContainsFunc(f.paths, func(parent string) bool { return within(path, parent) })
		})
		if i >= 0 {
			e.Inputs = fieldFeeds[kind][i].inputs
			if was, is := render(from), render(to); !fieldFeeds[kind][i].secret && max(len(was), len(is)) <= longestValue {
				e.From, e.To = was, is
			}
		}
		all = append(all, e)
	}
	compare("spec", old.spec, updated.spec, func(path string, from, to *tree.Node) {
		add(path, strings.TrimPrefix(path, "spec."), from, to)
	})
	for _, name := range keys(old.annotations, updated.annotations) {
		from, to, short := old.annotations.Get(name), updated.annotations.Get(name), strings.TrimPrefix(name, AnnotationPrefix)
		if !equal(from, to) && !strings.HasPrefix(short, "nodePool") { // those are the operator's notes
			add("metadata.annotations."+name, short, from, to)
		}
	}
	return all
}

// compare visits the deepest fields that differ.
func compare(path string, from, to *tree.Node, visit func(path string, from, to *tree.Node)) {
	if equal(from, to) {
		return
	}
	names := keys(from, to)
	if len(names) == 0 || slices.Contains(userKeyed, path[strings.LastIndexByte(path, '.')+1:]) {
		visit(path, from, to)
		return
	}
	for _, name := range names {
		compare(path+"."+name, from.Get(name), to.Get(name), visit)
	}
}

func keys(tables ...*tree.Node) (names []string) {
	for _, n := range tables {
		if n != nil && n.Kind == tree.Table {
			for _, item := range n.Items {
				names = append(names, item.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// TLSProfile follows conditionallyAddToGlobalConfigString, which hashes the profile as it is written, even an empty one.
func TLSProfile(cluster Object) string {
	return render(cluster.at("configuration.apiServer.tlsSecurityProfile"))
}
