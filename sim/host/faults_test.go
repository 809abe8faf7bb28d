package host_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rollsim/rollsim/sim/host"
)

// TestMain can act as a plain main, with no test begun and no flag parsed.
func TestMain(m *testing.M) {
	if os.Getenv("HOST_TEST_AS_MAIN") == "" {
		os.Exit(m.Run())
	}
	result, err := host.Run(busyWorld(), 7)
	fmt.Print(result.Digest, " ", err)
}

func TestRunNeedsNoTest(t *testing.T) {
	main := exec.Command(os.Args[0])
	main.Env = append(os.Environ(), "HOST_TEST_AS_MAIN=1")
	output, err := main.CombinedOutput()
	require.NoError(t, err, "%s", output)
	result, err := host.Run(busyWorld(), 7)
	require.NoError(t, err)
	assert.Equal(t, result.Digest+" <nil>", string(output))
}

func TestEffectsOnACall(t *testing.T) {
	for fault, want := range map[host.Fault]struct {
		answer string
		stored bool
	}{
		"":           {"<nil>", true},
		host.Fail:    {"Internal error", false},
		host.Lose:    {"Timeout", true},
		host.Outage:  {"connection refused", false},
		host.Restart: {"never answered", true},
	} {
		t.Run(string(fault), func(t *testing.T) {
			answer, tried := "never answered", false
			w := reconciling(func(ctx context.Context, mgr manager.Manager, _ reconcile.Request) (reconcile.Result, error) {
				if !tried {
					tried = true
					answer = fmt.Sprint(mgr.GetClient().Create(ctx, &corev1.Secret{ObjectMeta: named("s")}))
				}
				return reconcile.Result{}, nil
			})
			w.Latency, w.CacheLag = host.Range{Min: 5 * time.Millisecond}, host.Range{Min: time.Second}
			w.OnEvent = func(host.Event) time.Duration { return time.Minute }
			var call host.Call
			w.OnCall = func(c host.Call) host.Effect {
				if !c.Verb.Writes() {
					return host.Effect{}
				}
				call = c
				return host.Effect{Delay: time.Second, Fault: fault, For: time.Second}
			}
			var writes []host.Write
			w.Always = func(_ client.Reader, w host.Write) error {
				writes = append(writes, w)
				return nil
			}
			mustRun(t, w)

			assert.Contains(t, answer, want.answer)
			began := writes[0].At + time.Minute + time.Second
			actor := host.Actor{Process: "operator", Controller: "configmap", Request: "default/a", Reconcile: 1, Started: began}
			assert.Equal(t, host.Call{
				At: began, Actor: actor, Verb: host.Create, Kind: corev1.SchemeGroupVersion.WithKind("Secret"),
				Namespace: "default", Name: "s", Creates: true,
			}, call)
			if assert.Equal(t, want.stored, len(writes) == 2) && want.stored {
				assert.Equal(t, actor, writes[1].Actor)
				assert.Equal(t, began+1005*time.Millisecond, writes[1].At)
			}
		})
	}
}

func TestOutageEndsInARelist(t *testing.T) {
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	var heard []string
	listen := handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, _ queue) { heard = append(heard, "+"+e.Object.GetName()) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, _ queue) {
			heard = append(heard, fmt.Sprint("-", e.Object.GetName(), " unknown=", e.DeleteStateUnknown))
		},
	}
	mustRun(t, host.World{
		Processes: operator(func(_ context.Context, mgr manager.Manager) error {
			return builder.ControllerManagedBy(mgr).Named("x").Watches(&corev1.ConfigMap{}, listen).Complete(idle)
		}),
		Script: func(ctx context.Context, c client.Client) error {
			assert.NoError(t, create("a")(ctx, c))
			time.Sleep(time.Second)
			began := time.Now()
			assert.NoError(t, host.StartOutage(ctx, time.Minute))
			assert.NoError(t, create("b", "unseen")(ctx, c))
			assert.NoError(t, c.Delete(ctx, configMap("a")))
			assert.NoError(t, c.Delete(ctx, configMap("unseen")))
			assert.Zero(t, time.Since(began))
			time.Sleep(time.Minute)
			assert.Equal(t, []string{"+a"}, heard)
			return nil
		},
	})
	assert.Equal(t, []string{"+a", "+b", "-a unknown=true"}, heard)
}

func TestRestartAtAnyMomentOfStartingUp(t *testing.T) {
	w := secretWorld(false)
	setup, setups := w.Processes[0].Setup, 0
	w.Processes[0].Setup = func(ctx context.Context, mgr manager.Manager) error {
		setups++
		_, err := mgr.GetCache().GetInformer(ctx, &corev1.Secret{})
		assert.NoError(t, err)
		return setup(ctx, mgr)
	}
	w.Script = func(ctx context.Context, c client.Client) error {
		for _, wait := range []int{0, 1, 5, 50, 100, 103, 150, 200, 300} {
			assert.NoError(t, host.RestartProcess(ctx, "operator", 0))
			time.Sleep(time.Duration(wait) * time.Millisecond)
		}
		assert.ErrorContains(t, host.RestartProcess(ctx, "nobody", 0), `no process "nobody"`)
		return create("a")(ctx, c)
	}
	mustRun(t, w)
	assert.Equal(t, 10, setups)
}

func TestProcessOutlivesAnOutageLongerThanItsCacheSyncTimeout(t *testing.T) {
	w := secretWorld(false)
	w.Script = func(ctx context.Context, c client.Client) error {
		assert.NoError(t, host.StartOutage(ctx, 15*time.Minute))
		assert.NoError(t, host.RestartProcess(ctx, "operator", time.Second))
		return create("a")(ctx, c)
	}
	assert.Equal(t, 25*time.Minute, mustRun(t, w).Elapsed.Truncate(time.Minute))
}

func TestAwaitAndGarbageCollection(t *testing.T) {
	w := reconciling(giveSecret(false))
	w.Script = func(ctx context.Context, c client.Client) error {
		ofSecret := func(w host.Write) bool { return w.Kind.Kind == "Secret" }
		assert.NoError(t, create("a")(ctx, c))
		write, ok := host.Await(ctx, time.Hour, ofSecret)
		assert.True(t, ok)
		assert.Equal(t, write.At, time.Since(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)))

		began := time.Now()
		_, ok = host.Await(ctx, time.Hour, ofSecret)
		assert.False(t, ok)
		assert.Equal(t, time.Hour, time.Since(began))

		assert.NoError(t, c.Delete(ctx, configMap("a")))
		write, _ = host.Await(ctx, time.Hour, ofSecret)
		assert.Contains(t, write.String(), host.CollectorProcess+" removes Secret default/a")
		return nil
	}
	mustRun(t, w)
}
