package main

import (
	"testing"

	"github.com/rollsim/rollsim/cmd/sim-real/internal/clusterapi"
	"github.com/rollsim/rollsim/cmd/simtest"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios"
)

// The two built-in scenarios add the autoscaler, the preflight checks and a topology.
func TestBothEnginesMeetTheSameExpectations(t *testing.T) {
	for _, scenario := range []string{"testdata/behaviours.toml", "version-skew"} {
		t.Run(scenario, func(t *testing.T) {
			simtest.Run(t, scenario, scenarios.LoadOptions{
				Registry: policies.Builtin().WithEngines(clusterapi.Engine()),
				Sweeps:   []string{"engine=model," + clusterapi.Name},
			}, scenarios.RunOptions{Seeds: 1})
		})
	}
}
