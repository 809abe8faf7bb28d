package objects

import (
	"context"

	"github.com/rollsim/rollsim/model/api"
	"github.com/rollsim/rollsim/model/policy"
	"github.com/rollsim/rollsim/sim/kube"
)

// Finalizer is every controller's finalizer, since no object has two.
var Finalizer = kube.Finalizers{}.With("controller")

// Watches adds to a host's own watches those that its policy asks for.
func Watches[P comparable](own []kube.Watch, host policy.Host, p P) []kube.Watch {
	if w, ok := any(p).(policy.Watcher); ok {
		return append(own[:len(own):len(own)], w.Watches(host)...)
	}
	return own
}

// SetFinalizers patches an object's finalizers. It is no error if the object has gone.
func SetFinalizers[M, S, T comparable](ctx context.Context, kind *kube.Kind[M, S, T], object *kube.Object[M, S, T], f kube.Finalizers) error {
	next := *object
	next.Finalizers = f
	return kube.IgnoreNotFound(kind.Patch(ctx, object, &next))
}

// Remove deletes an object that was read, unless there was none or it is on its way out.
func Remove[M, S, T comparable](ctx context.Context, kind *kube.Kind[M, S, T], object *kube.Object[M, S, T]) error {
	if object == nil || object.Deleting {
		return nil
	}
	return kube.IgnoreNotFound(kind.Delete(ctx, object.Key))
}

// RemoveAll deletes the cached objects of a scope, and returns how many there were.
func RemoveAll[M, S, T comparable](ctx context.Context, kind *kube.Kind[M, S, T], scope *kube.Scope) (int, error) {
	list, err := kind.List(ctx, scope)
	for i := 0; i < len(list) && err == nil; i++ {
		err = Remove(ctx, kind, list[i])
	}
	return len(list), err
}

// Cordon sets whether a Node is schedulable, whatever the caller's copy says.
func Cordon[M comparable](ctx context.Context, kind *kube.Kind[M, api.NodeSpec, api.NodeStatus], node kube.Key, cordon bool) error {
	before := kube.Object[M, api.NodeSpec, api.NodeStatus]{Meta: kube.Meta{Key: node}}
	after := before
	before.Spec.Unschedulable, after.Spec.Unschedulable = !cordon, cordon
	return kind.Patch(ctx, &before, &after)
}

// Edit changes a stored object from outside, status and all. It does nothing if there is none.
func Edit[M, S, T comparable](outside context.Context, kind *kube.Kind[M, S, T], key kube.Key, edit func(*kube.Object[M, S, T])) {
	if old := kind.Get(outside, key); old != nil {
		next := *old
		edit(&next)
		Must(kind.Patch(outside, old, &next))
		Must(kind.PatchStatus(outside, old, &next))
	}
}

// Add stores a new object from outside, status and all.
func Add[M, S, T comparable](outside context.Context, kind *kube.Kind[M, S, T], object *kube.Object[M, S, T]) {
	Must(kind.Restore(outside, object))
}

// Must takes the result of a call from outside, which only a bug in the model can make fail.
func Must(err error) {
	if err != nil {
		panic("a write from outside failed: " + err.Error())
	}
}
