package host_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rollsim/rollsim/sim/host"
)

func TestSoundCodePassesEveryFault(t *testing.T) {
	t.Parallel()
	w := secretWorld(false)
	w.Faults = host.Join(host.EachWrite("operator"), host.Random("", 20, 0.3))
	result, err := host.Search(w)
	require.NoError(t, err)
	assert.Greater(t, result.Runs, 2+2*5+20)
	assert.Greater(t, result.Faults, 30)
}

func TestEachWriteFindsAndReplaysAStaleCache(t *testing.T) {
	t.Parallel()
	w := secretWorld(true)
	w.Faults = host.EachWrite("operator", host.Fail, host.Restart, host.Lag)
	failure := mustFail(t, w)
	assert.Equal(t, "1,lag:operator:create:secrets:1:100ms", failure.Replay)
	assert.Contains(t, failure.Error(), "Always: a has 2 Secrets")
	assert.Contains(t, failure.Error(), "FAULT: operator's cache of Secret is stale for 100ms")
	assert.Contains(t, failure.Error(), `updates ConfigMap default/a: data.ready="yes"`)
	assert.Contains(t, failure.Logs, "Starting workers")

	_, err := host.Replay(w, failure.Replay)
	assert.EqualError(t, err, failure.Error())
	_, err = host.Replay(secretWorld(false), failure.Replay)
	assert.NoError(t, err)
	_, err = host.Replay(w, "1,fail:operator:create:pods:1")
	assert.ErrorContains(t, err, "never reached the fault fail:operator:create:pods:1")
}

func TestRandomFailureIsShrunk(t *testing.T) {
	w := secretWorld(true)
	w.Script = create("a", "b", "c", "d")
	w.Faults = host.Random("operator", 50, 0.4)
	failure := mustFail(t, w)
	assert.Len(t, failure.Faults, 1)
	_, err := host.Replay(w, failure.Replay)
	assert.EqualError(t, err, failure.Error())
}

type recordingT struct {
	testing.TB
	output strings.Builder
}

func (r *recordingT) Name() string                      { return "TestA/it's_(odd)" }
func (r *recordingT) Fatal(args ...any)                 { fmt.Fprint(&r.output, args...) }
func (r *recordingT) Logf(format string, args ...any)   { fmt.Fprintf(&r.output, format, args...) }
func (r *recordingT) Fatalf(format string, args ...any) { r.Logf(format, args...) }

func TestTestPrintsTheCommandThatReplays(t *testing.T) {
	w := secretWorld(true)
	w.Faults = host.EachWrite("operator", host.Lag)
	searching, replaying := &recordingT{TB: t}, &recordingT{TB: t}
	host.Test(searching, w)
	assert.Contains(t, searching.output.String(),
		`HOST_REPLAY=1,lag:operator:create:secrets:1:100ms go test -v -run '^TestA$/^it'\''s_\(odd\)$' .`)

	t.Setenv("HOST_REPLAY", "1,lag:operator:create:secrets:1:100ms")
	host.Test(replaying, w)
	assert.Contains(t, replaying.output.String(), "Starting workers")
	assert.Contains(t, replaying.output.String(), "a has 2 Secrets")
	assert.NotContains(t, replaying.output.String(), "did not recur")

	mended := &recordingT{TB: t}
	host.Test(mended, secretWorld(false))
	assert.Contains(t, mended.output.String(), "The failure did not recur")
}

func TestAPassTellsOfErrorsAndRestlessControllers(t *testing.T) {
	sound, failing := &recordingT{TB: t}, &recordingT{TB: t}
	host.Test(sound, reconciling(func(context.Context, manager.Manager, reconcile.Request) (reconcile.Result, error) {
		return reconcile.Result{}, nil
	}))
	assert.Contains(t, sound.output.String(), "0 of 1 reconciles ended in an error")
	assert.NotContains(t, sound.output.String(), "never went quiet")

	host.Test(failing, reconciling(func(context.Context, manager.Manager, reconcile.Request) (reconcile.Result, error) {
		return reconcile.Result{}, errors.New("no luck")
	}))
	assert.Contains(t, failing.output.String(), "17 of 17 reconciles ended in an error. The last was of operator/configmap: no luck")
	assert.Contains(t, failing.output.String(), "operator/configmap never went quiet")
}

// busyWorld has two processes that compete, with random names, jitter and sleeps.
func busyWorld() host.World {
	w := reconciling(giveSecret(true))
	w.Processes = append(w.Processes, host.Process{Name: "rival", Setup: w.Processes[0].Setup})
	w.ShuffleLists = true
	w.Script = func(ctx context.Context, c client.Client) error {
		for i := range 3 {
			if err := create(fmt.Sprint("a", i), fmt.Sprint("b", i))(ctx, c); err != nil {
				return err
			}
			time.Sleep(20 * time.Second)
			if err := c.Delete(ctx, configMap(fmt.Sprint("a", i))); err != nil {
				return err
			}
		}
		return nil
	}
	w.Faults = host.Random("", 1, 0.15)
	return w
}

func TestOneSeedGivesOneHistory(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	digests := map[string]bool{}
	for seed := range int64(2) {
		first, err := host.Run(busyWorld(), seed)
		require.NoError(t, err)
		require.Greater(t, first.Faults, 5)
		digests[first.Digest] = true
		for i := range 50 {
			runtime.GOMAXPROCS(1 << (i % 4))
			again, err := host.Run(busyWorld(), seed)
			require.NoError(t, err)
			require.Equal(t, first, again, "seed %d, run %d", seed, i)
		}
	}
	assert.Len(t, digests, 2)
}

