package main

import (
	"testing"

	"github.com/rollsim/rollsim/cmd/sim-real/internal/clusterapi"
	"github.com/rollsim/rollsim/cmd/simtest"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios"
)

// The built-in scenario adds the autoscaler, the control plane and the preflight checks.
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
