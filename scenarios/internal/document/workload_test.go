package document

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/sim"
)

// workloadKeys has every key of a workload, for TestSampleHasEveryKey.
const workloadKeys = `
[[cluster]]
name = "loaded"
workload = [
  { name = "a", replicas = 1, pools = "p", max_unavailable = 1, startup = "1m", one_per_node = true, unhealthy_pod_eviction = "always-allow" },
  { name = "b", replicas = 2, min_available = 1 },
]

[[windows]]
name = "loaded-windows"
workload = [
  { name = "a", replicas = 1, pools = "p", max_unavailable = 1, startup = "1m", one_per_node = true, unhealthy_pod_eviction = "always-allow" },
  { name = "b", replicas = 2, min_available = 1 },
]
`

// The keys that a test adds to this begin on line 9.
const workloadFile = `[[cluster]]
name = "c"
count = 2
[[cluster.pool]]
name = "p"
replicas = 3
[[cluster.workload]]
name = "db"
`

func compileWorkloads(source string, sets ...string) (*Compiled, error) {
	d, err := Parse("f.toml", []byte(source))
	if err != nil {
		return nil, err
	}
	flags, err := ParseFlags("f.toml", "", nil, sets)
	if err != nil {
		return nil, err
	}
	if d, err = d.Resolve(DefaultVariant, flags); err != nil {
		return nil, err
	}
	return d.Compile(policies.Builtin())
}

func TestBadWorkloads(t *testing.T) {
	for keys, want := range map[string]string{
		"replicas = 3\nmax_unavailable = 1\nmin_available = 2":      `f.toml:11.*both max_unavailable and min_available`,
		"replicas = 3\nmin_available = \"101%\"":                    `f.toml:10.*more than 100%`,
		"replicas = 3\npools = \"q*\"":                              `f.toml:10.*matches no pool`,
		"replicas = 3\npools = \"c/p\"":                             `f.toml:10.*without their cluster`,
		"replicas = 3\npools = []":                                  `f.toml:10.*list is empty`,
		"replicas = 3\nunhealthy_pod_eviction = \"always-allow\"":   `f.toml:10.*part of a disruption budget`,
		"replicas = 600000":                                         `f.toml:7.*1200000 pods are more than the limit`,
		"replicas = 1\n[[cluster.workload]]\nname='db'\nreplicas=1": `f.toml:11.*two workloads`,
		"": `"replicas" is missing`,
		"replicas = 1\n[[windows]]\nname='w'\nbyoh=1\n[[windows.workload]]\nname='iis'\nreplicas=1\npools='a'": `f.toml:16.*matches no pool`,
	} {
		_, err := compileWorkloads(workloadFile + keys)
		require.Error(t, err, keys)
		assert.Regexp(t, want, err.Error())
	}
}

func TestOverridesReachWorkloads(t *testing.T) {
	source := workloadFile + "replicas = 3\nmax_unavailable = 1\n[[cluster.workload]]\nname = \"web\"\nreplicas = 2"
	c, err := compileWorkloads(source, "workload.db.min_available=50%", "cluster.workload.startup=1m..2m", "workload.web.replicas=5")
	require.NoError(t, err)
	db, web := c.World.Clusters[1].Workloads[0], c.World.Clusters[1].Workloads[1]
	assert.Nil(t, db.MaxUnavailable)
	assert.Equal(t, &api.Amount{N: 50, Percent: true}, db.MinAvailable)
	assert.Equal(t, []int32{3, 5}, []int32{db.Replicas, web.Replicas})
	assert.Equal(t, sim.Uniform(time.Minute, 2*time.Minute), web.Startup)

	_, err = compileWorkloads(source, "workload.dc.replicas=1")
	assert.ErrorContains(t, err, `unknown workload "dc"`)
}

func TestAnEngineRefusesWorkloads(t *testing.T) {
	c, err := compileWorkloads(workloadFile+"replicas = 3", "cluster.manager=cluster-api")
	require.NoError(t, err)
	start := func(context.Context, engine.Setup) (engine.Session, error) { return nil, assert.AnError }
	_, err = c.Model.On(&engine.Engine{Name: "real", Start: start})
	assert.ErrorContains(t, err, `workload "db": the engine "real" cannot run workloads`)
}
