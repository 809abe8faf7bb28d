package inputs

import (
	"slices"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/sim/kube"
)

const clusterConfig = "cluster_config"

var (
	content       = []string{api.InputPullSecretContent, api.InputTrustBundleContent}
	configuration = []string{api.InputProxy, api.InputHTTPProxy, "image_config", "tls_profile", clusterConfig}

	// readWhenRendering feed no hash, and are as old as the payload that the ignition server holds.
	readWhenRendering = append(slices.Clip(content), clusterConfig)
	// fixed feed no hash and never follow an edit: a token keeps the release image that it was
	// created with, and the others are nothing that a machine is built from.
	fixed = []string{"release_image", api.InputKubeletConfigName, api.InputConfigMissing, api.InputImmutableSources}
)

// Content hashes a cluster's pull secret and trust bundle.
func Content(cluster *api.HostedCluster) api.Hash { return hash(cluster, content) }

// Configuration hashes a cluster's spec.configuration, whether or not nodes use it.
func Configuration(cluster *api.HostedCluster) api.Hash { return hash(cluster, configuration) }

func hash(cluster *api.HostedCluster, names []string) api.Hash {
	values := make([]string, len(names))
	for i, name := range names {
		values[i] = cluster.Spec.Inputs.Get(name)
	}
	return api.HashOf(values...)
}

// Refreshed returns a token's config with the present values of the inputs that feed no hash and that
// the operator keeps up to date: upstream's cloud config, ignition endpoint, labels, taints and tags,
// and any that a scenario declares.
func (c *Catalog) Refreshed(config, present kube.Map) kube.Map {
	if config == present {
		return config
	}
	follows := func(name string) bool {
		return c.Describe(name).Feeds == 0 && !slices.Contains(readWhenRendering, name) && !slices.Contains(fixed, name)
	}
	if !slices.ContainsFunc(config.Differences(present), follows) {
		return config
	}
	return config.Filter(func(name string) bool { return !follows(name) }).Merge(present.Filter(follows))
}

// Rendered returns a token's payload with what the ignition server has read from the cluster itself.
func Rendered(payload kube.Map, cluster *api.HostedCluster) kube.Map {
	for _, name := range readWhenRendering {
		if value := cluster.Spec.Inputs.Get(name); value != payload.Get(name) {
			payload = payload.With(name, value)
		}
	}
	return payload
}
