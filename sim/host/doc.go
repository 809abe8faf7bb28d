// Package host runs real, unmodified controller-runtime code in virtual time,
// and searches for the faults that break it.
//
// A [World] names the CRDs, the processes, a script and the invariants. Each
// process gets a real manager, client and cache over an in-memory API server.
//
//	host.Test(t, host.World{
//		Scheme:    scheme,
//		CRDs:      []string{"config/crd/bases"},
//		Processes: []host.Process{{Name: "operator", Setup: setup}},
//		Script: func(ctx context.Context, c client.Client) error {
//			return c.Create(ctx, widget())
//		},
//		Faults:  host.EachWrite("operator", host.Fail, host.Lose, host.Restart, host.Lag),
//		Always:  atMostOnePod,
//		Finally: widgetIsReady,
//	})
//
// # Time
//
// A run takes place in a [testing/synctest] bubble, so time.Now, time.Sleep,
// timers and contexts use a virtual clock. It starts at midnight UTC on
// 1 January 2000, and moves only when every goroutine waits. Computing takes no
// virtual time. Channels and timers that the code under test waits on must be
// made during the run: in Setup, in Script or in [World.Reset].
//
// A goroutine that waits for a mutex or for real I/O, or that spins, stops the
// clock. So does holding a mutex across an API call while another goroutine
// wants it. The run then fails with [ErrBlocked], and names the code. So it does
// after 200,000 steps in one virtual second, which means a loop that hardly waits.
// A panic fails the run with [ErrPanic], unless it is on a goroutine that the code
// started for itself: that ends the program, as usual.
//
// # Determinism
//
// One API call, watch event or start of a reconcile happens at a time, in an
// order that the seed decides. Reconciles still overlap between their calls.
// One seed gives one history of writes, at any GOMAXPROCS, unless the code under
// test varies by itself: if it ranges over a map, races its own goroutines,
// keeps state between runs, or draws from crypto/rand (as UUIDs do) or
// math/rand/v2. A search repeats its calm run and a failing run, compares each run
// of [EachWrite] with the calm one up to its fault, and reports a difference as
// [ErrNotDeterministic]. Code that seldom varies can escape that.
//
// # Global state
//
// Each run seeds the global generators of math/rand and of apimachinery's rand
// package, so runs in one program take turns. Parallel tests are safe, but no
// faster, and other tests that draw from those generators at the same time can
// disturb a run. The first run adds randseednop=0 to GODEBUG, removes
// apimachinery's rate limit on error logs, and directs the global loggers of
// klog and (unless it is already set) controller-runtime to the run's log.
package host
