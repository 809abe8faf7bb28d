package inputs

import "github.com/rollsim/rollsim/model/api"

// An Invalid is a reason for which the operator will not act on a pool. Its value is
// what the pool's status then says.
type Invalid string

// The reasons.
const (
	ConfigMissing    Invalid = "spec.config names a ConfigMap that does not exist"
	ReleaseTooOld    Invalid = "its release is older than 4.14"
	ReleaseAhead     Invalid = "its release is a minor version ahead of the control plane"
	ReleaseDowngrade Invalid = "its release is a minor version below the one it has reached"
)

// ScalesFromZero reports whether an autoscaled pool on this platform may have no nodes.
func ScalesFromZero(platform api.Platform) bool { return platform == api.AWS || platform == "azure" }

// Refusal is upstream's IsValidReleaseVersion: why the operator will not act on
// a pool's release, or "".
func Refusal(wanted, current, controlPlane api.Release) Invalid {
	switch {
	case wanted.Stream() < 14:
		return ReleaseTooOld
	case wanted.Stream() > controlPlane.Stream():
		return ReleaseAhead
	case current != api.Release{} && wanted.Stream() < current.Stream():
		return ReleaseDowngrade
	}
	return ""
}
