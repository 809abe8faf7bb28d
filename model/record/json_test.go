package record

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestValuesSurviveJSON(t *testing.T) {
	values := Values{Stuck: 2, RolloutSeconds: 1001, SurgeNodeSeconds: 31_536_000_000_007}
	data, err := json.Marshal(values)
	require.NoError(t, err)
	assert.Contains(t, string(data), `"stuck":2,`)
	assert.Contains(t, string(data), `"rollout_seconds":1.001,`)

	var read Values
	require.NoError(t, json.Unmarshal(data, &read))
	assert.Equal(t, values, read)
	assert.ErrorContains(t, json.Unmarshal([]byte(`{"stuk":1}`), &read), `unknown metric "stuk"`)
}

func TestANumberThatIsNoMetricIsShownAndNotStored(t *testing.T) {
	m := Metric(200)
	assert.Equal(t, "Metric(200)", m.String())
	assert.Empty(t, m.Summary())
	assert.False(t, m.IsViolation() || m.IsSeconds())
	_, err := json.Marshal(m)
	assert.ErrorContains(t, err, "200 is no metric")
}
