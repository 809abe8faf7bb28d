package process

import (
	"context"
	"math"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/rollsim/rollsim/sim/host/internal/informer"
)

// defaultSyncPeriod is controller-runtime's.
const defaultSyncPeriod = 10 * time.Hour

func (p *Process) newInformer(source toolscache.ListerWatcher, example runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	return informer.New(informer.Options{
		Scheduler: p.scheduler,
		Dice:      p.env.Dice,
		Decoder:   &p.env.Decoder,
		Process:   p.Name,
		Shuffle:   p.env.Shuffle,
		Faulted:   p.env.Faulted,
		Fail:      p.fail,
	}, source, example, withoutJitter(resync, p.Options.Cache), indexers).Shared()
}

// withoutJitter finds the configured period that is nearest to a jittered one.
// Informers are made by racing goroutines, so which gets which jitter varies.
func withoutJitter(jittered time.Duration, options cache.Options) time.Duration {
	if jittered <= 0 {
		return 0
	}
	nearest := ptr.Deref(options.SyncPeriod, defaultSyncPeriod)
	distance := func(period time.Duration) float64 { return math.Abs(float64(jittered)/float64(period) - 1) }
	consider := func(period *time.Duration) {
		if period != nil && distance(*period) < distance(nearest) {
			nearest = *period
		}
	}
	for _, namespace := range options.DefaultNamespaces {
		consider(namespace.SyncPeriod)
	}
	for _, object := range options.ByObject {
		consider(object.SyncPeriod)
		for _, namespace := range object.Namespaces {
			consider(namespace.SyncPeriod)
		}
	}
	return nearest
}

func (p *Process) newCache(config *rest.Config, options cache.Options) (cache.Cache, error) {
	build := p.Options.NewCache
	if build == nil {
		build = cache.New
	}
	c := &orderedCache{process: p, options: options, manyNamespaces: len(options.DefaultNamespaces) > 1}
	for _, object := range options.ByObject {
		c.manyNamespaces = c.manyNamespaces || len(object.Namespaces) > 1
	}
	var err error
	c.Cache, err = build(config, options)
	return c, err
}

// An orderedCache removes the races that are left in the real cache.
type orderedCache struct {
	cache.Cache
	process *Process
	options cache.Options
	// manyNamespaces is set if the cache visits a map of caches, one for each namespace.
	manyNamespaces bool
}

func (c *orderedCache) Get(ctx context.Context, key client.ObjectKey, object client.Object, opts ...client.GetOption) error {
	err := c.Cache.Get(ctx, key, object, opts...)
	c.process.Conn.Park(ctx)
	return err
}

func (c *orderedCache) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	err := c.list(ctx, list, opts)
	c.process.Conn.Park(ctx)
	return err
}

func (c *orderedCache) list(ctx context.Context, list client.ObjectList, opts []client.ListOption) error {
	if !c.manyNamespaces {
		return c.Cache.List(ctx, list, opts...)
	}
	if item, ok := c.itemOf(list); ok && !c.options.ReaderFailOnMissingInformer {
		c.startTogether(ctx, item)
	}
	if err := c.Cache.List(ctx, list, opts...); err != nil {
		return err
	}
	items, err := meta.ExtractListWithAlloc(list)
	if err != nil {
		return err
	}
	return meta.SetList(list, informer.Order(items, c.process.env.Shuffle))
}

func (c *orderedCache) itemOf(list client.ObjectList) (client.Object, bool) {
	kind, err := apiutil.GVKForObject(list, c.options.Scheme)
	if err != nil {
		return nil, false
	}
	kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	var item runtime.Object
	switch list.(type) {
	case runtime.Unstructured:
		item = &unstructured.Unstructured{}
	case *metav1.PartialObjectMetadataList:
		item = &metav1.PartialObjectMetadata{}
	default:
		if item, err = c.options.Scheme.New(kind); err != nil {
			return nil, false
		}
	}
	item.GetObjectKind().SetGroupVersionKind(kind)
	object, ok := item.(client.Object)
	return object, ok
}

// startTogether starts a kind's informers in all namespaces, which the cache would
// start one by one in the order of a map. The call that follows reports any error.
func (c *orderedCache) startTogether(ctx context.Context, object client.Object) {
	_, _ = c.Cache.GetInformer(ctx, object, cache.BlockUntilSynced(false))
}

func (c *orderedCache) GetInformer(ctx context.Context, object client.Object, opts ...cache.InformerGetOption) (cache.Informer, error) {
	if c.manyNamespaces {
		c.startTogether(ctx, object)
	}
	found, err := c.Cache.GetInformer(ctx, object, opts...)
	if meta.IsNoMatchError(err) || runtime.IsNotRegisteredError(err) {
		c.process.mu.Lock()
		defer c.process.mu.Unlock()
		c.process.sourceErr = err
	}
	return found, err
}

// WaitForCacheSync waits for the informers that exist when it is called, so it
// first lets the goroutines that are starting beside it make theirs.
func (c *orderedCache) WaitForCacheSync(ctx context.Context) bool {
	p := c.process
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.ctx, cancel)()
	select {
	case <-p.scheduler.Yield(p.Name + " caches"):
	case <-ctx.Done():
	}
	// A manager that is stopped while it starts spins until its caches are ready.
	return c.Cache.WaitForCacheSync(ctx) || p.Conn.Closed()
}
