// Package process runs a real controller-runtime manager on a simulated connection.
package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/rollsim/rollsim/sim/host/internal/actor"
	"github.com/rollsim/rollsim/sim/host/internal/informer"
	"github.com/rollsim/rollsim/sim/host/internal/logs"
	"github.com/rollsim/rollsim/sim/host/internal/sched"
	"github.com/rollsim/rollsim/sim/host/internal/transport"
)

// An Environment is what the processes of a run share.
type Environment struct {
	Network *transport.Network
	Dice    *sched.Dice
	Decoder informer.Decoder
	Scheme  *runtime.Scheme
	Log     *logs.Log
	// Shuffle, if set, reorders each cached list.
	Shuffle func(length int, swap func(i, j int))

	// Faulted reports whether a fault has struck.
	Faulted func() bool
	// Fail ends the run.
	Fail func(error)
	// Ready is posted when a process's controllers have begun to work.
	Ready func(*Process)
	// Exited is posted when a process stops by itself.
	Exited func(*Process, error)

	// Activity hears how each reconcile of a live process ended.
	Activity *Activity
	// Reconciles counts the reconciles begun.
	Reconciles atomic.Int64
	// Running counts the managers and reconciles that have not returned.
	Running atomic.Int64
}

// A Spec is the program that a process runs.
type Spec struct {
	Name    string
	Options manager.Options
	Setup   func(context.Context, manager.Manager) error
}

// A Process is one life of a program, from its start to its crash.
type Process struct {
	Spec
	Conn      *transport.Conn
	env       *Environment
	scheduler *sched.Scheduler
	owner     *actor.Actor
	ctx       context.Context
	cancel    context.CancelFunc

	mu sync.Mutex
	// names counts the uses of each name of a Runnable.
	names map[string]int
	// controllers each close their channel when their workers start.
	controllers []chan struct{}
	hooks       []hook
	// sourceErr is why an informer could not be made. A controller only logs that, and times out.
	sourceErr error
}

// Start sets the program up and runs it, on a goroutine of its own.
func Start(env *Environment, spec Spec) *Process {
	p := &Process{
		Spec:      spec,
		env:       env,
		scheduler: env.Network.Scheduler,
		owner:     &actor.Actor{Name: spec.Name, Process: spec.Name},
		names:     map[string]int{},
	}
	p.Conn = env.Network.Connect(p.owner)
	p.ctx, p.cancel = context.WithCancel(context.Background())
	env.Running.Add(1)
	go func() {
		defer env.Running.Add(-1)
		actor.Guard("process "+p.Name, p.fail, func() {
			err := p.run()
			p.post("exit", func() { env.Exited(p, err) })
		})
	}()
	return p
}

// Kill crashes the process.
func (p *Process) Kill() {
	p.Conn.Close()
	p.mu.Lock()
	for _, h := range p.hooks {
		p.env.Network.Server.Register(h.path, h)
	}
	p.mu.Unlock()
	p.cancel()
}

// fail ignores a dead process, whose goroutines end abruptly by design.
func (p *Process) fail(err error) {
	if !p.Conn.Closed() {
		p.env.Fail(err)
	}
}

// refuse fails the run too, since the caller might drop the error.
func (p *Process) refuse(what string) error {
	err := fmt.Errorf("process %s: %w: %s", p.Name, errors.ErrUnsupported, what)
	p.fail(err)
	return err
}

// post has a step call do, if the process is still alive then.
func (p *Process) post(what string, do func()) {
	p.scheduler.Post(sched.Key{Source: p.Name, Item: what}, func() {
		p.scheduler.After(0, p.Name, func() {
			if !p.Conn.Closed() {
				do()
			}
		})
	})
}

func (p *Process) run() error {
	options, err := p.options()
	if err != nil {
		return err
	}
	mgr, err := manager.New(p.Conn.Config(), options)
	if err != nil {
		return fmt.Errorf("making the manager: %w", err)
	}
	if err := p.Setup(p.ctx, hostManager(mgr, p, mgr.GetEventRecorder)); err != nil {
		return fmt.Errorf("in Setup: %w", err)
	}
	go p.announceReady(mgr)
	err = mgr.Start(p.ctx)
	p.mu.Lock()
	defer p.mu.Unlock()
	return errors.Join(err, p.sourceErr)
}

func (p *Process) announceReady(mgr manager.Manager) {
	p.mu.Lock()
	awaited := []<-chan struct{}{mgr.Elected()}
	for _, started := range p.controllers {
		awaited = append(awaited, started)
	}
	p.mu.Unlock()
	for _, done := range awaited {
		select {
		case <-done:
		case <-p.ctx.Done():
			return
		}
	}
	p.post("ready", func() { p.env.Ready(p) })
}

// options returns the program's options, with all that would reach outside the run replaced.
func (p *Process) options() (manager.Options, error) {
	o := p.Options
	if o.Cache.NewInformer != nil {
		return o, p.refuse("Options.Cache.NewInformer")
	}
	if o.Cache.HTTPClient != nil || o.Client.HTTPClient != nil {
		return o, p.refuse("an HTTPClient in Options")
	}
	if o.Client.Cache != nil {
		// The manager puts its cache in here, where the next one would find it and read from it.
		o.Client.Cache = new(*o.Client.Cache)
	}
	o.Scheme = cmp.Or(o.Scheme, p.env.Scheme)
	mapper := p.env.Network.Server.RESTMapper()
	o.MapperProvider = func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return mapper, nil }
	o.Metrics = metrics.Options{BindAddress: "0"}
	o.HealthProbeBindAddress, o.PprofBindAddress = "", ""
	o.LeaderElection, o.LeaderElectionConfig = false, nil
	o.EventBroadcaster = nil //nolint:staticcheck // It is deprecated, and a program may still set it.
	o.WebhookServer = &webhookServer{process: p, mux: http.NewServeMux()}
	// The names are registered for the whole program, so a restart would repeat them.
	o.Controller.SkipNameValidation = ptr.To(true)
	if o.Logger.GetSink() == nil {
		o.Logger = p.env.Log.Logger(p.Name)
	}
	o.Cache.NewInformer = p.newInformer
	o.NewCache = p.newCache
	return o, nil
}
