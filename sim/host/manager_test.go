package host_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/rollsim/rollsim/sim/host"
)

var idle = reconcile.Func(func(context.Context, reconcile.Request) (reconcile.Result, error) { return reconcile.Result{}, nil })

func noting(seen *[]string) reconcile.Func {
	return func(_ context.Context, request reconcile.Request) (reconcile.Result, error) {
		*seen = append(*seen, request.Name)
		return reconcile.Result{}, nil
	}
}

type defaulter func(context.Context, *corev1.ConfigMap) error

func (d defaulter) Default(ctx context.Context, c *corev1.ConfigMap) error { return d(ctx, c) }

func addDefaulter(mgr manager.Manager, d defaulter) error {
	return builder.WebhookManagedBy(mgr, &corev1.ConfigMap{}).WithDefaulter(d).Complete()
}

func TestOptionsOfAMain(t *testing.T) {
	var listed []string
	var mgr manager.Manager
	w := host.World{
		Processes: []host.Process{{
			Name: "operator",
			Options: manager.Options{
				// Listening on any of these would fail.
				Metrics: metrics.Options{BindAddress: "bad"}, HealthProbeBindAddress: "bad", PprofBindAddress: "bad",
				LeaderElection: true, LeaderElectionID: "lock",
				Cache: cache.Options{
					DefaultNamespaces:    map[string]cache.Config{"default": {}, "kube-public": {}},
					DefaultLabelSelector: labels.SelectorFromSet(labels.Set{"mine": "yes"}),
					DefaultTransform:     cache.TransformStripManagedFields(),
				},
			},
			Setup: func(ctx context.Context, m manager.Manager) error {
				mgr = m
				return m.GetFieldIndexer().IndexField(ctx, &corev1.ConfigMap{}, "colour", func(o client.Object) []string {
					return []string{o.(*corev1.ConfigMap).Data["colour"]}
				})
			},
		}},
		Script: func(ctx context.Context, c client.Client) error {
			for i, row := range [][3]string{
				{"kube-public", "yes", "red"}, {"default", "yes", "red"},
				{"kube-system", "yes", "red"}, {"default", "no", "red"}, {"default", "yes", "blue"},
			} {
				object := metav1.ObjectMeta{Namespace: row[0], Name: fmt.Sprint("c", i), Labels: map[string]string{"mine": row[1]}}
				if err := c.Create(ctx, &corev1.ConfigMap{ObjectMeta: object, Data: map[string]string{"colour": row[2]}}); err != nil {
					return err
				}
			}
			time.Sleep(time.Second)
			list := &corev1.ConfigMapList{}
			err := mgr.GetClient().List(ctx, list, client.MatchingFields{"colour": "red"})
			for _, item := range list.Items {
				listed = append(listed, item.Name)
				assert.Empty(t, item.ManagedFields)
			}
			return err
		},
	}
	for range 10 {
		listed = nil
		mustRun(t, w)
		require.Equal(t, []string{"c1", "c0"}, listed)
	}
}

func TestShuffledLists(t *testing.T) {
	var order []string
	w := reconciling(func(ctx context.Context, mgr manager.Manager, _ reconcile.Request) (reconcile.Result, error) {
		list := &corev1.ConfigMapList{}
		err := mgr.GetClient().List(ctx, list)
		order = nil
		for _, item := range list.Items {
			order = append(order, item.Name)
		}
		return reconcile.Result{}, err
	})
	w.Script = create("h", "g", "f", "e", "d", "c", "b", "a")
	mustRun(t, w)
	sorted := order
	assert.True(t, slices.IsSorted(sorted))

	w.ShuffleLists = true
	mustRun(t, w)
	shuffled := order
	assert.NotEqual(t, sorted, shuffled)
	assert.ElementsMatch(t, sorted, shuffled)
	mustRun(t, w)
	assert.Equal(t, shuffled, order)
}

func TestSources(t *testing.T) {
	loose := &unstructured.Unstructured{}
	loose.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMap"))
	for name, add := range map[string]func(manager.Manager, reconcile.Func) error{
		"metadata only": func(mgr manager.Manager, r reconcile.Func) error {
			return builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}, builder.OnlyMetadata).Complete(r)
		},
		"unstructured": func(mgr manager.Manager, r reconcile.Func) error {
			return builder.ControllerManagedBy(mgr).For(loose).Complete(r)
		},
		"channel fed by a Runnable": func(mgr manager.Manager, r reconcile.Func) error {
			events := make(chan event.GenericEvent)
			feed := manager.RunnableFunc(func(context.Context) error {
				time.Sleep(time.Minute)
				events <- event.GenericEvent{Object: configMap("a")}
				return nil
			})
			return errors.Join(mgr.Add(feed), builder.ControllerManagedBy(mgr).Named("fed").
				WatchesRawSource(source.Channel(events, &handler.EnqueueRequestForObject{})).Complete(r))
		},
		"client-go informer": func(mgr manager.Manager, r reconcile.Func) error {
			informer := informers.NewSharedInformerFactory(kubernetes.NewForConfigOrDie(mgr.GetConfig()), 0).Core().V1().ConfigMaps().Informer()
			run := manager.RunnableFunc(func(ctx context.Context) error {
				informer.RunWithContext(ctx)
				return nil
			})
			return errors.Join(mgr.Add(run), builder.ControllerManagedBy(mgr).Named("raw").
				WatchesRawSource(&source.Informer{Informer: informer, Handler: &handler.EnqueueRequestForObject{}}).Complete(r))
		},
		"typed request": func(mgr manager.Manager, r reconcile.Func) error {
			type byName string
			host.RegisterRequest[byName]()
			toName := func(_ context.Context, o client.Object) []byName { return []byName{byName(o.GetName())} }
			return builder.TypedControllerManagedBy[byName](mgr).Named("typed").
				Watches(&corev1.ConfigMap{}, handler.TypedEnqueueRequestsFromMapFunc(toName)).
				Complete(reconcile.TypedFunc[byName](func(ctx context.Context, name byName) (reconcile.Result, error) {
					return r(ctx, reconcile.Request{NamespacedName: client.ObjectKey{Name: string(name)}})
				}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			var seen []string
			mustRun(t, host.World{
				Processes: operator(func(_ context.Context, mgr manager.Manager) error { return add(mgr, noting(&seen)) }),
				Script: func(ctx context.Context, c client.Client) error {
					time.Sleep(time.Second)
					return create("a")(ctx, c)
				},
			})
			assert.Equal(t, []string{"a"}, seen)
		})
	}
}

