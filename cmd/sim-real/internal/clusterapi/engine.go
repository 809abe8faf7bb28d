// Package clusterapi is the engine "cluster-api": Cluster API's unmodified MachineDeployment,
// MachineSet, Machine and MachineHealthCheck controllers and their webhooks, in virtual time.
//
// It turns the model's inputs into real objects, and the controllers' writes back into events.
// Each run takes place in a worker, which is a child process of the same program.
package clusterapi

import (
	"time"

	"github.com/rollsim/rollsim/cmd/sim-real/internal/worker"
	"github.com/rollsim/rollsim/model/engine"
)

// Name is how a scenario asks for the engine.
const Name = "cluster-api"

// maxMachines bounds a run's cost, which grows with the square of a pool's size:
// each write of a MachineSet wakes all its Machines.
const maxMachines = 300

// One turn can cover hours of a large pool, so only a generous limit tells a hang from work.
// A blocked controller is caught long before, in the worker.
var workers = worker.Pool{Patience: 30 * time.Minute}

// Engine returns the engine. The program must have called [ServeIfWorker] first, and so must a test binary:
//
//	func TestMain(m *testing.M) {
//		clusterapi.ServeIfWorker()
//		m.Run()
//	}
func Engine() engine.Engine {
	return engine.Engine{
		Name:        Name,
		Summary:     "Cluster API's own controllers, unmodified, in virtual time",
		MaxMachines: maxMachines,
		Check:       check,
		Start:       workers.Start,
	}
}

// ServeIfWorker returns at once, unless the engine has started this process as a worker. Then it never returns.
func ServeIfWorker() { worker.Serve(serve) }

// StopWorkers ends the idle workers, and returns what all have cost since the last call.
// Only a measurement needs it, since workers end with the program.
func StopWorkers() worker.Usage { return workers.Stop() }
