package main

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/cmd/sim-real/internal/clusterapi"
	"github.com/rollsim/rollsim/model"
	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/policies"
	"github.com/rollsim/rollsim/scenarios"
)

func TestMain(m *testing.M) {
	clusterapi.ServeIfWorker()
	testscript.Main(m, map[string]func(){"sim-real": main})
}

// TestScripts plays the stories in testdata/script.
func TestScripts(t *testing.T) {
	found, err := filepath.Abs("../../scenarios/found")
	require.NoError(t, err)
	testscript.Run(t, testscript.Params{Dir: "testdata/script", Setup: func(env *testscript.Env) error {
		env.Setenv("FOUND", found)
		return nil
	}})
}

// loadReal reads a scenario of testdata, for the real controllers.
func loadReal(tb testing.TB, name string) *scenarios.Scenario {
	tb.Helper()
	loaded, err := scenarios.Load("testdata/"+name+".toml", scenarios.LoadOptions{
		Registry: policies.Builtin().WithEngines(clusterapi.Engine()), Engine: clusterapi.Name,
	})
	require.NoError(tb, err)
	return loaded[0]
}

func runSeed(tb testing.TB, v *scenarios.Variant, seed uint64) *record.Outcome {
	tb.Helper()
	outcome, err := v.Model.Run(tb.Context(), model.Options{Seed: seed, Policies: v.Policies})
	require.NoError(tb, err)
	return outcome
}