func TestResync(t *testing.T) {
	w := doing(func() {})
	w.Processes[0].Options.Cache.SyncPeriod = new(4 * time.Minute)
	assert.Equal(t, 3, mustRun(t, w).Reconciles)
}

func TestWhatIsNotSimulatedFailsLoudly(t *testing.T) {
	for want, setup := range map[string]func(context.Context, manager.Manager) error{
		"would open a socket": func(_ context.Context, mgr manager.Manager) error {
			return mgr.Add(&manager.Server{Server: &http.Server{}})
		},
		"call host.RegisterRequest[int]()": func(_ context.Context, mgr manager.Manager) error {
			_, err := controller.NewTyped("x", mgr, controller.TypedOptions[int]{Reconciler: reconcile.TypedFunc[int](nil)})
			return err
		},
		"a NewQueue of its own": func(_ context.Context, mgr manager.Manager) error {
			none := func(string, workqueue.TypedRateLimiter[reconcile.Request]) workqueue.TypedRateLimitingInterface[reconcile.Request] {
				return nil
			}
			_, err := controller.New("x", mgr, controller.Options{Reconciler: idle, NewQueue: none})
			return err
		},
		"pods/log": func(ctx context.Context, mgr manager.Manager) error {
			return kubernetes.NewForConfigOrDie(mgr.GetConfig()).CoreV1().Pods("default").GetLogs("a", &corev1.PodLogOptions{}).Do(ctx).Error()
		},
	} {
		failure := mustFail(t, host.World{Processes: operator(setup)})
		assert.ErrorIs(t, failure, host.ErrUnsupported)
		assert.ErrorContains(t, failure, want)
	}
}

func TestMissingCRDIsNamed(t *testing.T) {
	failure := mustFail(t, host.World{Processes: operator(func(_ context.Context, mgr manager.Manager) error {
		widget := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Widget"}}
		return builder.ControllerManagedBy(mgr).For(widget).Complete(idle)
	})})
	assert.ErrorContains(t, failure.Err, `no matches for kind "Widget"`)
}

func TestLogsAndEventsOfTheFailingRun(t *testing.T) {
	w := reconciling(func(ctx context.Context, mgr manager.Manager, _ reconcile.Request) (reconcile.Result, error) {
		log.FromContext(ctx).Info("from the context")
		log.Log.WithName("global").Info("from the global")
		mgr.GetEventRecorderFor("old").Event(configMap("a"), "Normal", "Old", "100% done") //nolint:staticcheck // Both APIs must work.
		mgr.GetEventRecorder("new").Eventf(configMap("a"), nil, "Normal", "New", "Test", "%d done", 2)
		return reconcile.Result{}, nil
	})
	w.Finally = func(client.Reader) error { return errors.New("no") }
	logs := mustFail(t, w).Logs
	for _, want := range []string{`operator "from the context"`, `global "from the global"`, "100% done", "2 done"} {
		assert.Contains(t, logs, want)
	}
}

func TestWebhookThatReadsAndIsDown(t *testing.T) {
	var other client.Client
	hooked := operator(func(_ context.Context, mgr manager.Manager) error {
		return addDefaulter(mgr, func(ctx context.Context, c *corev1.ConfigMap) error {
			cached, live := &corev1.NamespaceList{}, &corev1.NamespaceList{}
			err := errors.Join(mgr.GetClient().List(ctx, cached), mgr.GetAPIReader().List(ctx, live))
			c.Data = map[string]string{"namespaces": fmt.Sprint(len(cached.Items), len(live.Items))}
			return err
		})
	})
	var writers []string
	mustRun(t, host.World{
		Processes: append(hooked, host.Process{Name: "other", Setup: func(_ context.Context, mgr manager.Manager) error {
			other = mgr.GetClient()
			return nil
		}}),
		Always: func(_ client.Reader, w host.Write) error {
			writers = append(writers, w.Process)
			assert.Equal(t, map[string]any{"namespaces": "4 4"}, w.New.Object["data"])
			return nil
		},
		Script: func(ctx context.Context, c client.Client) error {
			assert.NoError(t, create("a")(ctx, other))
			assert.NoError(t, host.RestartProcess(ctx, "operator", time.Minute))
			assert.ErrorContains(t, create("b")(ctx, other), "process operator is down")
			assert.NoError(t, create("c")(ctx, c))
			time.Sleep(2 * time.Minute)
			return create("d")(ctx, other)
		},
	})
	assert.Equal(t, []string{"other", "script", "other"}, writers)
}
