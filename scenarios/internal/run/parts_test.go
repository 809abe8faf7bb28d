package run

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/scenarios/result"
)

func TestCheckParts(t *testing.T) {
	require.NoError(t, CheckParts([]ShardFile{{"b", result.Shard{Index: 1, Count: 2}}, {"a", result.Shard{Index: 0, Count: 2}}}))
	for want, parts := range map[string][]ShardFile{
		"no shards":                   nil,
		"shard 1/2 is missing":        {{"a", result.Shard{Index: 0, Count: 2}}},
		"shards 0/3, 2/3 are missing": {{"a", result.Shard{Index: 1, Count: 3}}},
		"10/50 and 39 more":           {{"a", result.Shard{Index: 0, Count: 50}}},
		"b: shard 0/2 is repeated: a": {{"a", result.Shard{Index: 0, Count: 2}}, {"b", result.Shard{Index: 0, Count: 2}}},
		"b: shard 1/3 does not match": {{"a", result.Shard{Index: 0, Count: 2}}, {"b", result.Shard{Index: 1, Count: 3}}},
		"a: not a shard":              {{"a", result.Shard{}}},
	} {
		assert.ErrorContains(t, CheckParts(parts), want)
	}
}
