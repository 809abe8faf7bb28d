package bench

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/scenarios"
)

// A gatedCase is a scenario whose work the baseline holds.
type gatedCase struct{ name, source string }

var gatedCases = []gatedCase{
	{"one pool of 3", gatedFleet(1, 3, "replace", `set = { config = "b" }`)},
	{"one pool of 500", gatedFleet(1, 500, "replace", `set = { config = "b" }`)},
	{"500 pools of 10", gatedFleet(500, 10, "replace", `set = { config = "b" }`)},
	{"100 idle pools", gatedFleet(100, 10, "replace", `replicas = 10`)},
	{"in place", gatedFleet(1, 3, "in-place", `set = { config = "b" }`)},
	{"mirror", gatedFleet(1, 3, "replace", `set = { kubelet_config = "b" }`)},
	{"windows", `
windows = [{ name = "win", machine_sets = [{ name = "a", replicas = 3 }] }]
change = [{ at = "1m", set = { windows_user_data = "b" } }]`},
}

// gatedFleet returns a scenario with one pool in each cluster, and one change.
func gatedFleet(clusters, replicas int, upgrade, change string) string {
	return fmt.Sprintf(`
[[cluster]]
name = "c"
count = %d
platform = "kubevirt"
release = "4.20.8"
pool = [{ name = "workers", replicas = %d, upgrade = %q }]

[[change]]
at = "1m"
%s`, clusters, replicas, upgrade, change)
}

func (c gatedCase) load(t *testing.T, options scenarios.LoadOptions) *scenarios.Scenario {
	s, err := scenarios.Parse(c.name, []byte(c.source), options)
	require.NoError(t, err)
	return s
}
