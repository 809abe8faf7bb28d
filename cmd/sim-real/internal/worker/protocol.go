// Package worker runs an engine's sessions in child processes of the same program.
//
// Real controllers draw names from global generators, so two worlds in one process would disturb
// each other. They also leak goroutines, which only the end of a process frees. A worker therefore
// runs one world at a time, and is replaced once it has leaked enough.
//
// A [Pool] sends requests to a worker's standard input, and [Serve] answers on its standard output,
// both in encoding/gob. A session is a setup, any number of turns, and an end.
package worker

import (
	"time"

	"github.com/rollsim/rollsim/model/engine"
)

// marker is the environment variable that makes a process a worker.
const marker = "ROLLSIM_WORKER"

// A Turn is the arguments of one [engine.Session.Advance].
type Turn struct {
	Inputs []engine.Input
	Limit  time.Duration
}

// A request follows the setup, which has no reply of its own.
type request struct {
	Turn Turn
	End  bool
}

type reply struct {
	Report engine.Report
	// Failure is why the run has ended early. The worker then exits.
	Failure string
	// Spent, in the reply to an end, asks for the worker to be replaced.
	Spent bool
}
