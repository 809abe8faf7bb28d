package spec

import "github.com/rollsim/rollsim/model/api"

// An Input is a named value that nodes are built from.
type Input struct {
	Name     string
	Scope    Scope `toml:"scope,required"`
	Feeds    api.Feeds
	MustRoll MustRoll
	// Where limits the pools that the input reaches, by their own release.
	Where Where `toml:"where"`
	// Default, if not empty, is hashed when the input is unset.
	Default string
	Summary string
}

// A Scope is the thing on which an input is set.
type Scope string

// The scopes.
const (
	OperatorScope Scope = "operator"
	ClusterScope  Scope = "cluster"
	PoolScope     Scope = "pool"
	WindowsScope  Scope = "windows"
)

func init() { enum("scope", OperatorScope, ClusterScope, PoolScope, WindowsScope) }

// MustRoll is the observers' truth: should a change reach nodes that already
// exist? No policy sees it.
type MustRoll uint8

// The answers.
const (
	MustNot MustRoll = iota
	Must
	Either
)

func (m MustRoll) String() string { return [...]string{"false", "true", "either"}[m] }

// BuiltinInputs returns the inputs that upstream has, with the hashes that each
// feeds at openshift/hypershift 3ee9615567 and, for the rollout hash, b137169b4a.
func BuiltinInputs() []Input {
	const (
		global   = api.FullHash | api.RolloutHash
		haproxy  = api.FullHash | api.ShortHash
		config   = api.FullHash | api.ShortHash | api.RolloutHash
		template = api.TemplateHash
	)
	row := func(name string, scope Scope, feeds api.Feeds, must MustRoll, summary string) Input {
		return Input{Name: name, Scope: scope, Feeds: feeds, MustRoll: must, Summary: summary}
	}
	tls := row("tls_profile", ClusterScope, global, Must, "The API server's TLS profile; reaches pools from 4.23")
	tls.Default = "Intermediate"
	tls.Where.Release = Constraint{">=4.23", []bound{{">=", api.Release{Major: 4, Minor: 23}, true}}}
	return []Input{
		row(api.InputRelease, PoolScope, global, Must, "The pool's OpenShift version; of a MachineDeployment, its Kubernetes version"),
		row("config", PoolScope, config, Must, "The content of the ConfigMaps in spec.config; of a MachineDeployment, its bootstrap template"),
		row(api.InputKubeletConfig, PoolScope, config, Must, "A KubeletConfig in spec.config, which is also mirrored to the guest"),
		row(api.InputTuningConfig, PoolScope, config, Must, "What the node tuning operator generates from spec.tuningConfig"),
		row("os_stream", PoolScope, config, Must, "An OS stream other than the default"),
		row(api.InputInstanceType, PoolScope, template, Must, "Instance type or VM size; of a MachineDeployment, its infrastructure template"),
		row(api.InputFailureDomain, PoolScope, template, Must, "The machines' failure domain, such as an availability zone"),
		row("subnet", PoolScope, template, Must, "The machines' subnet"),
		row("boot_image", PoolScope, template, Must, "The boot image, pinned or taken from the release"),
		row("platform_config", PoolScope, template, Must, "Any other setting of the machine template, such as disks"),
		row(api.InputHAProxyAnnotation, PoolScope, haproxy, MustNot, "The pool's own HAProxy image, which overrides all others"),
		row(api.InputReleaseHAProxy, PoolScope, haproxy, MustNot, "The HAProxy image in the pool's release; reaches pools without shared ingress"),
		row(api.InputKubeletConfigName, PoolScope, 0, MustNot, "The name of the ConfigMap that holds kubelet_config"),
		row(api.InputConfigMissing, PoolScope, 0, MustNot, "spec.config names a ConfigMap that does not exist, which halts the pool"),
		row("release_image", PoolScope, 0, MustNot, "Another image of the same release"),
		row("node_labels", PoolScope, 0, MustNot, "Labels for the pool's nodes"),
		row("taints", PoolScope, 0, MustNot, "Taints for the pool's nodes"),
		row("resource_tags", PoolScope, 0, MustNot, "AWS resource tags"),

		row(api.InputSSHKey, ClusterScope, config, Must, "The SSH key, by way of a core ConfigMap"),
		row(api.InputImageSources, ClusterScope, config, Must, "Image content sources, by way of a core ConfigMap"),
		row(api.InputProxy, ClusterScope, config, Must, "An HTTPS proxy, which carries API traffic in place of HAProxy"),
		row(api.InputHTTPProxy, ClusterScope, global, Must, "An HTTP proxy"),
		row("image_config", ClusterScope, global, Must, "The cluster's image configuration"),
		tls,
		row("pull_secret_name", ClusterScope, config, Must, "The pull secret's name"),
		row("trust_bundle_name", ClusterScope, config, Must, "The additional trust bundle's name"),
		row(api.InputPullSecretContent, ClusterScope, 0, Either, "The pull secret's content"),
		row(api.InputTrustBundleContent, ClusterScope, 0, Either, "The additional trust bundle's content"),
		row(api.InputAPIAddress, ClusterScope, haproxy, Either, "The address at which nodes reach the API server"),
		row(api.InputEndpointAccess, ClusterScope, haproxy, Either, "Public or private endpoint access"),
		row(api.InputSharedIngressAddress, ClusterScope, haproxy, Either, "The shared ingress's address; reaches shared_ingress clusters"),
		row(api.InputMachineNetwork, ClusterScope, api.FullHash, Either, "Feeds the computed no-proxy list; reaches clusters with a proxy"),
		row(api.InputSharedIngress, ClusterScope, haproxy, MustNot, "The cluster uses shared ingress, as public managed Azure does"),
		row(api.InputCPOImage, ClusterScope, haproxy, MustNot, "The control-plane operator's image, which moves with the cluster's release unless it is set; reaches clusters with an HTTPS proxy"),
		row(api.InputLegacyHAProxy, ClusterScope, config, MustNot, "The HAProxy ConfigMap that an old control-plane operator writes"),
		row(api.InputCoreRendering, ClusterScope, config, MustNot, "How the control-plane operator renders the core ConfigMaps"),
		row(api.InputSecurityGroup, ClusterScope, template, MustNot, "The control-plane operator adds a default AWS security group"),
		row("cluster_config", ClusterScope, 0, MustNot, "Cluster configuration that nodes do not use, such as OAuth or auditing"),
		row("ignition_endpoint", ClusterScope, 0, MustNot, "The ignition server's address or CA"),

		row(api.InputHAProxyImage, OperatorScope, haproxy, MustNot, "The operator's HAProxy image; reaches shared_ingress clusters"),
		row(api.InputRegistryOverride, OperatorScope, haproxy, MustNot, "A registry override, which rewrites the HAProxy image"),
		row("manifest_rendering", OperatorScope, config, MustNot, "How the operator serialises manifests"),
		row(api.InputImmutableSources, OperatorScope, 0, MustNot, "Source ConfigMaps are immutable; going from true to false starts their migration"),

		row(api.InputWindowsUserData, WindowsScope, 0, Must, "The template of the Windows user data"),
		row(api.InputWindowsKey, WindowsScope, 0, Must, "The private key with which WMCO reaches instances"),
	}
}
