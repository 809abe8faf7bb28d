package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/model/engine"
)

func TestMain(m *testing.M) {
	Serve(obey)
	m.Run()
}

// obey does what each input's name says, and reports its process ID and its seed.
func obey(setup engine.Setup, parent *Parent) error {
	return parent.Answer(func(turn Turn) (engine.Report, error) {
		for _, in := range turn.Inputs {
			switch in.Name {
			case "fail":
				return engine.Report{}, errors.New("no such thing")
			case "panic":
				panic("out of order")
			case "hang":
				time.Sleep(time.Hour)
			case "print":
				fmt.Println("hello")
			case "leak":
				for range mostGoroutines {
					go time.Sleep(time.Hour)
				}
			}
		}
		return engine.Report{Elapsed: turn.Limit, Events: []engine.Event{{Name: strconv.Itoa(os.Getpid()), Pool: int(setup.Seed)}}}, nil
	})
}

func newPool(t *testing.T) *Pool {
	pool := &Pool{Patience: time.Minute}
	t.Cleanup(func() { pool.Stop() })
	return pool
}

func start(ctx context.Context, t *testing.T, pool *Pool, seed uint64) engine.Session {
	s, err := pool.Start(ctx, engine.Setup{Seed: seed})
	require.NoError(t, err)
	return s
}

func tell(t *testing.T, s engine.Session, order string) engine.Event {
	report, err := s.Advance([]engine.Input{{Name: order}}, time.Second)
	require.NoError(t, err)
	assert.Equal(t, time.Second, report.Elapsed)
	return report.Events[0]
}

// play runs a whole session, and returns the process that it ran in.
func play(t *testing.T, pool *Pool, order string) string {
	s := start(t.Context(), t, pool, 7)
	answer := tell(t, s, order)
	assert.Equal(t, 7, answer.Pool)
	require.NoError(t, s.Close())
	return answer.Name
}

func TestAWorkerIsUsedAgainUntilItHasLeaked(t *testing.T) {
	pool := newPool(t)
	first := play(t, pool, "print")
	assert.Equal(t, first, play(t, pool, "leak"))
	assert.NotEqual(t, first, play(t, pool, ""))
	assert.Equal(t, 2, pool.Stop().Workers)
}

func TestSessionsAtOnceHaveTheirOwnWorkers(t *testing.T) {
	pool := newPool(t)
	one, other := start(t.Context(), t, pool, 1), start(t.Context(), t, pool, 2)
	a, b := tell(t, one, ""), tell(t, other, "")
	assert.NotEqual(t, a.Name, b.Name)
	assert.Equal(t, []int{1, 2}, []int{a.Pool, b.Pool})
	require.NoError(t, errors.Join(one.Close(), other.Close()))

	_, err := one.Advance(nil, 0)
	assert.ErrorIs(t, err, errClosed)
}

func TestTroubleEndsTheWorkerAndSaysWhy(t *testing.T) {
	for order, want := range map[string]string{
		"fail":  "no such thing",
		"panic": "the worker process crashed (exit status 2):\npanic: out of order",
		"hang":  "the worker process gave no answer in 10ms, and was killed",
	} {
		t.Run(order, func(t *testing.T) {
			pool := newPool(t)
			s := start(t.Context(), t, pool, 1)
			if order == "hang" {
				pool.Patience = 10 * time.Millisecond
			}
			_, err := s.Advance([]engine.Input{{Name: order}}, 0)
			assert.ErrorContains(t, err, want)
			assert.NoError(t, s.Close())
			assert.Empty(t, pool.idle)
			assert.Equal(t, 1, pool.Stop().Workers)

			pool.Patience = time.Minute
			play(t, pool, "")
		})
	}
}

func TestCancellingKillsABusyWorker(t *testing.T) {
	pool := newPool(t)
	ctx, cancel := context.WithCancel(t.Context())
	s := start(ctx, t, pool, 1)
	tell(t, s, "")
	time.AfterFunc(10*time.Millisecond, cancel)
	_, err := s.Advance([]engine.Input{{Name: "hang"}}, 0)
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, 1, pool.Stop().Workers)

	_, err = pool.Start(ctx, engine.Setup{})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestAWorkerStartsNoWorkers(t *testing.T) {
	t.Setenv(marker, "1")
	_, err := newPool(t).Start(t.Context(), engine.Setup{})
	assert.ErrorContains(t, err, "itself a worker")
}
