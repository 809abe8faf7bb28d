package apply

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/scenarios/internal/manifest"
	"github.com/rollsim/rollsim/scenarios/internal/tree"
)

// One Cluster's spec in both versions.
const (
	oldLayout = `
  controlPlaneRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlane, name: cp}
  topology:
    class: standard
    classNamespace: classes
    version: v1.34.2
    controlPlane: {nodeDrainTimeout: 60s}
    workers:
      machineDeployments:
      - {name: web, nodeDrainTimeout: 600s, strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 2, deletePolicy: Oldest}}}`
	newLayout = `
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: cp}
  topology:
    classRef: {name: standard, namespace: classes}
    version: v1.34.2
    controlPlane: {deletion: {nodeDrainTimeoutSeconds: 60}}
    workers:
      machineDeployments:
      - name: web
        deletion: {nodeDrainTimeoutSeconds: 600, order: Oldest}
        rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 2}}}`
)

func clusterIn(t *testing.T, version, spec string) (cluster *tree.Node) {
	t.Helper()
	source := "apiVersion: " + version + "\nkind: Cluster\nmetadata: {name: shop}\nspec: " + spec
	require.NoError(t, manifest.Read("cluster.yaml", []byte(source), func(n *tree.Node) { cluster = n }))
	return cluster
}

func TestClusterConvertsBothWays(t *testing.T) {
	layouts := map[string]string{v1beta1: oldLayout, v1beta2: newLayout}
	for from, to := range map[string]string{v1beta1: v1beta2, v1beta2: v1beta1} {
		cluster := clusterIn(t, from, layouts[from])
		require.True(t, convert(cluster, to))
		assert.Equal(t, manifest.Digest(clusterIn(t, to, layouts[to])), manifest.Digest(cluster), "to %s", to)
	}
}

func TestClusterMergesAcrossVersions(t *testing.T) {
	wanted := clusterIn(t, v1beta1, "{topology: {class: larger, version: v1.35.0}}")
	merged := mergeVersions(clusterIn(t, v1beta2, newLayout), nil, wanted)
	require.NotNil(t, merged)
	assert.Equal(t, v1beta2, manifest.Text(merged, "apiVersion"))
	assert.Equal(t, "v1.35.0", manifest.Text(merged, "spec.topology.version"))
	assert.Equal(t, "larger", manifest.Text(merged, "spec.topology.classRef.name"))
	assert.Equal(t, "classes", manifest.Text(merged, "spec.topology.classRef.namespace"))
	assert.Nil(t, manifest.At(merged, "spec.topology.class"))
}

func TestClusterThatCannotBeConvertedIsNotMerged(t *testing.T) {
	live := clusterIn(t, v1beta2, newLayout+"\n        healthCheck: {enabled: true}")
	assert.Nil(t, mergeVersions(live, nil, clusterIn(t, v1beta1, "{topology: {version: v1.35.0}}")))
}
