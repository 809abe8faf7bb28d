package dump

import (
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/scenarios/internal/document"
	"github.com/rollsim/rollsim/scenarios/internal/lazy"
	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// A PoolStatus is what the operator last said of a pool.
type PoolStatus struct {
	// Shown is false for a manifest, which has no status.
	Shown bool
	// Halted names the condition, if any, that holds the pool back. Its message may quote a config.
	Halted string
	// Running is the last release that all nodes reached, and Target that of the
	// pool's image. Each is zero if the status does not say.
	Running, Target                  api.Release
	UpdatingConfig, UpdatingTemplate bool
	UpdatingVersion                  bool
	// BootImage is the AMI that the release gave it, and Stream the OS stream that its nodes run. Either may be empty.
	BootImage, Stream string
	// Stale is true if the spec has been edited since.
	Stale    bool
	Deleting bool
}

// halting lists the conditions that are false while no rollout can get anywhere.
var halting = []string{
	"UpdateManagementEnabled", "ValidReleaseImage", "IgnitionEndpointAvailable", "ValidArchPlatform", "ValidMachineConfig",
	"ValidPlatformImage", "ValidTuningConfig", "AWSSecurityGroupAvailable", "ValidMachineTemplate", "ValidGeneratedPayload",
}

// inPlaceFailed is the reason of an Updating condition that is false although the update is not done.
const inPlaceFailed = "InplaceUpgradeFailed"

var (
	targetVersion = lazy.Regexp(`Target version: (\S*\w)`)
	bootImage     = lazy.Regexp(`AMI is "(\S+)"`)
)

func poolStatus(n *tree.Node, conditions map[string]condition) PoolStatus {
	version := conditions["UpdatingVersion"]
	status := PoolStatus{
		Shown:            len(conditions) > 0 || manifest.Text(n, "status.version") != "",
		UpdatingVersion:  version.status == "true",
		UpdatingConfig:   conditions["UpdatingConfig"].status == "true",
		UpdatingTemplate: conditions["UpdatingPlatformMachineTemplate"].status == "true",
		Deleting:         manifest.Text(n, "metadata.deletionTimestamp") != "",
	}
	status.Stream = manifest.Text(n, "status.osImageStream.name")
	if m := bootImage().FindStringSubmatch(conditions["ValidPlatformImage"].message); m != nil {
		status.BootImage = m[1]
	}
	generation := manifest.Text(n, "metadata.generation")
	status.Stale = generation != "" && version.generation != "" && version.generation != generation
	status.Running, _ = document.ParseRelease(manifest.Text(n, "status.version")) // zero if there is none
	if m := targetVersion().FindStringSubmatch(version.message); m != nil && status.UpdatingVersion && !status.Stale {
		status.Target, _ = document.ParseRelease(m[1])
	} else if version.status == "false" && !status.Stale && version.reason != inPlaceFailed {
		status.Target = status.Running
	}
	if i := slices.IndexFunc(halting, func(name string) bool { return conditions[name].status == "false" }); i >= 0 {
		status.Halted = halting[i] + "=False"
	} else if version.reason == inPlaceFailed || conditions["UpdatingConfig"].reason == inPlaceFailed {
		status.Halted = inPlaceFailed
	}
	return status
}
