// Package simcmd is the sim command as a package, so that a program of your own
// can be sim with more policies:
//
//	func main() { simcmd.Main(policies.Builtin().With(mine)) }
package simcmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/rollsim/rollsim/policies"
)

// errFailed ends a command with status 1, once its output has said why.
// context.Canceled gives status 130. Any other error is printed, and gives 2.
var errFailed = errors.New("failed")

// Main runs the command that the program's arguments name, with the policies of
// the registry, and exits: with 0 on success; 1 if an expectation failed or a
// violation was found; 2 for bad input or usage; and 130 if it was interrupted.
func Main(registry policies.Registry) {
	pacer := ballast()
	returnToShell(os.Args[1:])
	root := newRootCommand(registry)
	root.SetArgs(withImpliedRun(root, os.Args[1:]))
	err := registry.Err()
	if err == nil {
		err = root.ExecuteContext(context.Background())
	}
	runtime.KeepAlive(pacer)

	switch {
	case err == nil:
		os.Exit(0)
	case errors.Is(err, errFailed):
		os.Exit(1)
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(os.Stderr, "sim: interrupted")
		os.Exit(130)
	default:
		fmt.Fprintln(os.Stderr, "sim:", printable(err.Error()))
		os.Exit(2)
	}
}

// interruptible returns a context that the first Ctrl-C or SIGTERM cancels, for
// work that has something to save. A second one ends the program, as does any
// that comes outside such work.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
