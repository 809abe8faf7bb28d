package host_test

import (
	"context"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rollsim/rollsim/sim/host"
)

func doing(do func()) host.World {
	return reconciling(func(context.Context, manager.Manager, reconcile.Request) (reconcile.Result, error) {
		do()
		return reconcile.Result{}, nil
	})
}

func TestBlockedClockIsNamed(t *testing.T) {
	var held sync.Mutex
	held.Lock()
	var stop atomic.Bool
	outside := make(chan struct{})
	pipe, pipeEnd, err := os.Pipe()
	require.NoError(t, err)

	for name, test := range map[string]struct{ block, release func() }{
		"mutex":           {held.Lock, held.Unlock},
		"real IO":         {func() { _, _ = pipe.Read(make([]byte, 1)) }, func() { pipeEnd.Close() }},
		"outside channel": {func() { <-outside }, func() { close(outside) }},
		"busy loop": {func() {
			for !stop.Load() {
				runtime.Gosched()
			}
		}, func() { stop.Store(true) }},
	} {
		t.Run(name, func(t *testing.T) {
			defer test.release()
			w := doing(test.block)
			w.BlockTimeout = time.Second
			failure := mustFail(t, w)
			assert.ErrorIs(t, failure, host.ErrBlocked)
			assert.ErrorContains(t, failure.Err, "operator/configmap default/a")
			assert.ErrorContains(t, failure.Err, "blocked_test.go")
		})
	}
	mustRun(t, secretWorld(false))
}

func TestTimeThatHardlyAdvancesIsNamed(t *testing.T) {
	failure := mustFail(t, reconciling(func(context.Context, manager.Manager, reconcile.Request) (reconcile.Result, error) {
		return reconcile.Result{RequeueAfter: time.Nanosecond}, nil
	}))
	assert.ErrorIs(t, failure, host.ErrBlocked)
	assert.ErrorContains(t, failure.Err, "operator/configmap never lets time advance")
}

func TestScriptThatNeverReturns(t *testing.T) {
	failure := mustFail(t, host.World{Script: func(ctx context.Context, _ client.Client) error {
		for {
			host.Await(ctx, time.Hour, nil)
		}
	}})
	assert.EqualError(t, failure.Err, "Script did not return within the ScriptTimeout of 24h0m0s")
}

func TestPanicsAreReported(t *testing.T) {
	hooked := doing(func() {})
	hooked.OnCall = func(host.Call) host.Effect { panic("boom") }
	for where, w := range map[string]host.World{
		"operator/configmap default/a": doing(func() { panic("boom") }),
		"Script":                       {Script: func(context.Context, client.Client) error { panic("boom") }},
		"Always":                       {Script: create("a"), Always: func(client.Reader, host.Write) error { panic("boom") }},
		"Finally":                      {Finally: func(client.Reader) error { panic("boom") }},
		"OnCall":                       hooked,
		"process operator":             {Processes: operator(func(context.Context, manager.Manager) error { panic("boom") })},
		"operator/manager.RunnableFunc": {Processes: operator(func(_ context.Context, mgr manager.Manager) error {
			return mgr.Add(manager.RunnableFunc(func(context.Context) error { panic("boom") }))
		})},
		"an event handler of operator's cache of *v1.ConfigMap": {Script: create("a"), Processes: operator(func(_ context.Context, mgr manager.Manager) error {
			explode := func(context.Context, client.Object) []reconcile.Request { panic("boom") }
			return builder.ControllerManagedBy(mgr).Named("x").Watches(&corev1.ConfigMap{}, handler.EnqueueRequestsFromMapFunc(explode)).Complete(idle)
		})},
		"operator's webhook /mutate--v1-configmap for script": {Script: create("a"), Processes: operator(func(_ context.Context, mgr manager.Manager) error {
			return addDefaulter(mgr, func(context.Context, *corev1.ConfigMap) error { panic("boom") })
		})},
	} {
		failure := mustFail(t, w)
		assert.ErrorIs(t, failure, host.ErrPanic, where)
		assert.ErrorContains(t, failure.Err, "panic in "+where+": boom")
		assert.ErrorContains(t, failure.Err, "blocked_test.go", where)
	}
}

func TestFatalInAnInvariantIsReported(t *testing.T) {
	failure := mustFail(t, host.World{Finally: func(client.Reader) error {
		runtime.Goexit()
		return nil
	}})
	assert.ErrorContains(t, failure.Err, "Finally ended its goroutine")
}
