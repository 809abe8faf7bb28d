package kube_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollsim/rollsim/sim"
	"github.com/rollsim/rollsim/sim/kube"
)

type (
	size struct{ Width, Height int32 }
	// A thing's marks and status are strings.
	thing = kube.Object[string, size, string]
	kind  = kube.Kind[string, size, string]
)

var (
	widgets = kube.NewKind[string, size, string](kube.KindOptions{Resource: "widget"})
	gadgets = kube.NewKind[string, size, string](kube.KindOptions{Resource: "gadget"})
	remotes = kube.NewKind[string, size, string](kube.KindOptions{Resource: "remote", API: kube.Remote})
	bolts   = kube.NewKind[string, size, string](kube.KindOptions{Resource: "bolt", Stream: "Hardware"})
	nuts    = kube.NewKind[string, size, string](kube.KindOptions{Resource: "nut", Stream: "Hardware"})
)

const s = time.Second

// A rig is one process that watches one namespace, and a log of what it did when.
type rig struct {
	*testing.T
	kernel  sim.Kernel
	server  *kube.Server
	scope   *kube.Scope
	process *kube.Process
	log     []string
}

// resync is too rare to matter to a test that does not wait for it.
const resync = 1000 * time.Hour

func newRig(t *testing.T, config kube.Config) *rig {
	r := &rig{T: t}
	t.Cleanup(r.kernel.Close)
	r.server = kube.NewServer(&r.kernel, config)
	r.scope = r.server.NewScope(nil, "namespace")
	r.process = r.server.NewProcess("manager", resync, r.scope)
	r.server.Begin()
	return r
}

func (r *rig) key(name string) kube.Key { return kube.Key{Scope: r.scope, Name: name} }

func (r *rig) fresh(name string) *thing { return &thing{Meta: kube.Meta{Key: r.key(name)}} }

func (r *rig) stored(k *kind, name string) *thing { return k.Get(r.server.Outside(), r.key(name)) }

// touch creates or widens things, from outside.
func (r *rig) touch(k *kind, names ...string) {
	for _, name := range names {
		require.NoError(r, k.CreateOrUpdate(r.server.Outside(), r.key(name), widen))
	}
}

func widen(t thing) thing {
	t.Spec.Width++
	return t
}

func (r *rig) touchAt(at time.Duration, k *kind, names ...string) {
	r.kernel.At(at, func() { r.touch(k, names...) })
}

func (r *rig) remove(k *kind, name string) {
	require.NoError(r, k.Delete(r.server.Outside(), r.key(name)))
}

func (r *rig) note(what ...any) {
	r.log = append(r.log, fmt.Sprint(what...)+"@"+r.kernel.Now().String())
}

// start runs a controller of widgets, which logs each reconcile as it begins.
func (r *rig) start(c kube.Controller, reconcile func(context.Context, kube.Key) error) {
	c.Name, c.Watches = "sizer", append([]kube.Watch{widgets.WatchSelf()}, c.Watches...)
	c.Reconcile = func(ctx context.Context, key kube.Key) error {
		r.note(key.Name)
		return reconcile(ctx, key)
	}
	r.process.Start(c)
}

// inReconcile runs fn once, in a process that caches these kinds, and waits for it.
func (r *rig) inReconcile(fn func(context.Context), cached ...*kind) {
	c, ran := kube.Controller{}, false
	for _, k := range cached {
		c.Watches = append(c.Watches, k.Watch(nil))
	}
	r.touch(widgets, "go")
	r.start(c, func(ctx context.Context, _ kube.Key) error {
		fn(ctx)
		ran = true
		return nil
	})
	r.run(time.Hour)
	require.True(r, ran, "the reconcile did not finish")
}

// listen returns a watch that logs each event, as the name and the width before and after.
func (r *rig) listen(k *kind) kube.Watch {
	return k.Watch(func(_ *kube.Queue, e kube.Event[thing]) {
		r.note(e.Object().Name, ":", width(e.Old), ">", width(e.New))
	})
}

func width(t *thing) string {
	if t == nil {
		return ""
	}
	return fmt.Sprint(t.Spec.Width)
}

// run returns the log since the last run.
func (r *rig) run(until time.Duration) string {
	require.NoError(r, r.kernel.Run(until))
	log := strings.Join(r.log, " ")
	r.log = nil
	return log
}

func idle(context.Context, kube.Key) error { return nil }

func sleeps(d time.Duration) func(context.Context, kube.Key) error {
	return func(ctx context.Context, _ kube.Key) error {
		kube.Sleep(ctx, d)
		return nil
	}
}

func always() *kube.Trigger { return &kube.Trigger{To: sim.Never} }
