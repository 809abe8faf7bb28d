package clusterapi

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/host"
	"github.com/rollsim/rollsim/sim/kube"
)

// This is scenarios/found/leaked-inframachine.toml, played here since no event tells of what it leaks.
func TestLeakedInfraMachine(t *testing.T) {
	manifest := engine.Manifest{
		Replicas: 1, MaxSurge: api.Amount{N: 1}, Template: engine.Template{Version: "v1.33.0", Bootstrap: "a", Infrastructure: "a"},
	}
	edited := manifest
	edited.Template.Infrastructure = "larger"
	fail := func(id int, verb kube.Verb, resource spec.Resource, count int) engine.Input {
		return engine.Input{Kind: engine.BeginFault, Fault: engine.Fault{
			ID: id, Kind: spec.APIErrors, Error: spec.Unavailable, Pools: []int{0},
			Controller: "machineset", Verb: verb, Resource: resource, Count: count,
		}}
	}
	definitions, err := crds()
	require.NoError(t, err)
	r := newRun(engine.Setup{
		Clusters:   []engine.Cluster{{Name: "c", Version: "v1.33.0", Preflight: "off"}},
		Pools:      []engine.Pool{{Name: "workers", Manifest: &manifest}},
		APILatency: engine.Quantiles{time.Millisecond}, CacheLag: engine.Quantiles{time.Millisecond},
	})
	left := map[string]int{}
	script := func(ctx context.Context, user client.Client) error {
		r.user = user
		if _, err := r.settle(ctx); err != nil {
			return err
		}
		inputs := []engine.Input{
			fail(0, kube.Create, "machine", 1), fail(1, kube.Delete, "", 2), {Kind: engine.ApplyPool, Name: "workers", Manifest: edited},
		}
		if err := r.runUntilQuiet(ctx, inputs); err != nil {
			return err
		}
		time.Sleep(30 * time.Minute) // three resyncs
		for _, kind := range []providerKind{infraMachine, bootstrapConfig} {
			var all unstructured.UnstructuredList
			all.SetGroupVersionKind(kind.named("", "").GroupVersionKind().GroupVersion().WithKind(kind.kind + "List"))
			if err := user.List(ctx, &all); err != nil {
				return err
			}
			for _, object := range all.Items {
				if owner := object.GetOwnerReferences()[0]; owner.Kind == "MachineSet" {
					t.Logf("%s %s has no Machine, and still belongs to MachineSet %s", kind.kind, object.GetName(), owner.Name)
					left[kind.kind]++
				}
			}
		}
		return nil
	}
	_, err = host.Run(r.world(definitions, script), 1)
	require.NoError(t, err)
	assert.Equal(t, map[string]int{infraMachine.kind: 1, bootstrapConfig.kind: 1}, left)
}
