package parallel

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The tests run in a synctest bubble, where sleeping is free, and which fails
// if a goroutine is left behind.

func TestOrderedCollectsInOrder(t *testing.T) {
	for _, n := range []int{0, 1, 1000} {
		for _, jobs := range []int{0, 1, 3, math.MaxInt} {
			synctest.Test(t, func(t *testing.T) {
				got := []int{}
				work := func(_ context.Context, i int) (int, error) {
					time.Sleep(time.Duration(i * 7919 % 101))
					return -i, nil
				}
				require.NoError(t, Ordered(t.Context(), n, jobs, work, func(i, value int) error {
					runtime.Gosched()
					assert.Equal(t, -i, value)
					got = append(got, i)
					return nil
				}))
				assert.Len(t, got, n)
				assert.True(t, slices.IsSorted(got))
			})
		}
	}
}

func TestOrderedDoesNotRunFarAheadOfASlowItem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var started atomic.Int64
		work := func(_ context.Context, i int) (int64, error) {
			started.Add(1)
			if i == 0 {
				time.Sleep(time.Hour)
			}
			return started.Load(), nil
		}
		require.NoError(t, Ordered(t.Context(), 10_000, 4, work, func(i int, startedByThen int64) error {
			if i == 0 {
				assert.EqualValues(t, 4*lead, startedByThen)
			}
			return nil
		}))
	})
}

func TestOrderedReturnsTheFirstErrorInOrderAndCancelsTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		work := func(ctx context.Context, i int) (int, error) {
			switch {
			case i < 5:
				return i, nil
			case i == 5:
				time.Sleep(time.Hour)
			case i > 6:
				<-ctx.Done()
			}
			return 0, fmt.Errorf("item %d", i)
		}
		collected := 0
		err := Ordered(t.Context(), math.MaxInt, 4, work, func(int, int) error { collected++; return nil })
		require.EqualError(t, err, "item 5")
		assert.Equal(t, 5, collected)
	})
}

func TestOrderedStops(t *testing.T) {
	enough := errors.New("enough")
	work := func(_ context.Context, i int) (int, error) { return i, nil }
	synctest.Test(t, func(t *testing.T) {
		assert.ErrorIs(t, Ordered(t.Context(), math.MaxInt, 3, work, func(int, int) error { return enough }), enough)

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		assert.ErrorIs(t, Ordered(ctx, math.MaxInt, 3, work, func(int, int) error { cancel(); return nil }), context.Canceled)
	})
}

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

func TestCheckParts(t *testing.T) {
	require.NoError(t, CheckParts([]Part{{"b", Shard{1, 2}}, {"a", Shard{0, 2}}}))
	for want, parts := range map[string][]Part{
		"no shards":                   nil,
		"shard 1/2 is missing":        {{"a", Shard{0, 2}}},
		"shards 0/3, 2/3 are missing": {{"a", Shard{1, 3}}},
		"10/50 and 39 more":           {{"a", Shard{0, 50}}},
		"b: shard 0/2 is repeated: a": {{"a", Shard{0, 2}}, {"b", Shard{0, 2}}},
		"b: shard 1/3 does not match": {{"a", Shard{0, 2}}, {"b", Shard{1, 3}}},
		"a: not a shard":              {{"a", Shard{}}},
	} {
		assert.ErrorContains(t, CheckParts(parts), want)
	}
}
