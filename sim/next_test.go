package sim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/sim"
)

func TestNextIsTheEarliestEvent(t *testing.T) {
	var k sim.Kernel
	assert.Equal(t, sim.Never, k.NextEventAt())
	k.At(time.Hour, func() {})
	k.At(time.Minute, func() {})
	assert.Equal(t, time.Minute, k.NextEventAt())

	require.NoError(t, k.Run(2*time.Minute))
	assert.Equal(t, time.Hour, k.NextEventAt())
	k.After(0, func() {})
	assert.Equal(t, 2*time.Minute, k.NextEventAt())
}
