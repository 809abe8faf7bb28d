package explore

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios/internal/document"
)

func TestRandomFleetsAreValidAndVaried(t *testing.T) {
	base, err := document.Parse("s.toml", []byte(`
cluster = [{ name = "empty" }]
explore.takeover = true
variant = [{ name = "ours", preset = "recommended" }]`))
	require.NoError(t, err)
	generator := FleetGenerator{Base: base, Registry: policies.Builtin()}
	seen, offsets := map[string]bool{}, map[int]bool{}
	const histories = 500
	for seed := range uint64(histories) {
		history := generator.History(seed)
		written, err := document.Parse("s.toml", history.Scenario().TOML())
		require.NoError(t, err)
		compiled, err := written.Compile(generator.Registry)
		require.NoError(t, err, string(written.TOML()))
		offsets[compiled.World.SeedOffset] = true
		seen["windows"] = seen["windows"] || len(compiled.World.Windows) > 0
		for _, c := range compiled.World.Clusters {
			for _, p := range c.Pools {
				seen[fmt.Sprint(c.Platform, " ", p.Upgrade)] = true
				seen[fmt.Sprint("4.", c.Release.Minor)] = true
				seen[fmt.Sprint(p.Replicas, " autoscaled=", p.Autoscale.Enabled(), " repaired=", p.AutoRepair)] = true
			}
		}
	}
	assert.Len(t, offsets, histories)
	assert.Len(t, base.Clusters, 1, "the scenario is left as it was")
	for _, want := range []string{
		"windows", "aws replace", "kubevirt on-delete", "agent in-place", "azure replace", "4.14", "4.23",
		"0 autoscaled=false repaired=false", "0 autoscaled=true repaired=false", "6 autoscaled=false repaired=true",
	} {
		assert.True(t, seen[want], want)
	}
}
