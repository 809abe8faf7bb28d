package policy

import (
	"context"

	"github.com/rollsim/rollsim/model/api"
)

// A CensusInPlace is an InPlace that can decide from counts. The upgrader calls these two methods in place
// of Stage and Next, and builds no lists, so that a pass over a large pool costs little. Both pairs must agree.
type CensusInPlace interface {
	InPlace
	StageByCensus(*api.MachineSet, Census) Stage
	NextByCensus(context.Context, *api.MachineSet, Census) ([]*api.Node, error)
}

// A Census holds the Machines and Nodes of an [Upgrade]. It is valid during the call that received it.
type Census interface {
	// Count returns how many Nodes match.
	Count(match func(NodeState) bool) int
	// First returns the first n Nodes that match, or all if there are fewer.
	First(n int, match func(NodeState) bool) []*api.Node
	// BootingOutdated reports whether some Machine that stays has yet to join, and will do so off the target.
	BootingOutdated() bool
	// Live lists the pool's Machines and then its Nodes from the server, for the same target. Its Nodes are in order of name.
	Live(context.Context) (Census, error)
}

// A NodeState is what a [Census] tells Nodes apart by.
type NodeState struct {
	api.NodeMarks
	Target               api.Hash // the MachineSet's
	Ready, Unschedulable bool
	Staying              bool // it has a Machine that is not being deleted
}
