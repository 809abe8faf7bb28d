package run

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/record"
	"github.com/rollsim/rollsim/scenarios/result"
)

// assertHolds checks that got has all that want has, and perhaps more fields.
func assertHolds(t *testing.T, path string, want, got any) {
	switch want := want.(type) {
	case map[string]any:
		require.IsType(t, want, got, path)
		for key, value := range want {
			assertHolds(t, path+"."+key, value, got.(map[string]any)[key])
		}
	case []any:
		require.Len(t, got, len(want), path)
		for i, value := range want {
			assertHolds(t, path+"[]", value, got.([]any)[i])
		}
	default:
		assert.Equal(t, want, got, path)
	}
}

// The first release wrote the sample. Never write it again: users keep such files.
func TestAResultOfTheFirstReleaseOpensWithNothingLost(t *testing.T) {
	data, err := os.ReadFile("../../testdata/result-format-1.json")
	require.NoError(t, err)
	read, err := result.Read("sample", data)
	require.NoError(t, err)
	assert.False(t, read.Passed())
	assert.EqualValues(t, 3, read.Scenarios[0].Variants[1].Runs[1].Metrics[record.NodesDisrupted])
	assert.Empty(t, Compare(read, read))

	var want, got any
	require.NoError(t, json.Unmarshal(data, &want))
	require.NoError(t, json.Unmarshal([]byte(jsonOf(t, read)), &got))
	assertHolds(t, "result", want, got)
}

func TestReadResultRefusesWhatIsNone(t *testing.T) {
	for text, want := range map[string]string{
		`null`:                            "not a result",
		`{"format": 1}`:                   "not a result",
		`{"scenarios": []}`:               "not a result",
		`{"format": 2, "scenarios": {}}`:  "it has format 2",
		`{"format": 1, "scenarios": [7]}`: "scenarios cannot be a number",
		`{"format": 1, "scenarios": [], "shard": "2/2"}`: "shards count from 0",
	} {
		_, err := result.Read("a.json", []byte(text))
		require.ErrorContains(t, err, want, text)
		assert.ErrorContains(t, err, "a.json: ")
	}
}
