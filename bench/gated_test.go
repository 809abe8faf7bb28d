package bench

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/scenarios"
)

// A gatedCase is a benchmark's scenario, whose work the baseline holds.
type gatedCase struct{ name, source string }

var gatedCases = append([]gatedCase{
	{"one pool of 3", rolling(1, 3)},
	{"one pool of 500", rolling(1, 500)},
	{"500 pools of 10", rolling(500, 10)},
	{"500 idle pools", idle(500)},
}, subsystems...)

func (c gatedCase) load(t *testing.T, options scenarios.LoadOptions) *scenarios.Scenario {
	s, err := scenarios.Parse(c.name, []byte(c.source), options)
	require.NoError(t, err)
	return s
}
