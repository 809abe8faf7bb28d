package hypershift

import (
	"slices"
	"strings"

	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// A fieldDefault is what the API server gives a field that is absent from a parent that is there.
type fieldDefault struct {
	path  string
	value *tree.Node
}

// defaults reads lines of "PATH: YAML". A parent must come before its fields.
func defaults(lines string) (all []fieldDefault) {
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		path, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		err := manifest.Read("", []byte("value: "+value), func(n *tree.Node) { all = append(all, fieldDefault{path, n.Get("value")}) })
		if err != nil {
			panic(err) // the lines are constants
		}
	}
	return all
}

// The CRDs' defaults, from the +kubebuilder:default markers of api/hypershift/v1beta1.
var (
	poolDefaults = defaults(`
		arch: amd64
		management.autoRepair: false
		management.replace: {strategy: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
		platform.azure.diagnostics.storageAccountType: Disabled
		platform.azure.encryptionAtHost: Enabled
		platform.azure.image.azureMarketplace.imageGeneration: Gen2
		platform.gcp.bootDisk.diskSizeGB: 64
		platform.gcp.bootDisk.diskType: pd-balanced
		platform.gcp.provisioningModel: Standard
		platform.kubevirt.attachDefaultNetwork: true
		platform.kubevirt.compute: {cores: 2}
		platform.kubevirt.compute.memory: 8Gi
		platform.kubevirt.compute.qosClass: Burstable
		platform.kubevirt.networkInterfaceMultiqueue: Enable
		platform.kubevirt.rootVolume: {persistent: {}}
		platform.kubevirt.rootVolume.cacheStrategy.type: None
		platform.kubevirt.rootVolume.persistent.size: 32Gi
		platform.kubevirt.rootVolume.type: Persistent
		platform.powervs.imageDeletePolicy: delete
		platform.powervs.memoryGiB: 32
		platform.powervs.processorType: shared
		platform.powervs.processors: "0.5"
		platform.powervs.storageType: tier1
		platform.powervs.systemType: s922`)
	clusterDefaults = defaults(`
		capabilities: {}
		controllerAvailabilityPolicy: HighlyAvailable
		etcd: {managementType: Managed, managed: {storage: {type: PersistentVolume, persistentVolume: {}}}}
		etcd.managed.storage.persistentVolume.size: 8Gi
		infrastructureAvailabilityPolicy: SingleReplica
		issuerURL: https://kubernetes.default.svc
		networking: {}
		networking.clusterNetwork: [{cidr: 10.132.0.0/14}]
		networking.networkType: OVNKubernetes
		networking.serviceNetwork: [{cidr: 172.31.0.0/16}]
		olmCatalogPlacement: management
		platform.aws.endpointAccess: Public
		platform.aws.multiArch: false
		platform.azure.cloud: AzurePublicCloud
		platform.azure.resourceGroup: default
		platform.gcp.endpointAccess: Private
		platform.kubevirt.storageDriver.type: Default`)
)

// A transition is a CEL rule of the CRDs that compares fields with their old values, either of which may be nil.
type transition struct {
	paths   []string
	why     string
	refuses func(old, updated *tree.Node) bool
}

// changed is "self == oldSelf", which the API server checks only if both objects have the field.
func changed(old, updated *tree.Node) bool {
	return old != nil && updated != nil && !equal(old, updated)
}

func removed(old, updated *tree.Node) bool { return old != nil && updated == nil }

const ovn = "operatorConfiguration.clusterNetworkOperator.ovnKubernetesConfig"

var transitions = map[string][]transition{
	"NodePool": {
		{strings.Fields("arch clusterName management.upgradeType platform.type platform.azure.subnetID"), "is immutable", changed},
		{[]string{"osImageStream"}, "cannot be removed once it is set", removed},
		{[]string{"osImageStream.name"}, "cannot go back from rhel-10", func(old, updated *tree.Node) bool {
			return manifest.TextOf(old) == "rhel-10" && manifest.TextOf(updated) == "rhel-9"
		}},
	},
	"HostedCluster": {
		{slices.Concat(
			strings.Fields("capabilities configuration.ingress.domain controllerAvailabilityPolicy dns.baseDomainPrefix fips issuerURL olmCatalogPlacement platform.type services"),
			below("etcd", "managementType managed.storage.persistentVolume.storageClassName managed.storage.restoreSnapshotURL"),
			below("networking", "allocateNodeCIDRs apiServer.advertiseAddress apiServer.port clusterNetwork machineNetwork serviceNetwork"),
			below("operatorConfiguration.clusterNetworkOperator", "disableMultiNetwork"),
			below(ovn, "mtu v4InternalSubnet v6InternalSubnet ipv6.internalJoinSubnet ipv6.internalTransitSwitchSubnet"),
			below("platform.azure", "location resourceGroup securityGroupID subnetID subscriptionID vnetID"),
			below("platform.azure.private", "type privateLink.natSubnetID swift.podNetworkInstance"),
			below("platform.gcp", "networkConfig.network networkConfig.privateServiceConnectSubnet project region workloadIdentity"),
			below("platform.kubevirt", "baseDomainPassthrough credentials.infraKubeConfigSecret credentials.infraNamespace generateID storageDriver"),
		), "is immutable", changed},
		{[]string{"etcd.managed.storage.persistentVolume.size"}, "is immutable", func(old, updated *tree.Node) bool {
			return changed(old, updated) && quantity(old.Text) != quantity(updated.Text)
		}},
		{strings.Fields("clusterID infraID dns.baseDomain dns.privateZoneID dns.publicZoneID"), "is immutable once it is set",
			func(old, updated *tree.Node) bool { return manifest.TextOf(old) != "" && changed(old, updated) }},
		{slices.Concat(
			strings.Fields("secretEncryption configuration.apiServer.tlsAdherence platform.azure.topology platform.kubevirt.generateID "+ovn),
			below(ovn, "mtu ipv6 v4InternalSubnet v6InternalSubnet ipv6.internalJoinSubnet ipv6.internalTransitSwitchSubnet"),
		), "cannot be removed once it is set", removed},
		{strings.Fields("etcd.managed.shards etcd.unmanaged.shards etcd.managed.storage.restoreSnapshotURL platform.azure.private secretEncryption.kms.azure.kms"),
			"cannot be added or removed", func(old, updated *tree.Node) bool { return (old == nil) != (updated == nil) }},
		{[]string{"platform.azure.topology"}, "cannot change between public and private", func(old, updated *tree.Node) bool {
			return changed(old, updated) && (old.Text == "Public" || updated.Text == "Public")
		}},
		{[]string{"configuration.featureGate.featureSet"}, "cannot be changed from a set that allows no upgrade", func(old, updated *tree.Node) bool {
			return changed(old, updated) && strings.HasSuffix(old.Text, "NoUpgrade")
		}},
	},
}

