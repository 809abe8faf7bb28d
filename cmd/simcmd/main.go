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

	"github.com/rollsim/rollsim/policies"
)

// errFailed ends a command with status 1, once its output has said why.
// context.Canceled gives status 130. Any other error is printed, and gives 2.
var errFailed = errors.New("failed")

// Main runs the command that the program's arguments name, with the policies of
// the registry, and exits: with 0 on success; 1 if an expectation failed or a
// violation was found; 2 for bad input or usage; and 130 if it was interrupted.
func Main(registry policies.Registry) {
	ctx := watchForInterrupt()
	addBallast()
	returnToShell(os.Args[1:])
	root := newRootCommand(registry)
	root.SetArgs(withImpliedRun(root, os.Args[1:]))
	err := registry.Err()
	if err == nil {
		err = root.ExecuteContext(ctx)
	}

	switch {
	case err == nil:
		os.Exit(0)
	case errors.Is(err, errFailed):
		os.Exit(1)
	case errors.Is(err, context.Canceled):
		exitInterrupted()
	default:
		fmt.Fprintln(os.Stderr, "sim:", printable(err.Error()))
		os.Exit(2)
	}
}
