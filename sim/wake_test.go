package sim

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWakeCutsASleepShort(t *testing.T) {
	var k Kernel
	defer k.Close()
	var sleeper Process
	var woke []time.Duration
	k.Go(func() {
		sleeper = k.Current()
		k.Sleep(Never)
		woke = append(woke, k.Now())
	})
	k.At(time.Hour, sleeper.Wake)
	k.At(2*time.Hour, sleeper.Wake) // it has ended by then
	require.NoError(t, k.Run(3*time.Hour))
	assert.Equal(t, []time.Duration{time.Hour}, woke)
	assert.True(t, k.Current().Done())
}
