package simcmd

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// After Ctrl-C or SIGTERM the program ends within two seconds, whatever it is doing.
const (
	// saveWithin is when a command gives up writing files, and removes what it has begun.
	saveWithin = 1300 * time.Millisecond
	// exitWithin leaves the system time to take a large heap apart, which on a busy machine takes many times as long.
	exitWithin = 1400 * time.Millisecond
)

var (
	// graceWanted is set once the command has something to save. Until then an interrupt ends the program at once.
	graceWanted atomic.Bool
	// saving ends when it is too late to write any more files.
	saving, stopSaving = context.WithCancel(context.Background())
)

// watchForInterrupt returns a context that Ctrl-C or SIGTERM cancels. A second signal changes
// nothing, since "timeout" and others send two, and the end is near in any case.
func watchForInterrupt() context.Context {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-signals
		cancel()
		if graceWanted.Load() {
			time.AfterFunc(saveWithin, stopSaving)
			time.Sleep(exitWithin)
		}
		exitInterrupted()
	}()
	return ctx
}

// withGrace returns ctx, and from now on lets the command go on for a moment after an interrupt.
func withGrace(ctx context.Context) context.Context {
	graceWanted.Store(true)
	return ctx
}

var exitInterrupted = sync.OnceFunc(func() {
	exit := func() { os.Exit(130) }
	time.AfterFunc(50*time.Millisecond, exit) // standard error may be a pipe that nobody reads
	fmt.Fprintln(os.Stderr, "sim: interrupted")
	exit()
})

// unlessInterrupted returns what work does, or ctx's error as soon as that ends. The work then goes on unseen.
// After an interrupt it is not begun, since it would take the processor from what is being saved.
func unlessInterrupted[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var value, zero T
	if err := ctx.Err(); err != nil {
		return zero, err
	}
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}
