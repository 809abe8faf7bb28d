// Package actor says which code is running, so that its calls can be put in order
// and its panics can be named.
package actor

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"
)

// ErrPanic is wrapped by the report of a panic.
var ErrPanic = errors.New("panic")

// An Actor is a reconcile, a Runnable, an informer, a webhook or the script.
type Actor struct {
	// Name tells actors apart that can run at one time. It must not depend on the
	// order in which Go ran them.
	Name string

	Process, Controller, Request string
	Reconcile                    int
	Started                      time.Duration

	// Webhook marks code that runs on the goroutine of another process's call.
	Webhook bool
	// Immune marks the script, and a webhook that serves it: their calls take no
	// time and meet no fault.
	Immune bool
}

type contextKey struct{}

// With returns a context that carries the actor.
func With(ctx context.Context, a *Actor) context.Context {
	return context.WithValue(ctx, contextKey{}, a)
}

// From returns the context's actor, or else fallback.
func From(ctx context.Context, fallback *Actor) *Actor {
	if a, ok := ctx.Value(contextKey{}).(*Actor); ok {
		return a
	}
	return fallback
}

// Guard calls f, and reports if it panics or ends its goroutine.
func Guard(name string, report func(error), f func()) {
	returned := false
	defer func() {
		if value := recover(); value != nil {
			report(Panicked(name, fmt.Sprint(value)))
		} else if !returned {
			report(fmt.Errorf("%s ended its goroutine, as t.Fatal and require do; return an error instead", name))
		}
	}()
	f()
	returned = true
}

// Panicked describes a panic. It must be called while that unwinds, for its stack.
func Panicked(name, value string) error {
	return fmt.Errorf("%w in %s: %s\n\n%s", ErrPanic, name, value, debug.Stack())
}
