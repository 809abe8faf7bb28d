package clusterapi

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rollsim/rollsim/model/engine"
	"github.com/rollsim/rollsim/model/spec"
	"github.com/rollsim/rollsim/sim/host"
)

// reconciledKinds gives the kind of each controller, by upstream's name for it.
// The model names a controller as it does that kind.
var reconciledKinds = map[string]string{
	"machinedeployment":  "MachineDeployment",
	"machineset":         "MachineSet",
	"machine":            "Machine",
	"machinehealthcheck": "MachineHealthCheck",
}

func controllerOf(upstreamName string) spec.Controller {
	return spec.Controller(resourceOf(reconciledKinds[upstreamName]))
}

// reconciledPool returns the pool that a controller acts for, or nil if the actor is none.
func (c *cluster) reconciledPool(actor host.Actor) *pool {
	_, name, _ := strings.Cut(actor.Request, "/")
	return c.poolOf(reconciledKinds[actor.Controller], name)
}

// An observedManager counts its controllers' reconciles and reports their retries. It changes neither.
type observedManager struct {
	manager.Manager
	run     *run
	cluster *cluster
	// alive ends with the process. Its reconciles then all fail, and none is retried.
	alive context.Context
}

// Add reaches a controller's fields by reflection: they are exported, but their
// type is internal, and upstream's builder accepts no rate limiter from outside.
func (m observedManager) Add(runnable manager.Runnable) error {
	if _, ok := runnable.(controller.Controller); !ok {
		return m.Manager.Add(runnable)
	}
	name := fieldOf[string](runnable, "Name")
	reconciler := fieldOf[reconcile.Reconciler](runnable, "Do")
	limiter := fieldOf[workqueue.TypedRateLimiter[reconcile.Request]](runnable, "RateLimiter")
	if name == nil || reconciler == nil || limiter == nil {
		return fmt.Errorf("this version of controller-runtime is not supported: %T lacks Name, Do or RateLimiter", runnable)
	}
	observed := &observedController{manager: m, name: *name, reconciler: *reconciler, TypedRateLimiter: *limiter}
	*reconciler, *limiter = observed, observed
	return m.Manager.Add(runnable)
}

// fieldOf returns nil unless the struct behind the pointer has such a field.
func fieldOf[T any](pointer manager.Runnable, name string) *T {
	field := reflect.ValueOf(pointer).Elem().FieldByName(name)
	if !field.IsValid() {
		return nil
	}
	typed, _ := reflect.TypeAssert[*T](field.Addr())
	return typed
}

type observedController struct {
	workqueue.TypedRateLimiter[reconcile.Request]
	manager    observedManager
	name       string
	reconciler reconcile.Reconciler
}

// A reconcileKey names a controller and a request as a [host.Actor] does. It has one reconcile at a time.
type reconcileKey struct{ controller, request string }

type reconciliation struct {
	started time.Time
	refusal *refusal // of the call that it is making, if a fault has struck that
}

type reconciliationKey struct{}

// reconcileOf returns nil unless the context is a reconcile's.
func reconcileOf(ctx context.Context) *reconciliation {
	current, _ := ctx.Value(reconciliationKey{}).(*reconciliation)
	return current
}

func (c *observedController) poolOf(request reconcile.Request) *pool {
	return c.manager.cluster.poolOf(reconciledKinds[c.name], request.Name)
}

func (c *observedController) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	current := &reconciliation{started: time.Now()}
	c.manager.run.mu.Lock()
	c.manager.cluster.reconciles[reconcileKey{c.name, request.String()}] = current
	if p := c.poolOf(request); p != nil {
		p.work.Reconciles++
	}
	c.manager.run.mu.Unlock()
	return c.reconciler.Reconcile(context.WithValue(ctx, reconciliationKey{}, current), request)
}

// When is asked after a reconcile has failed.
func (c *observedController) When(request reconcile.Request) time.Duration {
	delay := c.TypedRateLimiter.When(request)
	c.manager.run.mu.Lock()
	defer c.manager.run.mu.Unlock()
	if p := c.poolOf(request); p != nil && c.manager.alive.Err() == nil {
		failed := c.manager.cluster.reconciles[reconcileKey{c.name, request.String()}]
		c.manager.run.noteRetry(engine.Event{
			Kind: engine.Retrying, Pool: p.index, Name: request.Name, Controller: controllerOf(c.name),
			Age: time.Since(failed.started), Delay: delay,
		})
	}
	return delay
}
