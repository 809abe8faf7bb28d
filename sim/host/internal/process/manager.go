package process

import (
	"context"
	"fmt"

	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/rollsim/rollsim/sim/host/internal/actor"
)

// A hostedManager is the manager that Setup sees. R is the interface of an event
// recorder, which differs between versions of controller-runtime.
type hostedManager[R any] struct {
	manager.Manager
	process *Process
}

// hostManager takes the manager's GetEventRecorder only so that the compiler infers R.
func hostManager[R any](mgr manager.Manager, p *Process, _ func(string) R) hostedManager[R] {
	return hostedManager[R]{mgr, p}
}

func (m hostedManager[R]) Start(context.Context) error {
	return m.process.refuse("Setup must not start the manager, which starts when Setup has returned")
}

func (m hostedManager[R]) GetEventRecorderFor(name string) record.EventRecorder {
	return coreRecorder{m.GetLogger().WithName(name)}
}

func (m hostedManager[R]) GetEventRecorder(name string) R {
	return any(recorder{m.GetLogger().WithName(name)}).(R)
}

// Add gives each Runnable a name and a turn, and takes over the queue of a controller.
func (m hostedManager[R]) Add(r manager.Runnable) error {
	p := m.process
	switch r.(type) {
	case *manager.Server, webhook.Server, metrics.Server:
		return p.refuse(fmt.Sprintf("the Runnable %T, which would open a socket; webhooks belong on mgr.GetWebhookServer()", r))
	case interface{ GetCache() cache.Cache }:
		return m.Manager.Add(r) // The manager must see that it has a cache, to start it first.
	}
	owner := &actor.Actor{Process: p.Name}
	if controller, ok := asController(r); ok {
		owner.Controller = controller.name()
		owner.Name = p.uniqueName(owner.Controller)
		if err := p.adopt(controller, owner); err != nil {
			return err
		}
	} else {
		owner.Name = p.uniqueName(fmt.Sprintf("%T", r))
	}
	return m.Manager.Add(runnable{r, p, owner})
}

func (p *Process) uniqueName(name string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.names[name]++
	if uses := p.names[name]; uses > 1 {
		name = fmt.Sprintf("%s#%d", name, uses)
	}
	return p.Name + "/" + name
}

type runnable struct {
	inner   manager.Runnable
	process *Process
	owner   *actor.Actor
}

func (r runnable) Start(ctx context.Context) error { return r.run(ctx, r.inner.Start) }

func (r runnable) Warmup(ctx context.Context) error {
	if warming, ok := r.inner.(interface{ Warmup(context.Context) error }); ok {
		return r.run(ctx, warming.Warmup)
	}
	return nil
}

func (r runnable) NeedLeaderElection() bool {
	choosing, ok := r.inner.(manager.LeaderElectionRunnable)
	return !ok || choosing.NeedLeaderElection()
}

func (r runnable) run(ctx context.Context, start func(context.Context) error) (err error) {
	p := r.process
	// The manager stops its Runnables group by group, but a crash stops all at once.
	ctx, cancel := context.WithCancel(actor.With(ctx, r.owner))
	context.AfterFunc(p.ctx, cancel)
	select {
	case <-p.scheduler.Yield(r.owner.Name):
		actor.Guard(r.owner.Name, p.fail, func() { err = start(ctx) })
	case <-ctx.Done():
	}
	return err
}
