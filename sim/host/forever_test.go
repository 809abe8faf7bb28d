package host_test

import (
	"context"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rollsim/rollsim/sim/host"
)

const forever = time.Duration(math.MaxInt64)

func TestTheLargestDurationMeansNever(t *testing.T) {
	for name, test := range map[string]struct {
		edit       func(*host.World)
		reconciles int
	}{
		"RequeueAfter":  {func(*host.World) {}, 1},
		"ScriptTimeout": {func(w *host.World) { w.ScriptTimeout = forever }, 1},
		"OnEvent":       {func(w *host.World) { w.OnEvent = func(host.Event) time.Duration { return forever } }, 0},
		"a restart that is cut short": {func(w *host.World) {
			w.Script = func(ctx context.Context, c client.Client) error {
				return errors.Join(host.RestartProcess(ctx, "operator", forever), create("a")(ctx, c), host.RestartProcess(ctx, "operator", 0))
			}
		}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := reconciling(func(context.Context, manager.Manager, reconcile.Request) (reconcile.Result, error) {
				return reconcile.Result{RequeueAfter: forever}, nil
			})
			test.edit(&w)
			result := mustRun(t, w)
			assert.Equal(t, test.reconciles, result.Reconciles)
			assert.Less(t, result.Elapsed, 11*time.Minute)
		})
	}
}

func TestARunThatCouldNeverSettleIsRefused(t *testing.T) {
	outage := func(ctx context.Context, _ client.Client) error { return host.StartOutage(ctx, forever) }
	assert.ErrorContains(t, mustFail(t, host.World{Script: outage}), "a fault outlasts the script")
	mustRun(t, host.World{Script: outage, Settle: -1})

	_, err := host.Run(host.World{Settle: forever}, 1)
	assert.ErrorContains(t, err, "more than the limit of ten years")
}

// The garbage collector's goroutine has no other guard, so such a panic would end the program.
func TestAPanicInAwaitsMatchIsTheScripts(t *testing.T) {
	failure := mustFail(t, host.World{Script: func(ctx context.Context, c client.Client) error {
		orphan := &corev1.Secret{ObjectMeta: named("orphan")}
		orphan.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "gone", UID: "gone"}}
		err := c.Create(ctx, orphan)
		host.Await(ctx, forever, func(w host.Write) bool { return w.New.GetName() == "orphan" }) // New is nil in a removal
		return err
	}})
	assert.ErrorIs(t, failure, host.ErrPanic)
	assert.ErrorContains(t, failure.Err, "the match of Await")
}
