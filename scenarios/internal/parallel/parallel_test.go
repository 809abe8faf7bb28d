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

func TestOrderedLeavesBehindWorkThatIgnoresItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		stuck := make(chan struct{})
		work := func(_ context.Context, i int) (int, error) {
			if i == 5 {
				<-stuck
			}
			return i, nil
		}
		collected := 0
		err := Ordered(ctx, math.MaxInt, 3, work, func(int, int) error { collected++; return nil })
		require.ErrorIs(t, err, context.DeadlineExceeded)

		close(stuck)
		synctest.Wait()
		assert.Equal(t, 5, collected, "nothing is collected after the return")
	})
}
