package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/scenarios"
)

// writeDump saves a List of so many NodePools, five to a cluster, each cluster with a ConfigMap.
func writeDump(b *testing.B, pools int, release string) string {
	var out strings.Builder
	out.WriteString("apiVersion: v1\nitems:\n")
	for i := range pools {
		if i%5 == 0 {
			fmt.Fprintf(&out, clusterItems, i/5, release)
		}
		fmt.Fprintf(&out, poolItem, i/5, release, i)
	}
	out.WriteString("kind: List\n")
	path := filepath.Join(b.TempDir(), "dump.yaml")
	require.NoError(b, os.WriteFile(path, []byte(out.String()), 0o600))
	return path
}

const clusterItems = `- apiVersion: hypershift.openshift.io/v1beta1
  kind: HostedCluster
  metadata: {name: c%[1]d, namespace: clusters}
  spec:
    platform: {type: AWS}
    release: {image: "release:%[2]s-multi"}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: config%[1]d, namespace: clusters}
  data:
    config: "{apiVersion: machineconfiguration.openshift.io/v1, kind: KubeletConfig, spec: {kubeletConfig: {maxPods: %[1]d}}}"
`

const poolItem = `- apiVersion: hypershift.openshift.io/v1beta1
  kind: NodePool
  metadata: {name: p%[3]d, namespace: clusters}
  spec:
    clusterName: c%[1]d
    config: [{name: config%[1]d}]
    management: {upgradeType: Replace, replace: {strategy: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}}
    platform: {type: AWS, aws: {instanceType: m6i.xlarge, subnet: {id: subnet-%[1]d}}}
    release: {image: "release:%[2]s-multi"}
    replicas: 6
  status:
    conditions: [{type: UpdatingVersion, status: "False", lastTransitionTime: "2026-08-20T09:00:00Z"}]
    version: 4.20.8
`

// BenchmarkImport reports how much more 5,000 NodePools cost than 500. Each ratio should be at most 12.
// With "after", a second dump upgrades every cluster and pool.
func BenchmarkImport(b *testing.B) {
	for _, name := range []string{"alone", "after"} {
		b.Run(name, func(b *testing.B) {
			small, large := newImportCost(b, 500, name == "after"), newImportCost(b, 5000, name == "after")
			for b.Loop() {
				for range 10 { // for as long as the large one, so that both meet the same noise
					small.measure(b)
				}
				large.measure(b)
			}
			b.ReportMetric(10*float64(large.time)/float64(small.time), "time-ratio")
			b.ReportMetric(10*float64(large.bytes)/float64(small.bytes), "memory-ratio")
			b.ReportMetric(large.time.Seconds()/float64(b.N), "s/5000-pools")
		})
	}
}

type importCost struct {
	dump    string
	options scenarios.ImportOptions
	time    time.Duration
	bytes   uint64
}

func newImportCost(b *testing.B, pools int, after bool) *importCost {
	c := &importCost{dump: writeDump(b, pools, "4.20.8")}
	if after {
		c.options.After = []string{writeDump(b, pools, "4.20.10")}
	}
	return c
}

func (c *importCost) measure(b *testing.B) {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	start := time.Now()
	fleet, err := scenarios.Import([]string{c.dump}, c.options)
	c.time += time.Since(start)
	runtime.ReadMemStats(&after)
	c.bytes += after.TotalAlloc - before.TotalAlloc
	require.NoError(b, err)
	require.Empty(b, fleet.Warnings)
}
