package clusterapi

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// A guestCluster replaces upstream's ClusterCache, which would dial a kubeconfig. It finds Nodes and pods
// through the manager's own client. It is always connected: in an outage calls fail, but no probe does.
type guestCluster struct {
	manager manager.Manager
	watches sync.Map // the names of those that have begun
}

var _ clustercache.ClusterCache = (*guestCluster)(nil)

func (g *guestCluster) GetClient(context.Context, client.ObjectKey) (client.Client, error) {
	return g.manager.GetClient(), nil
}

func (g *guestCluster) GetReader(context.Context, client.ObjectKey) (client.Reader, error) {
	return g.manager.GetClient(), nil
}

func (g *guestCluster) GetUncachedClient(context.Context, client.ObjectKey) (client.Client, error) {
	m := g.manager
	return client.New(m.GetConfig(), client.Options{HTTPClient: m.GetHTTPClient(), Scheme: m.GetScheme(), Mapper: m.GetRESTMapper()})
}

func (g *guestCluster) GetRESTConfig(context.Context, client.ObjectKey) (*rest.Config, error) {
	return g.manager.GetConfig(), nil
}

func (g *guestCluster) Watch(_ context.Context, _ client.ObjectKey, watcher clustercache.Watcher) error {
	if _, begun := g.watches.LoadOrStore(watcher.Name(), true); begun {
		return nil
	}
	return watcher.Watch(g.manager.GetCache())
}

func (g *guestCluster) GetHealthCheckingState(context.Context, client.ObjectKey) clustercache.HealthCheckingState {
	return clustercache.HealthCheckingState{LastProbeTime: time.Now(), LastProbeSuccessTime: time.Now()}
}

// GetClusterSource would tell of a connection that is made or lost.
func (g *guestCluster) GetClusterSource(string, func(context.Context, client.Object) []reconcile.Request, ...clustercache.GetClusterSourceOption) source.Source {
	return source.Func(func(context.Context, workqueue.TypedRateLimitingInterface[reconcile.Request]) error { return nil })
}
