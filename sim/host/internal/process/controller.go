package process

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"sync"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rollsim/rollsim/sim/host/internal/actor"
	"github.com/rollsim/rollsim/sim/host/internal/queue"
)

// A controller is controller-runtime's own struct. Its package is internal, so only
// reflection reaches its exported fields.
type controller struct{ reflect.Value }

func asController(r manager.Runnable) (controller, bool) {
	value := reflect.Indirect(reflect.ValueOf(r))
	is := value.Kind() == reflect.Struct && value.Type().PkgPath() == "sigs.k8s.io/controller-runtime/pkg/internal/controller"
	return controller{value}, is
}

func (c controller) name() string { return c.FieldByName("Name").String() }

// An adopter replaces the reconciler and the queue of a controller with one type of request.
type adopter func(*Process, controller, *actor.Actor, queue.Options)

// adopters maps the type of a controller's Do field to its adopter. Reflection
// cannot instantiate a generic type, so each type of request must be registered.
var adopters sync.Map

func init() { RegisterRequest[reconcile.Request]() }

// RegisterRequest lets controllers have T as their type of request.
func RegisterRequest[T comparable]() {
	adopters.Store(reflect.TypeFor[reconcile.TypedReconciler[T]](), adopter(adopt[T]))
}

func (p *Process) adopt(c controller, owner *actor.Actor) error {
	do, newQueue := c.FieldByName("Do"), c.FieldByName("NewQueue")
	if !do.IsValid() || !newQueue.IsValid() {
		return p.refuse("this version of controller-runtime, whose controllers have no Do or NewQueue field")
	}
	registered, ok := adopters.Load(do.Type())
	if !ok {
		request := do.Type().Method(0).Type.In(1)
		return p.refuse(fmt.Sprintf("controller %s has requests of type %s; call host.RegisterRequest[%[2]s]() first", c.name(), request))
	}
	// The default is a closure of the constructor.
	if !strings.Contains(runtime.FuncForPC(newQueue.Pointer()).Name(), "NewTypedUnmanaged") {
		return p.refuse(fmt.Sprintf("controller %s has a NewQueue of its own; leave it unset in the test", c.name()))
	}
	started := make(chan struct{})
	p.mu.Lock()
	p.controllers = append(p.controllers, started)
	p.mu.Unlock()
	registered.(adopter)(p, c, owner, queue.Options{
		Scheduler: p.scheduler,
		Name:      owner.Name,
		Plain:     !ptr.Deref(p.Options.Controller.UsePriorityQueue, true),
		OnStart:   func() { close(started) },
	})
	return nil
}

func adopt[T comparable](p *Process, c controller, owner *actor.Actor, options queue.Options) {
	c.FieldByName("NewQueue").Set(reflect.ValueOf(
		func(_ string, limiter workqueue.TypedRateLimiter[T]) workqueue.TypedRateLimitingInterface[T] {
			return queue.New(options, limiter)
		}))

	do := c.FieldByName("Do")
	reconciler := do.Interface().(reconcile.TypedReconciler[T])
	do.Set(reflect.ValueOf(reconcile.TypedFunc[T](func(ctx context.Context, request T) (result reconcile.Result, err error) {
		p.reconcile(ctx, *owner, queue.Describe(request), func(ctx context.Context) {
			result, err = reconciler.Reconcile(ctx, request)
		})
		if !p.Conn.Closed() {
			p.env.Activity.record(owner.Name, p.scheduler.Now(), err)
		}
		return result, err
	})))
}

// reconcile runs do as an actor of its own.
func (p *Process) reconcile(ctx context.Context, a actor.Actor, request string, do func(context.Context)) {
	a.Name += " " + request
	a.Request = request
	a.Reconcile = int(p.env.Reconciles.Add(1))
	a.Started = p.scheduler.Now()
	p.env.Running.Add(1)
	defer p.env.Running.Add(-1)
	actor.Guard(a.Name, p.fail, func() { do(actor.With(ctx, &a)) })
}
