package host_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilrand "k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rollsim/rollsim/sim/host"
)

type reconciler func(context.Context, manager.Manager, reconcile.Request) (reconcile.Result, error)

var background = context.Background()

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "default", Name: name} }

func configMap(name string) *corev1.ConfigMap { return &corev1.ConfigMap{ObjectMeta: named(name)} }

func create(names ...string) func(context.Context, client.Client) error {
	return func(ctx context.Context, c client.Client) error {
		for _, name := range names {
			if err := c.Create(ctx, configMap(name)); err != nil {
				return err
			}
		}
		return nil
	}
}

func operator(setup func(context.Context, manager.Manager) error) []host.Process {
	return []host.Process{{Name: "operator", Setup: setup}}
}

// reconciling is a world in which r reconciles the ConfigMap "a", and the Secrets that it owns.
func reconciling(r reconciler) host.World {
	return host.World{
		Script: create("a"),
		Processes: operator(func(_ context.Context, mgr manager.Manager) error {
			return builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Owns(&corev1.Secret{}).
				WithOptions(controller.Options{MaxConcurrentReconciles: 3}).
				Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
					return r(ctx, mgr, request)
				}))
		}),
	}
}

// giveSecret gives each ConfigMap one Secret. With a random name, it trusts its cache too far.
func giveSecret(randomName bool) reconciler {
	return func(ctx context.Context, mgr manager.Manager, request reconcile.Request) (result reconcile.Result, err error) {
		c, owner, secrets := mgr.GetClient(), &corev1.ConfigMap{}, &corev1.SecretList{}
		if err := c.Get(ctx, request.NamespacedName, owner); err != nil {
			return result, client.IgnoreNotFound(err)
		}
		if err := c.List(ctx, secrets, client.MatchingLabels{"owner": owner.Name}); err != nil {
			return result, err
		}
		if len(secrets.Items) == 0 {
			secret := &corev1.Secret{ObjectMeta: named(owner.Name)}
			secret.Labels = map[string]string{"owner": owner.Name}
			if randomName {
				secret.Name += "-" + utilrand.String(5)
			}
			if err := controllerutil.SetControllerReference(owner, secret, mgr.GetScheme()); err != nil {
				return result, err
			}
			if err := client.IgnoreAlreadyExists(c.Create(ctx, secret)); err != nil {
				return result, err
			}
			time.Sleep(wait.Jitter(50*time.Millisecond, 1))
		}
		owner.Data = map[string]string{"ready": "yes"}
		return result, c.Update(ctx, owner)
	}
}

func secretWorld(randomName bool) host.World {
	w := reconciling(giveSecret(randomName))
	w.Always = func(truth client.Reader, _ host.Write) error {
		secrets := &corev1.SecretList{}
		if err := truth.List(background, secrets, client.MatchingLabels{"owner": "a"}); err != nil || len(secrets.Items) < 2 {
			return err
		}
		return fmt.Errorf("a has %d Secrets", len(secrets.Items))
	}
	w.Finally = func(truth client.Reader) error {
		a := configMap("a")
		if err := truth.Get(background, client.ObjectKeyFromObject(a), a); err != nil || a.Data["ready"] == "yes" {
			return err
		}
		return errors.New("a is not ready")
	}
	return w
}

func mustRun(t testing.TB, w host.World) host.Result {
	t.Helper()
	result, err := host.Run(w, 1)
	require.NoError(t, err)
	return result
}

func mustFail(t testing.TB, w host.World) *host.Failure {
	t.Helper()
	_, err := host.Search(w)
	var failure *host.Failure
	require.ErrorAs(t, err, &failure)
	return failure
}
