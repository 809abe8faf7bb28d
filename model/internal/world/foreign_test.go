package world_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/internal/objects"
	"github.com/rollsim/rollsim/model/internal/script"
	"github.com/rollsim/rollsim/model/internal/world"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios"
	"github.com/rollsim/rollsim/sim/kube"
)

// runWithForeignObject runs a scenario of one pool, in which plant makes, half an
// hour in, an object that no scenario can.
func runWithForeignObject(t *testing.T, source, policy string, plant func(*world.World, *kube.Scope)) (*world.World, *record.Outcome) {
	t.Helper()
	loaded, err := scenarios.Parse("test.toml", []byte(source), scenarios.LoadOptions{Policies: []string{policy}})
	require.NoError(t, err)
	variant := &loaded.Variants[0]
	s, err := script.New(variant.World)
	require.NoError(t, err)
	w := world.New(s, world.Options{Seed: 1, Policies: variant.Policies})
	t.Cleanup(w.Close)
	require.NoError(t, w.Start())
	scopes := w.Server.Scopes()
	pool := scopes[len(scopes)-1]
	w.Kernel.At(30*time.Minute, func() { plant(w, pool) })
	outcome, err := w.Finish()
	require.NoError(t, err)
	return w, outcome
}

// The unit test of HyperShift PR 8890 gives its pool a second source, which no valid pool has.
func TestASecondSourceHidesTheGapFromTheFollowUp(t *testing.T) {
	// The operator, which would remove the second source, is away while the first is absent.
	const source = `
		cluster = [{ name = "c", release = "4.22.0", pool = [{ name = "p", replicas = 1, inputs = { kubelet_config = "a" } }] }]
		fault = [
			{ kind = "restart", at = "29m", down = "10m", process = "hypershift-operator" },
			{ kind = "delete", at = "31m", resource = "source-configmap", count = 1 }]`
	for policy, gaps := range map[string]int64{
		"delete-when-absent": 1, "keep-mirrored": 0, "keep-while-pool-exists": 0, "keep-while-pool-has-source": 0, "declared-intent": 0,
	} {
		_, outcome := runWithForeignObject(t, source, "mirror="+policy, func(w *world.World, pool *kube.Scope) {
			objects.Add(w.Outside, api.SourceConfigs, &api.MirroredConfig{
				Meta: kube.Meta{Key: kube.Key{Scope: pool, Name: "second"}}, Marks: api.MirrorMarks{Kubelet: true},
			})
		})
		assert.Equal(t, gaps, outcome.Metrics[record.ConfigGaps], policy)
	}
}

func TestOnlyTheOwnershipGuardSparesAStrangersConfigMap(t *testing.T) {
	const source = `
		cluster = [{ name = "c", release = "4.22.0", pool = [{ name = "p", replicas = 1 }] }]
		change = [{ at = "1h", set = { kubelet_config = "ours" } }]`
	for policy, data := range map[string]string{
		"delete-when-absent": "ours",
		"keep-mirrored":      "theirs", "keep-while-pool-exists": "theirs", "keep-while-pool-has-source": "theirs", "declared-intent": "theirs",
	} {
		key := kube.Key{Name: "kubelet-p"}
		w, outcome := runWithForeignObject(t, source, "mirror="+policy, func(w *world.World, pool *kube.Scope) {
			key.Scope = pool
			objects.Add(w.Outside, api.GuestConfigs, &api.MirroredConfig{Meta: kube.Meta{Key: key, Immutable: true}, Spec: api.MirrorData{Config: "theirs"}})
		})
		assert.Equal(t, data, api.GuestConfigs.Get(w.Outside, key).Spec.Config, policy)
		assert.Equal(t, data == "theirs", outcome.Metrics[record.ConfigGaps] > 0, "%s: the copy cannot be written while the stranger's stays", policy)
	}
}

// The first gate of WMCO PR 4155 labels a Node that no controller will ever replace.
func TestANodeWithoutAMachineKeepsTheUpgradeLabel(t *testing.T) {
	const source = `
		timing = { cache_lag = "1ms" }
		windows = [{ name = "w", machine_sets = [{ name = "b", replicas = 2 }] }]
		change = [{ at = "1h", set = { windows_user_data = "b" } }]`
	for policy, leaks := range map[string]bool{"per-machineset": false, "cluster-label": true, "cluster-label-rollback": true, "ledger": false} {
		key := kube.Key{Name: "a-stray"} // it is listed first
		w, outcome := runWithForeignObject(t, source, "windows="+policy, func(w *world.World, pool *kube.Scope) {
			nodes, _ := api.WindowsNodes.List(w.Outside, pool)
			key.Scope = pool
			objects.Add(w.Outside, api.WindowsNodes, &api.WindowsNode{Meta: kube.Meta{Key: key}, Marks: nodes[0].Marks, Status: nodes[0].Status})
		})
		assert.Equal(t, leaks, api.WindowsNodes.Get(w.Outside, key).Marks.Upgrading, policy)
		assert.Equal(t, map[bool]int64{false: 2, true: 0}[leaks], outcome.Metrics[record.NodesDisrupted], policy)
	}
}
