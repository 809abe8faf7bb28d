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
