package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func foundScenario(t *testing.T, name string) string {
	t.Helper()
	source, err := os.ReadFile("../../scenarios/found/" + name + ".toml")
	require.NoError(t, err)
	return string(source)
}

// Each row of docs/findings.md that is a violation.
func TestBothEnginesShowTheDefects(t *testing.T) {
	for name, harm := range map[string]string{
		"lost-create":                     "stuck (inframachine-deleted)",
		"twin-machineset":                 "surge_violations (twin-machineset)",
		"duplicate-machine":               "surge_violations (duplicate-machine)",
		"duplicate-machine-lost-response": "surge_violations (duplicate-machine)",
		"mixed-counters-cluster-api":      "premature_completions (early-counters)",
	} {
		t.Run(name, func(t *testing.T) {
			v := parseVariant(t, foundScenario(t, name), "settle=1h")
			assert.Contains(t, observe(t, v, 1).Harms, harm, "the model")
			v, _ = onRealControllers(t, v)
			assert.Contains(t, observe(t, v, 1).Harms, harm, "the real controllers")
		})
	}
}

// The set's reconcile fails on the missing InfraMachine, but goes on to scale.
func TestTheNextRolloutFreesAStalledMachineSet(t *testing.T) {
	const secondEdit = "[[change]]\nat = \"70m\"\nset = { instance_type = \"largest\" }\n\n[[fault]]"
	v, _ := onRealControllers(t, parseVariant(t, strings.Replace(foundScenario(t, "lost-create"), "[[fault]]", secondEdit, 1)))
	o := observe(t, v, 1)
	assert.Empty(t, o.Harms)
	assert.Equal(t, 2, o.Created)
}

func TestEarlyV1Beta2Counters(t *testing.T) {
	v, tap := onRealControllers(t, parseVariant(t, foundScenario(t, "early-v1beta2-counters")))
	assert.Empty(t, observe(t, v, 1).Harms)
	t.Logf("the counters said that all was done while the old Machine existed: v1beta2 %t, v1beta1 %t", tap.nativeEarly, tap.legacyEarly)
	assert.True(t, tap.nativeEarly)
	assert.False(t, tap.legacyEarly)
}
