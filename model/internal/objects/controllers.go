package objects

import "github.com/rollsim/rollsim/model/spec"

// The controllers whose writes mean more to an observer than another's would.
// Those that consult policies are named by policy.Host.
const (
	MachineSetController spec.Controller = "machineset"
	AutoscalerController spec.Controller = "autoscaler"
	TopologyController   spec.Controller = "topology"
	DrainerController    spec.Controller = "drainer"
)
