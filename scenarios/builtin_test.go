package scenarios

import (
	"flag"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var seedsFlag = flag.Int("seeds", 0, "run built-in scenarios and predictions with this many seeds in place of their own")

func TestBuiltinScenariosMeetTheirExpectations(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes minutes under the race detector")
	}
	for _, name := range Builtin() {
		t.Run(name, func(t *testing.T) {
			s, err := LoadBuiltin(name, LoadOptions{})
			require.NoError(t, err)
			assert.Equal(t, name, s.Name)
			assert.NotEmpty(t, s.Description)
			assert.True(t, strings.HasPrefix(string(s.Source), "# "), "it should open by saying what happened")
			meetExpectations(t, s)
		})
	}
}

// meetExpectations runs a scenario. Each variant must expect something, and each fault must strike.
func meetExpectations(t *testing.T, s *Scenario) {
	t.Helper()
	result, err := Run(t.Context(), []*Scenario{s}, RunOptions{Seeds: *seedsFlag})
	require.NoError(t, err)
	assert.Empty(t, result.Scenarios[0].Warnings)
	for _, v := range result.Scenarios[0].Variants {
		assert.NotEmpty(t, v.Expectations, "variant %s expects nothing", v.Name)
		for _, e := range v.Expectations {
			if !e.Passed {
				t.Errorf("variant %s: %s is as expected in %d of %d seeds; first miss: %+v", v.Name, e.Metric, e.Met, v.Seeds, *e.Miss)
			}
		}
		for i := 0; i < len(v.Findings) && !v.Passed; i++ {
			t.Logf("variant %s: %+v", v.Name, v.Findings[i])
		}
	}
}
