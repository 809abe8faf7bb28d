package outline

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollsim/rollsim/scenarios"
)

func TestHowAWindowsSetRolls(t *testing.T) {
	for _, c := range []struct{ name, cause, want string }{
		{"w/a", "wmco", "in place"}, {"w/a", "windows_key", "replace"}, {"w/a", "windows_user_data", "replace"}, {"w/byoh", "windows_key", "in place"},
	} {
		assert.Equal(t, c.want, answer(&scenarios.PoolPlan{Name: c.name, Rolls: scenarios.RollsYes, Causes: []string{c.cause}}).Text, c)
	}
}

func TestLongestRolloutIsOneThatEnds(t *testing.T) {
	pools := []scenarios.PoolPlan{
		{Blocked: "in a loop", Rollout: scenarios.Quantiles{P50: 90000, P95: 90000}}, {Rollout: scenarios.Quantiles{P50: 90, P95: 150}},
	}
	assert.Equal(t, "the longest rollout that ends takes 1m30s (p50) to 2m30s (p95)", longest(pools, &scenarios.VariantResult{}, (&fleet{}).unfinished))
	assert.Empty(t, longest(pools[:1], &scenarios.VariantResult{}, (&fleet{}).unfinished))
}
