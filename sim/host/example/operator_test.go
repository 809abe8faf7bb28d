// Package example_test is the tutorial of docs/host.md: it searches for the faults that break a small operator.
package example_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rollsim/rollsim/sim/host"
	examplev1 "github.com/rollsim/rollsim/sim/host/example/api/v1"
	"github.com/rollsim/rollsim/sim/host/example/internal/controller"
	webhookv1 "github.com/rollsim/rollsim/sim/host/example/internal/webhook/v1"
)

var mistakeFlag = flag.String("mistake", "", "the bug to switch on: random-name, early-release or early-status")

func TestOperator(t *testing.T) {
	mistake := controller.Mistake(*mistakeFlag)
	require.Contains(t, []controller.Mistake{"", controller.RandomName, controller.EarlyRelease, controller.EarlyStatus}, mistake)
	host.Test(t, world(mistake))
}

func world(mistake controller.Mistake) host.World {
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(corev1.AddToScheme(scheme), examplev1.AddToScheme(scheme)))

	setup := func(_ context.Context, mgr ctrl.Manager) error {
		reconciler := &controller.DatabaseReconciler{Client: mgr.GetClient(), Mistake: mistake}
		return errors.Join(reconciler.SetupWithManager(mgr), webhookv1.SetupDatabaseWebhookWithManager(mgr))
	}
	return host.World{
		Scheme:    scheme,
		CRDs:      []string{"config/crd/bases"},
		Processes: []host.Process{{Name: "operator", Setup: setup}},
		CacheLag:  host.Range{Min: time.Millisecond, Max: 3 * time.Millisecond}, // an idle cluster
		Script:    upgradeOneAndDeleteOne,
		Faults:    host.Join(host.EachWrite("operator"), host.Random("operator", 20, 0.1)),
		Always:    onePodEach,
		Finally: func(truth client.Reader) error {
			return errors.Join(upgraded(truth), noLeak(truth))
		},
	}
}

func upgradeOneAndDeleteOne(ctx context.Context, c client.Client) error {
	shop := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}
	orders, scratch := database("orders"), database("scratch")
	if err := errors.Join(c.Create(ctx, shop), c.Create(ctx, orders), c.Create(ctx, scratch)); err != nil {
		return err
	}
	time.Sleep(5 * time.Minute)
	return errors.Join(c.Patch(ctx, orders, version(2)), c.Delete(ctx, scratch))
}

func database(name string) *examplev1.Database {
	return &examplev1.Database{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name},
		Spec:       examplev1.DatabaseSpec{ClientNamespace: "shop"},
	}
}

func version(n int) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"version": %d}}`, n))
}

func onePodEach(truth client.Reader, _ host.Write) error {
	var pods corev1.PodList
	if err := truth.List(context.Background(), &pods); err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, pod := range pods.Items {
		name := pod.Labels["example.com/database"]
		if seen[name] {
			return fmt.Errorf("database %s has two pods", name)
		}
		seen[name] = true
	}
	return nil
}

func upgraded(truth client.Reader) error {
	var pods corev1.PodList
	if err := truth.List(context.Background(), &pods); err != nil {
		return err
	}
	if len(pods.Items) != 1 {
		return fmt.Errorf("there are %d pods for one database", len(pods.Items))
	}
	if image := pods.Items[0].Spec.Containers[0].Image; image != "example.com/database:2" {
		return fmt.Errorf("orders still runs %s", image)
	}
	return nil
}

func noLeak(truth client.Reader) error {
	var addresses corev1.ConfigMapList
	if err := truth.List(context.Background(), &addresses, client.InNamespace("shop")); err != nil {
		return err
	}
	if len(addresses.Items) != 1 {
		return fmt.Errorf("there are %d ConfigMaps for one database", len(addresses.Items))
	}
	return nil
}
