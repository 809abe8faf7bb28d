package result

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestShardsCoverEachItemOnce(t *testing.T) {
	for n := range 12 {
		for count := 1; count < 15; count++ {
			seen := make([]int, n)
			for index := range count {
				shard := Shard{index, count}
				for i := range shard.Len(n) {
					seen[shard.Item(i)]++
				}
			}
			assert.Equal(t, slices.Repeat([]int{1}, n), seen)
		}
		assert.Equal(t, n, Shard{}.Len(n))
	}
}

func TestShardText(t *testing.T) {
	var shard Shard
	require.NoError(t, shard.UnmarshalText([]byte("2/5")))
	assert.Equal(t, "2/5", shard.String())
	for text, want := range map[string]string{
		"": "not a shard", "3": "not a shard", "a/b": "not a shard", "1/2/3": "not a shard",
		"4/4": "from 0/4 to 3/4", "-1/4": "count from 0", "0/0": "from 1 to", "0/100001": "from 1 to",
	} {
		assert.ErrorContains(t, shard.UnmarshalText([]byte(text)), want, text)
	}
}
