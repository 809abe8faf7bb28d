package hypershift

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/scenarios/internal/lazy"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// A Halt is why the NodePool controller stops short of a rollout. The zero value is no halt.
type Halt struct {
	// Condition is what the NodePool shows. It is empty if the error is only logged.
	Condition string
	Why       string
}

// The conditions that halts show.
const (
	InvalidManagement = "UpdateManagementEnabled=False"
	InvalidRelease    = "ValidReleaseImage=False"
	InvalidConfig     = "ValidMachineConfig=False"
	InvalidTuning     = "ValidTuningConfig=False"
	InvalidTemplate   = "ValidMachineTemplate=False"
)

// TooOld is the halt of a pool whose release is [BeforeOldest].
var TooOld = Halt{InvalidRelease, "HyperShift supports no release before 4.14"}

// BeforeOldest reports whether a release is known, and older than upstream's MinSupportedVersion.
func BeforeOldest(r api.Release) bool {
	return r != api.Release{} && (r.Major < 4 || r.Major == 4 && r.Minor < 14)
}

// A State is what the controller sees when it reconciles a pool.
type State struct {
	Pool, Cluster Object
	// Running and Release are what the pool runs and is asked to run. Each is zero if nothing tells.
	Running, Release api.Release
	Runc             bool // some config asks for runc
	ParsesProxy      bool // the controller reads the HTTPS proxy, whether or not API traffic takes it
}

var digitsOrPercentage = lazy.Regexp(`^-?\d+%?$`)

// scalable follows GetScaledValueFromIntOrPercent, to which a string is a percentage or an error.
func scalable(n *tree.Node) bool {
	return digitsOrPercentage().MatchString(n.Text) && (!n.Quoted || strings.HasSuffix(n.Text, "%"))
}

// halts is in the order of the controller's reconcile. Those of ConfigMaps and Secrets need more than a State.
var halts = []struct {
	Halt
	holds func(s State) bool
}{
	// metav1.Duration's UnmarshalJSON
	{Halt{"", "the operator cannot decode the NodePool, as nodeDrainTimeout or nodeVolumeDetachTimeout is no duration such as 90m"}, func(s State) bool {
		return slices.ContainsFunc([]string{"nodeDrainTimeout", "nodeVolumeDetachTimeout"}, func(path string) bool {
			_, err := time.ParseDuration(s.Pool.Text(path))
			return s.Pool.has(path) && err != nil
		})
	}},
	// validateManagement
	{Halt{InvalidManagement, "management.replace names no strategy"}, func(s State) bool {
		return s.Pool.Text("management.upgradeType") == "Replace" && s.Pool.Text("management.replace.strategy") == ""
	}},
	{Halt{InvalidManagement, "the strategy RollingUpdate needs management.replace.rollingUpdate"}, func(s State) bool {
		return s.Pool.Text("management.upgradeType") == "Replace" && s.Pool.Text("management.replace.strategy") == "RollingUpdate" &&
			!s.Pool.has("management.replace.rollingUpdate")
	}},
	// IsValidReleaseVersion; the model has its other rules
	{TooOld, func(s State) bool {
		return BeforeOldest(s.Release) && (s.Release.Major < 4 || s.Cluster.annotation("skip-release-image-validation") == nil)
	}},
	{Halt{InvalidRelease, "a cluster with OpenShiftSDN allows its pools no minor upgrade"}, func(s State) bool {
		return s.Cluster.Text("networking.networkType") == "OpenShiftSDN" && s.Cluster.annotation("skip-release-image-validation") == nil &&
			s.Running.Major > 0 && s.Release.Stream() > s.Running.Stream()
	}},
	// GetRHELStream
	{Halt{InvalidConfig, "the OS stream rhel-10 needs release 5.0 or later"}, func(s State) bool {
		return s.Pool.Text("osImageStream.name") == "rhel-10" && s.Release.Major == 4
	}},
	{Halt{InvalidConfig, "the OS stream rhel-10 has no runc, which a ContainerRuntimeConfig asks for"}, func(s State) bool {
		return s.Pool.Text("osImageStream.name") == "rhel-10" && s.Runc
	}},
	// urlWithPort
	{Halt{"", "the HostedCluster's httpsProxy is no URL with a scheme"}, func(s State) bool {
		if !s.ParsesProxy {
			return false
		}
		proxy, err := url.Parse(s.Cluster.Text("configuration.proxy.httpsProxy"))
		return err != nil || proxy.Scheme == ""
	}},
	// getAdditionalTrustBundle
	{Halt{"", "the HostedCluster's additionalTrustBundle names no ConfigMap"}, func(s State) bool {
		return s.Cluster.has("additionalTrustBundle") && s.Cluster.Text("additionalTrustBundle.name") == ""
	}},
	// kubevirt.PlatformValidation
	{Halt{InvalidConfig, "a persistent root volume needs rootVolume.persistent"}, func(s State) bool {
		return s.Pool.Text("platform.kubevirt.rootVolume.type") == "Persistent" && !s.Pool.has("platform.kubevirt.rootVolume.persistent")
	}},
	{Halt{InvalidConfig, "attachDefaultNetwork is false, and there are no additionalNetworks"}, func(s State) bool {
		return s.Pool.Text("platform.kubevirt.attachDefaultNetwork") == "false" && len(manifest.Items(s.Pool.spec, "platform.kubevirt.additionalNetworks")) == 0
	}},
	// applyJsonPatches
	{Halt{InvalidTemplate, errNoPatch.Error()}, func(s State) bool {
		_, err := Patches(s.Pool, s.Cluster)
		return err != nil
	}},
	// azureMachineTemplateSpec
	{Halt{"", "the pool names no Azure image, and releases before 4.20 bring none"}, func(s State) bool {
		return s.Pool.has("platform.azure.image") && !s.Pool.has("platform.azure.image.imageID") && !s.Pool.has("platform.azure.image.azureMarketplace") &&
			s.Release.Major == 4 && s.Release.Minor < 20
	}},
	// getInPlaceMaxUnavailable
	{Halt{"", "management.inPlace.maxUnavailable is no percentage, nor a number without quotes"}, func(s State) bool {
		limit := s.Pool.at("management.inPlace.maxUnavailable")
		return s.Pool.Text("management.upgradeType") == "InPlace" && limit != nil && !scalable(limit)
	}},
}

// Halt returns the first rule that the state breaks.
func (s State) Halt() Halt {
	for _, rule := range halts {
		if rule.holds(s) {
			return rule.Halt
		}
	}
	return Halt{}
}

// LosesPlatform is the halt of a pool whose edit takes out the block from which its template is built.
// It looks at the edit, since a manifest that was cut down for a plan may never have had the block.
func LosesPlatform(old, updated Object) Halt {
	platform := updated.platform()
	if path := "platform." + platform; templateRules[platform] != nil && old.has(path) && !updated.has(path) {
		return Halt{Why: "the pool has no spec." + path + " to build machines from"}
	}
	return Halt{}
}

// DefaultStream follows GetRHELStream. NewConfigGenerator hashes a pool's stream only if it is another.
func (s State) DefaultStream() string {
	if s.Release.Major >= 5 && !s.Runc {
		return "rhel-10"
	}
	return "rhel-9"
}

// Tunes follows IsNodeTuningCapabilityEnabled. Without it, nobody reads tuningConfig or counts KubeletConfigs.
func Tunes(cluster Object) bool {
	for _, capability := range manifest.Items(cluster.spec, "capabilities.disabled") {
		if capability.Text == "NodeTuning" {
			return false
		}
	}
	return true
}
