package clusterapi

import (
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	kubesets "k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/api/core/v1beta2/index"
	"sigs.k8s.io/cluster-api/controllers"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/webhooks"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/host"
)

// This file stands in for the main of Cluster API's manager, and has the defaults of its flags.
const (
	syncPeriod                  = 10 * time.Minute
	cacheSyncTimeout            = 5 * time.Minute
	remoteConditionsGracePeriod = 5 * time.Minute
	machineConcurrency          = 100
	otherConcurrency            = 50
)

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		corev1.AddToScheme, appsv1.AddToScheme, policyv1.AddToScheme, storagev1.AddToScheme,
		apiextensionsv1.AddToScheme, clusterv1.AddToScheme,
	)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}

// webhookProcess serves every cluster and meets no fault, so that a user's edit is never refused for one.
func webhookProcess() host.Process {
	return host.Process{Name: "webhooks", Setup: func(_ context.Context, mgr manager.Manager) error {
		return errors.Join(
			(&webhooks.MachineDeployment{}).SetupWebhookWithManager(mgr),
			(&webhooks.MachineSet{}).SetupWebhookWithManager(mgr),
			(&webhooks.Machine{}).SetupWebhookWithManager(mgr),
			(&webhooks.MachineHealthCheck{}).SetupWebhookWithManager(mgr),
		)
	}}
}

// managerProcess runs the controllers of one cluster.
func (r *run) managerProcess(c *cluster) host.Process {
	return host.Process{
		Name:    c.id,
		Options: managerOptions(c, len(r.clusters) > 1),
		Setup: func(ctx context.Context, mgr manager.Manager) error {
			shared := mgr.GetHTTPClient() // by the manager's clients and its cache
			shared.Transport = transport{next: shared.Transport, run: r, cluster: c}
			context.AfterFunc(ctx, func() { r.noteDeath(c) })
			return setUpControllers(ctx, observedManager{Manager: mgr, run: r, cluster: c, alive: ctx}, c.Preflight)
		},
	}
}

func managerOptions(c *cluster, hasNeighbours bool) manager.Options {
	nodeCache := cache.ByObject{Transform: cache.TransformStripManagedFields()}
	options := manager.Options{
		Controller: config.Controller{CacheSyncTimeout: cacheSyncTimeout},
		Cache:      cache.Options{SyncPeriod: new(syncPeriod)},
		Client: client.Options{Cache: &client.CacheOptions{
			Unstructured: true,
			DisableFor: []client.Object{
				&corev1.ConfigMap{}, &corev1.Secret{}, &corev1.Pod{}, &corev1.PersistentVolume{},
				&appsv1.DaemonSet{}, &storagev1.VolumeAttachment{},
			},
		}},
	}
	if hasNeighbours {
		options.Cache.DefaultNamespaces = map[string]cache.Config{c.id: {}}
		nodeCache.Label = labels.SelectorFromSet(labels.Set{clusterv1.ClusterNameLabel: c.id})
	}
	options.Cache.ByObject = map[client.Object]cache.ByObject{&corev1.Node{}: nodeCache}
	return options
}

func setUpControllers(ctx context.Context, mgr manager.Manager, preflight spec.Preflight) error {
	cached, live, guest := mgr.GetClient(), mgr.GetAPIReader(), &guestCluster{manager: mgr}
	nodeIndex := clustercache.NodeProviderIDIndex
	usual := controller.Options{MaxConcurrentReconciles: otherConcurrency}
	return errors.Join(
		index.ByMachineNode(ctx, mgr),
		index.ByMachineProviderID(ctx, mgr),
		mgr.GetFieldIndexer().IndexField(ctx, nodeIndex.Object, nodeIndex.Field, nodeIndex.ExtractValue),
		(&controllers.MachineDeploymentReconciler{Client: cached, APIReader: live}).SetupWithManager(ctx, mgr, usual),
		(&controllers.MachineSetReconciler{
			Client: cached, APIReader: live, ClusterCache: guest, PreflightChecks: preflightChecks(preflight),
		}).SetupWithManager(ctx, mgr, usual),
		(&controllers.MachineReconciler{
			Client: cached, APIReader: live, ClusterCache: guest, RemoteConditionsGracePeriod: remoteConditionsGracePeriod,
		}).SetupWithManager(ctx, mgr, controller.Options{MaxConcurrentReconciles: machineConcurrency}),
		(&controllers.MachineHealthCheckReconciler{Client: cached, ClusterCache: guest}).SetupWithManager(ctx, mgr, usual),
	)
}

func preflightChecks(preflight spec.Preflight) kubesets.Set[clusterv1.MachineSetPreflightCheck] {
	switch preflight {
	case spec.PreflightKubeadm:
		return kubesets.New(clusterv1.MachineSetPreflightCheckAll)
	case spec.PreflightOn:
		return kubesets.New(
			clusterv1.MachineSetPreflightCheckControlPlaneIsStable,
			clusterv1.MachineSetPreflightCheckKubernetesVersionSkew,
			clusterv1.MachineSetPreflightCheckControlPlaneVersionSkew,
		)
	}
	return nil
}
