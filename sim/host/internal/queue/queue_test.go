package queue

import (
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/rollsim/rollsim/sim/host/internal/sched"
)

func TestOrder(t *testing.T) {
	adds := func(q *Queue[string]) {
		q.AddWithOpts(priorityqueue.AddOpts{Priority: new(-100)}, "a")
		q.AddAfter("b", time.Minute)
		q.Add("b")
		q.AddAfter("c", time.Hour)
		q.AddAfter("c", 10*time.Second)
		q.AddRateLimited("d")
		// While a worker has b, no other may.
		time.Sleep(time.Millisecond)
		q.Add("b")
	}
	for plain, want := range map[bool][]string{
		false: {"b 0s", "a 0s", "b 1s", "d 5s", "c 10s"},
		true:  {"a 0s", "b 0s", "b 1s", "d 5s", "c 10s", "b 1m0s"},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := sched.New(new(atomic.Uint64))
			q := New(Options{Scheduler: s, Plain: plain, OnStart: func() {}},
				workqueue.NewTypedItemExponentialFailureRateLimiter[string](5*time.Second, time.Hour))
			var got []string
			for range 3 {
				go func() {
					for request, stop := q.Get(); !stop; request, stop = q.Get() {
						got = append(got, fmt.Sprint(request, " ", s.Now()))
						time.Sleep(time.Second)
						q.Done(request)
					}
				}()
			}
			go adds(q)
			s.After(2*time.Hour, "test", s.Stop)
			assert.NoError(t, s.Run())
			q.ShutDown()
			assert.Equal(t, want, got)
		})
	}
}
