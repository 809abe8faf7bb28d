package clusterapi

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/sim/host"
)

// upstreamCRDs is [crds] with upstream's own files, at the version that the controllers use.
func upstreamCRDs(t *testing.T) []*apiextensionsv1.CustomResourceDefinition {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api").Output()
	require.NoError(t, err)
	all := providerCRDs()
	for _, kind := range upstreamKinds {
		name := clusterv1.GroupVersion.Group + "_" + pluralOf(kind) + ".yaml"
		text, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(module)), "config", "crd", "bases", name))
		require.NoError(t, err)
		crd := &apiextensionsv1.CustomResourceDefinition{}
		require.NoError(t, yaml.Unmarshal(text, crd))
		crd.Spec.Versions = slices.DeleteFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
			return v.Name != clusterv1.GroupVersion.Version
		})
		all = append(all, crd)
	}
	return all
}

func TestCRDsHaveUpstreamsFieldsAndMergeAlike(t *testing.T) {
	ours, err := crds()
	require.NoError(t, err)
	hasStatus := func(v *apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return v.Subresources != nil && v.Subresources.Status != nil
	}
	for i, upstream := range upstreamCRDs(t) {
		want, got := &upstream.Spec.Versions[0], &ours[i].Spec.Versions[0]
		assert.Equal(t, upstream.Name, ours[i].Name)
		assert.Equal(t, upstream.Spec.Scope, ours[i].Spec.Scope, upstream.Name)
		assert.Equal(t, hasStatus(want), hasStatus(got), upstream.Name)
		assertSameShape(t, upstream.Spec.Names.Kind, want.Schema.OpenAPIV3Schema, got.Schema.OpenAPIV3Schema)
	}
}

func assertSameShape(t *testing.T, path string, want, got *jsonSchema) {
	shape := func(s *jsonSchema) []any {
		return []any{s.Type, s.XIntOrString, s.Default, s.Nullable, s.XMapType, ptr.Deref(s.XListType, "atomic"), s.XListMapKeys}
	}
	if !assert.Equal(t, shape(want), shape(got), path) || ptr.Deref(got.XPreserveUnknownFields, false) {
		return
	}
	require.Equal(t, slices.Sorted(maps.Keys(want.Properties)), slices.Sorted(maps.Keys(got.Properties)), path)
	for name, property := range want.Properties {
		assertSameShape(t, path+"."+name, &property, new(got.Properties[name]))
	}
	if want.Items != nil {
		assertSameShape(t, path+"[]", want.Items.Schema, got.Items.Schema)
	}
	if want.AdditionalProperties != nil {
		assertSameShape(t, path+".*", want.AdditionalProperties.Schema, got.AdditionalProperties.Schema)
	}
}

// Upstream's files also limit values. No write of a rollout may depend on that.
func TestUpstreamsCRDsGiveTheSameHistory(t *testing.T) {
	manifest := engine.Manifest{
		Replicas: 1, MaxSurge: api.Amount{N: 1}, Template: engine.Template{Version: "v1.33.0", Bootstrap: "a", Infrastructure: "a"},
		DrainTimeout: time.Second, AutoRepair: true, MaxUnhealthy: api.Amount{N: 100, Percent: true},
	}
	edited := manifest
	edited.Template.Infrastructure = "larger"
	digest := func(definitions []*apiextensionsv1.CustomResourceDefinition) string {
		r := newRun(engine.Setup{
			Clusters:   []engine.Cluster{{Name: "c", Version: "v1.33.0", Preflight: "on", Topology: true}},
			Pools:      []engine.Pool{{Name: "workers", Manifest: &manifest}},
			APILatency: engine.Quantiles{time.Millisecond}, CacheLag: engine.Quantiles{time.Millisecond},
		})
		result, err := host.Run(r.world(definitions, func(ctx context.Context, user client.Client) error {
			r.user = user
			if _, err := r.settle(ctx); err != nil {
				return err
			}
			err := r.runUntilQuiet(ctx, []engine.Input{{Kind: engine.ApplyPool, Name: "workers", Manifest: edited}})
			time.Sleep(time.Minute) // for the drain to time out
			return err
		}), 1)
		require.NoError(t, err)
		require.Len(t, r.machineHistory, 2, "the rollout made no new machine")
		return result.Digest
	}
	ours, err := crds()
	require.NoError(t, err)
	assert.Equal(t, digest(upstreamCRDs(t)), digest(ours))
}