func below(parent, fields string) []string {
	paths := strings.Fields(fields)
	for i := range paths {
		paths[i] = parent + "." + paths[i]
	}
	return paths
}

// Refusal says why the API server would not turn one object of a kind into another, or is empty.
// It checks only what may not change; the rest of the schema is left to the server.
func Refusal(kind string, old, updated Object) string {
	if updated.Replaces(old) || equal(old.spec, updated.spec) {
		return ""
	}
	// The operator fills these in, so a manifest that has never been stored need not have them.
	for _, path := range []string{"clusterID", "infraID"} {
		if updated.uid != "" && removed(old.at(path), updated.at(path)) {
			return "spec." + path + " cannot be removed once it is set"
		}
	}
	for _, rule := range transitions[kind] {
		for _, path := range rule.paths {
			// A rule sits on its field or on the parent, so it lapses with the parent.
			if i := strings.LastIndexByte(path, '.'); i >= 0 && (!old.has(path[:i]) || !updated.has(path[:i])) {
				continue
			}
			exempt := path == "services" && updated.platform() == "ibmcloud"
			if !exempt && rule.refuses(old.at(path), updated.at(path)) {
				return "spec." + path + " " + rule.why
			}
		}
	}
	return ""
}

// InertClusterFields lists the fields of a HostedCluster that reach no hash, or do so only by way of a [Template].
var InertClusterFields = slices.Concat(
	strings.Fields(`autoNode autoscaling auditWebhook capabilities channel clusterID controllerAvailabilityPolicy dns etcd fips
		infrastructureAvailabilityPolicy issuerURL kubeAPIServerDNSName labels monitoring nodeSelector olmCatalogPlacement
		operatorConfiguration secretEncryption serviceAccountSigningKey tolerations updateService`),
	below("networking", "allocateNodeCIDRs apiServer.allowedCIDRBlocks clusterNetwork networkType serviceNetwork"),
	below("platform.agent", "agentNamespace"),
	below("platform.aws", `additionalAllowedPrincipals cloudProviderConfig multiArch region resourceTags rolesRef serviceEndpoints
		sharedVPC terminationHandlerQueueURL`),
	below("platform.azure", `azureAuthenticationConfig.managedIdentities azureAuthenticationConfig.workloadIdentities cloud
		containerRegistry location resourceGroup securityGroupID subnetID subscriptionID tenantID vnetID`),
	below("platform.gcp", "endpointAccess networkConfig project region resourceLabels workloadIdentity"),
	below("platform.kubevirt", "baseDomainPassthrough generateID storageDriver"),
	below("platform.openstack", "disableExternalNetwork externalNetwork ingressFloatingIP managedSubnets network networkMTU router subnets tags"),
	below("platform.powervs", `accountID cisInstanceCRN imageRegistryOperatorCloudCreds ingressOperatorCloudCreds kubeCloudControllerCreds
		nodePoolManagementCreds resourceGroup serviceInstanceID storageOperatorCloudCreds subnet vpc zone`),
)

// PlatformFields lists the fields of a NodePool's platform that [MachineTemplate] knows.
var PlatformFields = slices.Concat(
	below("platform.agent", "agentLabelSelector"),
	below("platform.aws", "ami imageType instanceProfile instanceType placement resourceTags rootVolume securityGroups subnet"),
	below("platform.azure", "availabilityZone diagnostics encryptionAtHost image osDisk subnetID vmSize"),
	below("platform.gcp", "bootDisk image machineType networkTags onHostMaintenance provisioningModel resourceLabels serviceAccount subnet zone"),
	below("platform.kubevirt", "additionalNetworks attachDefaultNetwork compute hostDevices networkInterfaceMultiqueue nodeSelector rootVolume"),
	below("platform.openstack", "additionalPorts availabilityZone flavor imageName"),
	below("platform.powervs", "image imageDeletePolicy memoryGiB processorType processors storageType systemType"),
)