func TestNondeterminismIsReported(t *testing.T) {
	keys := map[int]bool{}
	for i := range 1000 {
		keys[i] = true
	}
	overMap := reconciling(func(ctx context.Context, mgr manager.Manager, _ reconcile.Request) (reconcile.Result, error) {
		var order []string
		for key := range keys {
			order = append(order, fmt.Sprint(key))
		}
		secret := &corev1.Secret{ObjectMeta: named(strings.Join(order[:10], "-"))}
		return reconcile.Result{}, mgr.GetClient().Create(ctx, secret)
	})
	failure := mustFail(t, overMap)
	assert.ErrorIs(t, failure, host.ErrNotDeterministic)
	assert.ErrorContains(t, failure, "differ at write 2")
	assert.ErrorContains(t, failure, "crypto/rand, call cryptotest.SetGlobalRandom")

	runs := 0
	remembering := host.World{Finally: func(client.Reader) error {
		if runs++; runs == 1 {
			return errors.New("first time")
		}
		return nil
	}}
	assert.ErrorIs(t, mustFail(t, remembering), host.ErrNotDeterministic)
	remembering.Reset = func() { runs = 0 }
	assert.EqualError(t, mustFail(t, remembering).Err, "Finally: first time")
}

func TestInvalidWorlds(t *testing.T) {
	nothing := func(context.Context, manager.Manager) error { return nil }
	for want, w := range map[string]host.World{
		`the name "my operator" must be`: {Processes: []host.Process{{Name: "my operator", Setup: nothing}}},
		`the name "script" is taken`:     {Processes: []host.Process{{Name: "script", Setup: nothing}}},
		"a has no Setup":                 {Processes: []host.Process{{Name: "a"}}},
		`"x", which is not one of`:       {Processes: operator(nothing), Faults: host.EachWrite("x")},
		`the fault "melt"`:               {Faults: host.EachWrite("", "melt")},
		"a rate from 0 to 1":             {Faults: host.Random("", 10, 5)},
		"has nothing to try":             {Processes: operator(nothing), Faults: host.EachWrite("operator")},
		"Latency is from 2s to 1s":       {Latency: host.Range{Min: 2 * time.Second, Max: time.Second}},
		"missing: no such file":          {CRDs: []string{"missing"}},
		"CRDFS/bad.yaml":                 {CRDFS: fstest.MapFS{"bad.yaml": {Data: []byte("a: [")}}},
	} {
		_, err := host.Search(w)
		assert.ErrorContains(t, err, want)
		assert.NotErrorAs(t, err, new(*host.Failure))
	}
	for replay, want := range map[string]string{
		"x":                            "must begin with a seed",
		"1,melt:a:get:pods:1":          "must be one of",
		"1,lag:a:get:pods:1":           "want FAULT:PROCESS:VERB:RESOURCE:N:DURATION",
		"1,fail:a:get:pods:0":          "a count from 1",
		"1,outage:a:get:pods:1:little": "a duration such as",
	} {
		_, err := host.Replay(host.World{}, replay)
		assert.ErrorContains(t, err, want)
	}
	_, err := host.Run(host.World{Faults: host.EachWrite("")}, 1)
	assert.ErrorContains(t, err, "use Search or Test")
}

func TestEachWriteRefusesALoop(t *testing.T) {
	w := reconciling(func(ctx context.Context, mgr manager.Manager, _ reconcile.Request) (reconcile.Result, error) {
		err := mgr.GetClient().Delete(ctx, &corev1.Secret{ObjectMeta: named("none")})
		return reconcile.Result{RequeueAfter: 250 * time.Millisecond}, client.IgnoreNotFound(err)
	})
	w.Faults = host.EachWrite("operator")
	_, err := host.Search(w)
	assert.ErrorContains(t, err, "its limit is 2000; operator asks to delete secrets")
}

func TestRunsLeaveNoGoroutines(t *testing.T) {
	mustRun(t, busyWorld())
	before := runtime.NumGoroutine()
	for seed := range int64(10) {
		_, err := host.Run(busyWorld(), seed)
		require.NoError(t, err)
	}
	assert.LessOrEqual(t, runtime.NumGoroutine(), before+2)
}

// BenchmarkThousandWorlds reports how much the heap grows between the 100th and the last world of one search.
func BenchmarkThousandWorlds(b *testing.B) {
	live := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc + stats.StackInuse)
	}
	for b.Loop() {
		var runs int
		var early, late float64
		w := secretWorld(false)
		w.Script = create("a", "b", "c")
		w.Faults = host.Random("", 1000, 0.2)
		w.Reset = func() {
			switch runs++; runs {
			case 100:
				early = live()
			case 1000:
				late = live()
			}
		}
		_, err := host.Search(w)
		require.NoError(b, err)
		b.ReportMetric((late-early)/900, "kept-B/world")
		b.ReportMetric(late/(1<<20), "live-MB")
		require.Less(b, late-early, float64(4<<20))
	}
}

func BenchmarkRun(b *testing.B) {
	reconciles := 0
	for b.Loop() {
		reconciles += mustRun(b, busyWorld()).Reconciles
	}
	b.ReportMetric(float64(reconciles)/b.Elapsed().Seconds(), "reconciles/s")
}
