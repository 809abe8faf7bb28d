package document

import (
	"slices"
	"strings"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/scenarios/internal/text"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// Platforms lists HyperShift's platforms.
func Platforms() []api.Platform {
	return []api.Platform{api.AWS, "azure", api.KubeVirt, "agent", "openstack", "gcp", "ibmcloud", "powervs", "none"}
}

// readPlatform takes any name, since HyperShift gains platforms, except what looks like a slip
// for a known one. Whoever compiles a platform must call [compiler.warnOfPlatform].
func readPlatform(n *tree.Node, _ tag) (api.Platform, error) {
	s, err := readString(n, tag{"name"})
	if err != nil {
		return "", err
	}
	platform, err := text.Choose("platform", s, Platforms())
	// Nearness to a short name such as "aws" or "gcp" is often chance.
	const shortName = 4
	if err != nil && len(text.Nearest(s, Platforms())) <= shortName {
		return api.Platform(strings.ToLower(s)), nil
	}
	return platform, n.Wrap(err)
}

// warnOfPlatform warns if the platform under key is not HyperShift's, and says what comes of that.
func (c *compiler) warnOfPlatform(t Table, key string, platform api.Platform, outcome string) {
	if isUnknown(platform) {
		c.warn(t, key, "HyperShift has no platform %q; %s", platform, outcome)
	}
}

func isUnknown(platform api.Platform) bool {
	return platform != "" && !slices.Contains(Platforms(), platform)
}
